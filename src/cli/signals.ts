import { EXIT } from "./exit-code.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** npm passes on a Ctrl-C that the terminal has already sent to the whole group, so one arrives as two. */
const ECHO_MS = 1000;

/** The first request to stop calls `stopGently`. A second one exits at once. */
export function onStopSignal(stopGently: () => void): void {
  const echoMs = process.env.npm_execpath ? ECHO_MS : 0;
  let askedAtMs: number | undefined;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      if (askedAtMs === undefined) {
        askedAtMs = performance.now();
        stopGently();
      } else if (performance.now() - askedAtMs >= echoMs) process.exit(EXIT.interrupted);
    });
  }
}
