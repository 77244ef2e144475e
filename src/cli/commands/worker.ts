import type { WorkerOptions } from "../../index.ts";
import { runService, type ServiceFlags } from "../service.ts";

export function action(flags: ServiceFlags & WorkerOptions & { grace?: number }): Promise<number> {
  const { roles, concurrency, metricsPort, host, simulate, grace } = flags;
  return runService(flags, async ({ yard, logger, stopAsked }) => {
    const worker = await yard.startWorker({ roles, concurrency, metricsPort, host, simulate });
    if (yard.embedded) {
      logger.warn(
        "TASKYARD_REDIS_URL is not set, so this worker serves only this folder's runs. Set it to join a fleet.",
      );
    }
    logger.info({ worker: worker.id, metricsUrl: worker.metricsUrl }, "The worker is ready");

    await stopAsked;
    logger.info({ worker: worker.id }, "Stopping once the tasks in flight have finished");
    await worker.stop(grace === undefined ? undefined : grace * 1000);
  });
}
