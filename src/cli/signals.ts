import { EXIT } from "./exit-code.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The first request to stop calls `stopGently`. A second one exits at once. */
export function onStopSignal(stopGently: () => void): void {
  let asked = false;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      if (asked) process.exit(EXIT.interrupted);
      asked = true;
      stopGently();
    });
  }
}
