import { expect, test, vi } from "vitest";
import { CATEGORY, rig } from "./subagent-rig.ts";

const forbidden = vi.hoisted(() => () => {
  throw new Error("LangChain was loaded");
});
vi.mock("langchain", forbidden);
vi.mock("@langchain/core/messages", forbidden);
vi.mock("@langchain/langgraph", forbidden);
vi.mock("@langchain/openai", forbidden);

test("a role without tools answers without loading LangChain", async () => {
  const { run } = await rig(() => ({ json: { category: "bug" } }));
  expect(await run("ticket", CATEGORY)).toEqual({ ok: true, value: '{"category":"bug"}' });
});
