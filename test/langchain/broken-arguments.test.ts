import { expect, onTestFinished, test, vi } from "vitest";
import { role, runScript } from "../support/project.ts";
import { agentProject, calling } from "./agents.ts";

test.each(["chat", "responses"])(
  "tool arguments that aren't JSON go back to the model over %s, and LangChain prints nothing",
  async (api) => {
    const warn = vi.spyOn(console, "warn");
    onTestFinished(() => warn.mockRestore());
    const project = await agentProject({
      main: { api },
      model: ({ index, messages }) =>
        index === 0 ? { toolCalls: [{ name: "look_up", args: "{oops" }] } : messages.at(-1)!.content,
    });
    const subagents = [role("a", { tools: project.tools })];
    const yard = await project.open({ config: { ...project.config, subagents } });
    const { result } = await runScript(yard, `await ${calling("a")}`);
    expect(result).toContain("the arguments for the tool look_up are not JSON: {oops");
    expect(warn.mock.calls).toEqual([]);
  },
);
