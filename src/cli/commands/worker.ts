import type { WorkerOptions } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { onStopSignal } from "../signals.ts";
import { say } from "../terminal.ts";

export async function action(flags: ProjectFlags & WorkerOptions & { grace?: number }): Promise<number> {
  const { roles, concurrency, metricsPort, host, simulate, grace } = flags;
  const stopAsked = new Promise<void>(onStopSignal);
  await using yard = await openTaskyard(flags);
  const worker = await yard.startWorker({
    roles,
    concurrency,
    metricsPort,
    host,
    simulate,
    logLevel: "info",
  });
  if (yard.embedded) {
    say(
      "TASKYARD_REDIS_URL is not set, so this worker serves only this folder's runs. Set it to join a fleet.",
    );
  }
  say(`Worker ${worker.id} is ready${worker.metricsUrl ? `, with metrics at ${worker.metricsUrl}` : ""}`);

  await stopAsked;
  say("Stopping once the tasks in flight have finished.");
  await worker.stop(grace === undefined ? undefined : grace * 1000);
  return EXIT.ok;
}
