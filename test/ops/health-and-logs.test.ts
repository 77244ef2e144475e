import { expect, onTestFinished, test } from "vitest";
import { API_KEY, createProject, ECHO_ROWS, gate, runScript } from "../support/project.ts";
import { startRedis } from "../support/redis.ts";
import { logOf, originOf, statusAt, sumOf } from "./scrape.ts";

const probes = (origin) =>
  Promise.all(["metrics", "healthz", "readyz"].map((path) => statusAt(`${origin}/${path}`)));

test("while Redis is away a worker is alive and not ready, and a server's metrics say so", async () => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  const project = await createProject({ redisUrl: redis.url });
  const worker = await project.worker("--metrics-port", "0");
  const [origin, yard] = [await originOf(worker), await project.open()];
  await expect.poll(() => probes(origin)).toEqual([200, 200, 200]);

  await redis.kill();
  await expect.poll(() => probes(origin)).toEqual([200, 200, 503]);
  expect(await yard.readiness()).toEqual({ ready: false, reason: "Redis is away." });
  expect((await yard.metrics()).text).toContain("taskyard_redis_up 0");
  // An outage that ends before the first attempt to reconnect isn't logged.
  await expect
    .poll(() => logOf(worker))
    .toContainEqual(expect.objectContaining({ level: "warn", msg: expect.stringMatching(/^Lost/) }));

  await redis.restart();
  await expect.poll(() => probes(origin)).toEqual([200, 200, 200]);
  await expect.poll(async () => sumOf((await yard.metrics()).text, "redis_up")).toBe(1);
});

test("a stopping worker is not ready, and still answers while it finishes its task", async () => {
  const held = gate();
  const project = await createProject({ model: async () => (await held.opened, "fine") });
  const worker = await project.worker("--metrics-port", "0", "--grace", "60");
  const running = runScript(await project.open({ worker: false }), ECHO_ROWS, { rows: [{ text: "a" }] });
  await expect.poll(() => project.provider.requests.length).toBe(1);

  const exited = worker.kill("SIGTERM");
  await expect.poll(async () => probes(await originOf(worker))).toEqual([200, 200, 503]);
  held.open();
  expect((await exited).code).toBe(0);
  expect((await running).tasks.succeeded).toBe(1);
});

test.each(["worker", "serve"])(
  "every line from %s is JSON with ids, and none has a key or a ticket's text",
  async (command) => {
    const project = await createProject({
      model: ({ user }) =>
        user.startsWith("bad") ? { status: 400, body: { error: { message: `${user} ${API_KEY}` } } } : user,
      code: `console.log("from the config"); process.emitWarning("from Node");`,
    });
    const token = "a-token-of-some-length-0123456789";
    const service = project.start([command, ...(command === "serve" ? ["--port", "0"] : [])], {
      env: { TASKYARD_LOG_LEVEL: "debug", TASKYARD_TOKEN: token },
    });
    const script = `await mapRows((row) => (console.log(row.text), task({ description: row.text, subagentType: "echo" })));
    throw new Error((await readRows())[0].text);`;
    const rows = [{ text: "good PRIVATE" }, { text: "bad PRIVATE" }];
    await runScript(await project.open({ worker: false }), script, {
      rows,
      id: "monday",
      detach: command === "serve",
    });
    await service.kill("SIGTERM");

    const has = (fields) => expect(logOf(service)).toContainEqual(expect.objectContaining(fields));
    has({ level: "debug", run: "monday", task: 1, role: "echo" });
    has({ level: "warn", run: "monday", task: 2, role: "echo", code: "provider_error" });
    has({ source: "console", msg: "from the config" });
    has({ msg: expect.stringContaining("from Node") });
    for (const secret of ["PRIVATE", API_KEY, token]) expect(service.output.stderr).not.toContain(secret);
  },
);

test("a worker that can't start logs why, and exits with 2", async () => {
  const project = await createProject();
  const worker = project.start(["worker"], { env: { TASKYARD_LOG_LEVEL: "loud" } });
  expect((await worker.exited).code).toBe(2);
  expect(logOf(worker)).toMatchObject([
    { level: "fatal", msg: expect.stringContaining("TASKYARD_LOG_LEVEL") },
  ]);
});
