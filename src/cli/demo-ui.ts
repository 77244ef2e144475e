import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { type JsonObject, readRowsFile, type Taskyard } from "../index.ts";
import { STARTER_FILES, STARTER_LABELS } from "../library/starter.ts";
import { startServer } from "../server/server.ts";
import { onStopSignal } from "./signals.ts";
import { print, say } from "./terminal.ts";

const RUN_ID = "demo";
const TICKETS = 5000;
/** A first try on a few of them, for the run to be compared with. */
const FIRST_TRY = { id: "subject-only", limit: 88 };

/** The sample tickets over and over, each under a new id. */
async function manyTickets(): Promise<JsonObject[]> {
  const samples = await Array.fromAsync(readRowsFile(STARTER_FILES.tickets));
  return Array.from({ length: TICKETS }, (_, at) => ({
    ...samples[at % samples.length],
    id: `T-${1001 + at}`,
  }));
}

function openInBrowser(link: string): void {
  const isMac = process.platform === "darwin";
  if (!process.stdout.isTTY || !(isMac || process.env.DISPLAY || process.env.WAYLAND_DISPLAY)) return;
  spawn(isMac ? "open" : "xdg-open", [link], { stdio: "ignore", detached: true })
    .on("error", () => say("No browser could be started, so open the link yourself."))
    .unref();
}

/** Serves the page on a simulated run that lasts a few minutes, until the user stops it. */
export async function showDemoPage(yard: Taskyard): Promise<void> {
  const stopAsked = new Promise<void>((resolve) => onStopSignal(resolve));
  // The link is printed, so its token must not be the user's own.
  const server = await startServer(yard, { port: 0, token: randomUUID(), simulate: true });
  try {
    const options = { rows: await manyTickets(), labels: STARTER_LABELS, simulate: true };
    await yard.start({ ...options, ...FIRST_TRY, script: { file: STARTER_FILES.firstTry } });
    await yard.start({ ...options, id: RUN_ID, script: { file: STARTER_FILES.script } });
    const link = `${server.url}/#/runs/${RUN_ID}?token=${server.token}`;
    say(
      "Watch, score, compare and review the run at this link. Ctrl-C stops the demo, and leaves nothing behind.",
    );
    print(link);
    openInBrowser(link);
    await stopAsked;
  } finally {
    await server.close();
  }
}
