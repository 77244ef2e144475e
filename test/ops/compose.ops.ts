import { cp, mkdir, readFile, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findRedisServer } from "../../src/shared/redis/embedded/find-server.ts";
import { scratchFolder } from "../support/folder.ts";
import { ROOT } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { freePort } from "../support/redis.ts";
import { queryPrometheus, startProgram, writePrometheusConfig } from "./programs.ts";

const SECRETS = {
  TASKYARD_REDIS_PASSWORD: `-p@ss w/rd:#?%41 "it's" $HOME \\ü`,
  TASKYARD_TOKEN: "a/token+with=marks$0123456789",
  GRAFANA_PASSWORD: "gr$afana #1",
};

/** From an empty folder, so that no developer's .env is read. */
async function composeConfig(env: object) {
  const files = ["-f", join(ROOT, "docker-compose.yml"), "--project-directory", scratchFolder()];
  const command = ["docker-compose", ...files, "--profile", "load", "config", "--format", "json"];
  return startProgram(command, { env: { PATH: process.env.PATH, ...env } }).exited;
}

async function servicesWith(env: object): Promise<Record<string, any>> {
  const { stdout, stderr } = await composeConfig(env);
  expect(stderr).toBe("");
  // Compose prints a dollar sign doubled.
  return JSON.parse(stdout.replaceAll("$$", "$")).services;
}

test.each(Object.keys(SECRETS))("Compose refuses to start without %s", async (name) => {
  const { code, stderr } = await composeConfig({ ...SECRETS, [name]: undefined });
  expect([code, stderr]).toEqual([1, expect.stringContaining(name)]);
});

test("ports bind to loopback, and nothing keeps workers from scaling", async () => {
  const services = await servicesWith(SECRETS);
  const hosts = Object.values(services).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip));
  expect(hosts).toEqual(["127.0.0.1", "127.0.0.1", "127.0.0.1"]);
  expect([services.worker.ports, services.worker.container_name]).toEqual([undefined, undefined]);
});

test("the services' own commands make a fleet that answers a request, and the load profile needs no key", async () => {
  const provider = await startProvider(() => "simulated answer");
  onTestFinished(provider.close);
  const services = await servicesWith({
    ...SECRETS,
    OPENAI_BASE_URL: provider.baseUrl,
    OPENAI_API_KEY: "sk-test",
  });
  expect(
    Object.keys(services.load.environment).concat(Object.keys(services["load-worker"].environment)),
  ).not.toContain("OPENAI_API_KEY");

  // What the images provide: the programs, the project folder and the Dockerfile's environment.
  const folder = scratchFolder();
  await cp(join(ROOT, "examples"), join(folder, "project"), { recursive: true });
  await mkdir(join(folder, "bin"));
  await symlink(join(ROOT, "bin", "taskyard.js"), join(folder, "bin", "taskyard"));
  const redisFolder = dirname(await findRedisServer(console.error));
  const PATH = [join(folder, "bin"), dirname(process.execPath), redisFolder, process.env.PATH].join(":");
  const pairs = /^ENV (.*)$/m.exec(await readFile(join(ROOT, "Dockerfile"), "utf8"))![1].split(" ");
  const { HOME, NODE_PATH, XDG_CACHE_HOME } = process.env;
  const image = {
    PATH,
    HOME,
    NODE_PATH,
    XDG_CACHE_HOME,
    ...Object.fromEntries(pairs.map((pair) => pair.split("="))),
  };

  // One loopback interface stands in for Compose's network, so only addresses and paths are changed.
  const [redis, serve, prometheus, ...workers] = await Promise.all(Array.from({ length: 6 }, freePort));
  const local = (text: string, own: number) =>
    text
      .replace("//redis:", "//127.0.0.1:")
      .replace("0.0.0.0", "127.0.0.1")
      .replace(/=\/etc\/prometheus|=\/prometheus/, `=${folder}`)
      .replace(/\b(6379|7420|9090|9464)\b/, (port) =>
        String({ 6379: redis, 7420: serve, 9090: prometheus, 9464: own }[port]),
      );
  function start(name: string, command: string[], own = 0) {
    const set = Object.entries<string>(services[name].environment ?? {}).filter(
      ([, value]) => value !== null,
    );
    const env = { ...image, ...Object.fromEntries(set.map(([key, value]) => [key, local(value, own)])) };
    return startProgram(
      command.map((word) => local(word, own)),
      { env, cwd: join(folder, "project") },
    );
  }
  async function up(name: string, entrypoint: string[], own = 0, more: string[] = []) {
    const { command, healthcheck } = services[name];
    const started = start(name, [...(services[name].entrypoint ?? entrypoint), ...command, ...more], own);
    const health = async () =>
      (await start(name, healthcheck.test.slice(1), own).exited).code && started.output;
    if (healthcheck) await expect.poll(health, { interval: 500 }).toBe(0);
    return started;
  }

  const ports = { "serve:7420": [serve], "worker:9464": workers.slice(1), "load-worker:9464": [workers[0]] };
  await writePrometheusConfig(folder, (name, port) => ports[`${name}:${port}`]);
  await up("redis", [], 0, ["--bind", "127.0.0.1"]);
  const [load, , worker] = await Promise.all([
    up("load", []),
    up("serve", ["taskyard"]),
    up("worker", ["taskyard"], workers[1]),
    up("worker", ["taskyard"], workers[2]),
    up("load-worker", ["taskyard"], workers[0]),
    up("prometheus", ["prometheus"]),
  ]);

  await expect
    .poll(() => load.output.stdout.match(/"status":"completed"/g)?.length)
    .toBeGreaterThanOrEqual(2);
  expect(provider.requests).toEqual([]);

  const reply = await fetch(`http://127.0.0.1:${serve}/api/runs?wait=60`, {
    method: "POST",
    headers: { authorization: `Bearer ${SECRETS.TASKYARD_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ script: `await task({ description: "Hello", subagentType: "support-agent" })` }),
  });
  expect(await reply.json()).toMatchObject({
    status: "completed",
    simulated: false,
    result: "simulated answer",
  });

  const poll = (query) => expect.poll(() => queryPrometheus(prometheus, query), { interval: 200 });
  await poll("sum(up)").toEqual([4]);
  await poll(`sum(taskyard_tasks_total{simulated="false"})`).toEqual([1]);
  await poll(`sum(taskyard_tasks_total{simulated="true"}) > bool 40`).toEqual([1]);

  worker.child.kill("SIGTERM");
  expect((await worker.exited).code).toBe(0);
});
