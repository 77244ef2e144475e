import { expect, test } from "vitest";
import { resolveConfig } from "../../src/shared/config/resolve.ts";
import { role } from "../support/project.ts";

const resolve = (config, env = {}) => resolveConfig(config, "my.config.ts", env);
const pinnedOf = async (config, name = "a") => (await resolve(config)).roles.get(name)!.pinned;

test.each([
  [
    { subagents: [{ ...role("a"), prompt: "x" }] },
    /my.config.ts: subagents\[0\].prompt: unknown key; .*systemPrompt/,
  ],
  [{ subagents: [{ name: "a" }] }, /subagents\[0\].description: expected string/],
  [{ subagents: [role("a"), role("a")] }, /subagents\[1\].name: two roles/],
  [{ subagents: [role("a b")] }, /subagents\[0\].name: use up to 64/],
  [{ subagents: [role("a", { tools: [() => 1] })] }, /tools\[0\]: expected a LangChain tool/],
  [{ subagents: [role("a", { concurrency: 0 })] }, /subagents\[0\].concurrency/],
  [{ models: { m: { name: "x", baseUrl: "localhost:1" } } }, /models.m.baseUrl: expected an http/],
  [{ models: { main: { name: "x" } }, model: "mian" }, /model: "mian" is not a key of models.*main/],
  [{ retention: "soon" }, /retention: expected an age/],
  [[], /expected object/],
])("a wrong config is refused with its path: %j", async (config, message) => {
  await expect(resolve(config)).rejects.toThrow(message);
});

test("a model is a key of models, a bare name, or another provider's", async () => {
  const models = { main: { name: "big", temperature: 1 } };
  const modelOf = async (more) => (await pinnedOf({ models, subagents: [role("a", more)] })).model;
  expect(await modelOf({ temperature: 0 })).toMatchObject({ endpoint: "main", name: "big", temperature: 0 });
  expect(await modelOf({ model: "llama3:8b" })).toMatchObject({ kind: "gateway", name: "llama3:8b" });
  expect(await modelOf({ model: "openai:gpt-x" })).toMatchObject({ kind: "gateway", name: "gpt-x" });
  expect(await modelOf({ model: "anthropic:claude-x" })).toMatchObject({
    kind: "own",
    name: "anthropic:claude-x",
  });
});

test("a role's fingerprint follows its prompt and model, and not its key, price or limits", async () => {
  const fingerprintOf = async (model, more) =>
    (await pinnedOf({ models: { m: { name: "x", ...model } }, subagents: [role("a", more)] })).fingerprint;
  const base = await fingerprintOf({}, {});
  expect(
    await fingerprintOf({ apiKey: "k", price: { input: 1, output: 1 } }, { concurrency: 3, attempts: 9 }),
  ).toBe(base);
  expect(await fingerprintOf({}, { systemPrompt: "other" })).not.toBe(base);
  expect(await fingerprintOf({ name: "y" }, {})).not.toBe(base);
  expect(await fingerprintOf({ temperature: 0.5 }, {})).not.toBe(base);
});
