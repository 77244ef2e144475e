import { simulatedConfig } from "../shared/config/simulated.ts";
import { createLogger } from "../shared/telemetry/logger.ts";
import { type MetricsServer, serveMetrics } from "../shared/telemetry/metrics-server.ts";
import { Worker, type WorkerSettings } from "../worker/worker.ts";

export interface WorkerOptions extends Pick<WorkerSettings, "concurrency" | "roles"> {
  /** Serves simulated runs, and no others. */
  simulate?: boolean;
  /** How long the simulator takes over a reply, on average. */
  simulatedLatencyMs?: number;
  metricsPort?: number;
  /** For the metrics. Default: loopback. */
  host?: string;
  /** A pino level. Default: `"error"`. */
  logLevel?: string;
}

export interface FleetWorker {
  id: string;
  metricsUrl?: string;
  /** Takes no more tasks, finishes those in flight, and hands back what is left after `graceMs`. */
  stop(graceMs?: number): Promise<void>;
}

/** A worker together with what it needs beside it: the simulator, and a server for its metrics. */
export async function startFleetWorker(
  parts: Pick<WorkerSettings, "store" | "config" | "metrics">,
  options: WorkerOptions,
): Promise<FleetWorker> {
  const { concurrency, roles, metricsPort, host = "127.0.0.1", logLevel = "error" } = options;
  const simulator = options.simulate
    ? await (await import("../simulator/server.ts")).startSimulator({ latencyMs: options.simulatedLatencyMs })
    : undefined;
  let server: MetricsServer | undefined;
  const closeCompanions = (): Promise<unknown> => Promise.all([simulator?.close(), server?.close()]);
  try {
    if (metricsPort !== undefined) server = await serveMetrics(parts.metrics, metricsPort, host);
    const config = simulator ? simulatedConfig(parts.config, simulator.baseUrl) : parts.config;
    const worker = await Worker.start({
      ...parts,
      config,
      concurrency,
      roles,
      logger: createLogger(logLevel),
    });
    let stopping: Promise<void> | undefined;
    const stop = (graceMs?: number): Promise<void> =>
      (stopping ??= worker.stop(graceMs).finally(closeCompanions));
    return { id: worker.id, metricsUrl: server?.url, stop };
  } catch (error) {
    await closeCompanions();
    throw error;
  }
}
