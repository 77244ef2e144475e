import { type ServerOptions, startServer } from "../../server/server.ts";
import { runService, type ServiceFlags } from "../service.ts";
import { print } from "../terminal.ts";

export function action(flags: ServiceFlags & ServerOptions & { grace?: number }): Promise<number> {
  const { port, host, simulate, grace } = flags;
  return runService(flags, async ({ yard, logger, stopAsked }) => {
    const server = await startServer(yard, { port, host, simulate, logger });
    if (yard.embedded) {
      logger.warn("TASKYARD_REDIS_URL is not set, so this server has only this folder's runs and workers.");
    }
    // A token of the user's own is never printed, since standard output often ends up in a log.
    print(server.token === process.env.TASKYARD_TOKEN ? server.url : server.signInUrl);
    logger.info(`Serving at ${server.url}${simulate ? ", with every run simulated" : ""}`);

    await stopAsked;
    logger.info("Handing over the runs, and stopping once the tasks in flight have finished.");
    await server.close();
    await yard.close(grace === undefined ? undefined : grace * 1000);
  });
}
