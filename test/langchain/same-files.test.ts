import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { InMemoryStore, MemorySaver } from "@langchain/langgraph";
import {
  CompositeBackend,
  createDeepAgent,
  createFilesystemMiddleware,
  StateBackend,
  StoreBackend,
} from "deepagents";
import * as fc from "fast-check";
import { createAgent, createMiddleware } from "langchain";
import { expect, test } from "vitest";
import { checkedCopy } from "../../src/langchain/same-files.ts";
import { agentProject, approving, disk, file, holding, results, sending } from "./agents.ts";

const LISTING = `await tools.glob({ pattern: "**/*.txt" })`;
const LONG = "A line of a long file.\n".repeat(5000);
const deny = (path: string) => ({ operations: ["read" as const], paths: [path], mode: "deny" as const });
const under = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

test.each([
  ["/a.txt, which is different", { "a.txt": "one\ntwo\n" }, { "a.txt": "one\n2\n" }],
  ["/long.txt, which is different", { "long.txt": `${LONG}end` }, { "long.txt": `${LONG}END` }],
  ["/more.txt, which is different", { "more.txt": "one\n" }, { "more.txt": "one\ntwo\n" }],
  ["/empty.txt, which is different", { "empty.txt": "" }, { "empty.txt": "one" }],
  ["/a.png, which is different", { "a.png": "one" }, { "a.png": "two" }],
  ["/in/b.txt, which is not", { "in/a.txt": "a", "in/b.txt": "b" }, { "in/a.txt": "a" }],
  ["/far/in/b.txt, which is not", { "a.txt": "a", "far/in/b.txt": "b" }, { "a.txt": "a" }],
])("another backend than the agent's is refused: the agent has %s", async (message, agents, ours) => {
  const project = await agentProject({ files: { ...under("agents", agents), ...under("ours", ours) } });
  const agent = createDeepAgent({
    ...project.host,
    backend: disk(join(project.directory, "agents")),
    middleware: [project.interpreter({ backend: disk(join(project.directory, "ours")) })],
  });
  await expect(agent.invoke(sending("1"))).rejects.toThrow(`The agent has ${message} in the middleware's`);
});

test("a forgotten backend is refused, even where the state has the same paths or the root can't be listed", async () => {
  const project = await agentProject({ files: { "root/work/a.txt": "on disk" } });
  const backend = disk(join(project.directory, "root"));
  const invoke = (more: object, files = {}) =>
    createDeepAgent({ ...project.host, backend, middleware: [project.interpreter()], ...more }).invoke({
      ...sending("1"),
      files,
    });
  await expect(invoke({}, { "/work/a.txt": file("in state") })).rejects.toThrow("different in its state");
  const permissions = [{ operations: ["read"], paths: ["/work/**"] }, deny("/**")];
  await expect(invoke({ permissions })).rejects.toThrow("can't list /");

  const store = new InMemoryStore();
  await store.put(["notes"], "/a.txt", file("stored"));
  const routed = new CompositeBackend(new StateBackend(), {
    "/notes/": new StoreBackend({ namespace: ["notes"] }),
  });
  await expect(invoke({ store, backend: routed })).rejects.toThrow("/notes/a.txt, which is not in its state");
});

test("the agent's own backend passes with links, long files and a root that is denied", async () => {
  const files = {
    "work/a.txt": LONG,
    "work/in/b.txt": "x".repeat(100_000),
    "work/c.png": "c",
    "key.txt": "hush",
  };
  const project = await agentProject({ files: under("root", files) });
  const root = join(project.directory, "root");
  await symlink(join(root, "work/in"), join(root, "work/link"));
  const backend = disk(root);
  const agent = createDeepAgent({
    ...project.host,
    backend,
    permissions: [{ operations: ["read"], paths: ["/work/**"] }, deny("/**")],
    middleware: [project.interpreter({ backend, ptc: ["glob"] })],
  });
  expect(results(await agent.invoke(sending(LISTING)))).toEqual(["→ /work/a.txt\n/work/in/b.txt"]);
});

test.each(["the same", "another"])(
  "a denied file that appears while a script is held stays hidden when %s process resumes it",
  async (which) => {
    const project = await agentProject({ files: { "root/a.txt": "a" } });
    const backend = disk(join(project.directory, "root"));
    const interruptOn = holding({ eval: true });
    const shared = { backend, interruptOn };
    const host = {
      ...project.host,
      ...shared,
      checkpointer: new MemorySaver(),
      permissions: [deny("/key.txt")],
    };
    const config = { model: project.host.model, tools: project.tools };
    const build = () =>
      createDeepAgent({ ...host, middleware: [project.interpreter({ ...shared, config, ptc: ["glob"] })] });
    const thread = { configurable: { thread_id: "t" } };
    let agent = build();
    await agent.invoke(sending(LISTING, LISTING), thread);
    for (const name of ["key.txt", "b.txt"]) await writeFile(join(project.directory, "root", name), "new");
    if (which === "another") agent = build();
    await agent.invoke(approving(), thread);
    const listed = "→ /a.txt\n/b.txt";
    expect(results(await agent.invoke(approving(), thread))).toEqual([
      which === "another" ? expect.stringMatching(/files changed .* Send it again/) : listed,
      listed,
    ]);
  },
);

test("any text is found equal to itself and different from another, however it is paged", async () => {
  const project = await agentProject({ files: { "root/a.txt": "" } });
  const root = join(project.directory, "root");
  const piece = fc.constantFrom(
    "\n",
    "\r\n",
    "\r",
    " ",
    "a",
    "é😀",
    "\uFEFF",
    "@@ lines 1-1 @@\n",
    "b".repeat(700),
  );
  const texts = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));
  const property = fc.asyncProperty(texts, async (text) => {
    await writeFile(join(root, "a.txt"), text);
    const other = new StateBackend({ state: { files: { "/a.txt": file(`${text}\nmore`) } } });
    for (const backend of [disk(root), new StateBackend({ state: { files: { "/a.txt": file(text) } } })]) {
      const tools: any = createFilesystemMiddleware({
        backend,
        toolTokenLimitBeforeEvict: 400,
      }).tools!.filter(({ name }) => name !== "execute");
      expect(String((await checkedCopy(tools, backend)).copy.get("/a.txt"))).toBe(text);
      await expect(checkedCopy(tools, other)).rejects.toThrow("different");
    }
  });
  const checking = createMiddleware({
    name: "Checking",
    beforeAgent: () => fc.assert(property, { seed: 1, numRuns: 50 }),
  });
  await createAgent({ ...project.host, middleware: [checking] }).invoke(sending());
});
