import { expect, onTestFinished } from "vitest";
import { createProject, ECHO_ROWS, gate, type ProjectOptions, ticketsCsv } from "../support/project.ts";
import { startRedis } from "../support/redis.ts";

export const RUN = ["run", "echo.js", "--input", "tickets.csv", "--id", "night", "--out", "out.jsonl"];
export const RESUME = ["resume", "night", "--out", "out.jsonl"];

/** A simulated model that holds back its replies to the requests that `holds` picks, until `release`. */
export function holdingModel(holds: (request: any) => boolean = () => true) {
  const { opened, open } = gate();
  const held: any[] = [];
  return {
    held,
    release: open,
    holding: (count: number) => expect.poll(() => held.length).toBeGreaterThanOrEqual(count),
    model: async (request) => {
      if (holds(request)) {
        held.push(request);
        await opened;
      }
      return `re: ${request.user}`;
    },
  };
}

export const numberOf = (request) => Number(/\d+/.exec(request.user)?.[0]);

/** A project in which `RUN` echoes `count` tickets, and the model holds back the replies that `holds` picks. */
export async function ticketScene(
  count: number,
  holds?: (request: any) => boolean,
  more: ProjectOptions = {},
) {
  const { model, ...holding } = holdingModel(holds);
  const files = { "echo.js": ECHO_ROWS, "tickets.csv": ticketsCsv(count) };
  const project = await createProject({ model, files, ...more });
  const answers = Array.from({ length: count }, (_, id) => `re: ticket ${id}`);
  return {
    ...project,
    ...holding,
    /** The descriptions that the provider was sent more than once. */
    repeated: () =>
      project.provider.requests
        .map(({ user }) => user)
        .filter((user, index, all) => all.indexOf(user) !== index)
        .toSorted(),
    /** Waits until that many of the run's tasks have their answers stored. */
    async stored(succeeded: number) {
      const yard = await project.open({ worker: false });
      const count = async () => (await (await yard.run("night")).summary()).tasks.succeeded;
      await expect.poll(count).toBeGreaterThanOrEqual(succeeded);
      await yard.close();
    },
    async expectOwnAnswers(command: { exited: Promise<any> }, out = "out.jsonl") {
      const { code, stderr } = await command.exited;
      expect(code, stderr).toBe(0);
      expect((await project.readLines(out)).map(({ result }) => result)).toEqual(answers);
    },
  };
}

/** It writes before it answers, so a kill loses nothing. With "everysec" that holds only while the disk is idle. */
export async function privateRedis(args: string[] = []) {
  const redis = await startRedis({ args: ["--appendfsync", "no", ...args] });
  onTestFinished(() => redis.stop());
  return redis;
}

export async function keysOf(project, pattern = "*"): Promise<string[]> {
  return project.redis().keys(`${project.config.namespace}:${pattern}`);
}

/** Spares a test the seconds that dead workers' locks take to lapse. Live workers take theirs back. */
export async function lapseLocks(project, ids = "*") {
  const locks = await keysOf(project, `queue:*:${ids}:lock`);
  if (locks.length > 0) await project.redis().del(locks);
}

/** The same for a dead orchestrator's lease on the run "night". */
export const lapseLease = (project) =>
  project.redis().hset(runKey(project, "night", "state"), "leaseUntil", 0);

export const runKey = (project, id: string, part: string) =>
  `${project.config.namespace}:run:{${id}}:${part}`;
