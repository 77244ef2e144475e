import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bareEnv, createProject, ROOT } from "../support/project.ts";
import { sharedRedisUrl } from "../support/redis.ts";

test("two projects in one process each have their own .env, in their config, their code and their server", async () => {
  const projectWith = (env: string) =>
    createProject({
      files: { ".env": env },
      code: `import { AIMessage } from "@langchain/core/messages";
        config.subagents[0].description = "loaded with " + process.env.NAME;
        const content = () => [process.env.NAME, process.env.ONLY_FIRST, process.env.SET].join();
        config.subagents[0].runnable = { invoke: async () => ({ messages: [new AIMessage(content())] }) };`,
    });
  const projects = [
    await projectWith(
      `TASKYARD_REVIEW_TOKEN=first\nNAME=first\nONLY_FIRST=yes\nSET=no\nTASKYARD_REDIS_URL=${sharedRedisUrl()}`,
    ),
    await projectWith("NAME=second\nSET=no"),
  ];
  const program = `const { Taskyard } = await import(${JSON.stringify(join(ROOT, "src/index.ts"))});
    const { startServer } = await import(${JSON.stringify(join(ROOT, "src/server/server.ts"))});
    const yards = [];
    for (const directory of process.argv.slice(2)) yards.push(await Taskyard.open({ directory }));
    const seen = yards.map(async (yard) => {
      const run = await yard.start({ script: 'await task({ description: "x", subagentType: "echo" })' });
      const { result } = await run.wait();
      const server = await startServer(yard, { port: 0, simulate: true });
      const { status } = await fetch(server.url + "/api/runs", { headers: { authorization: "Bearer first" } });
      await server.close();
      return [yard.outline.roles[0].description, result, yard.embedded, status];
    });
    console.log(JSON.stringify(await Promise.all(seen)));
    await Promise.all(yards.map((yard) => yard.close()));`;
  await projects[0].write("program.mjs", program);
  const args = [join(projects[0].directory, "program.mjs"), ...projects.map(({ directory }) => directory)];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...bareEnv(), SET: "already" },
  });
  expect(JSON.parse(stdout)).toEqual([
    ["loaded with first", "first,yes,already", false, 200],
    ["loaded with second", "second,,already", true, 401],
  ]);
});
