import { cost } from "../../display/figures.ts";
import { checkModel, type TrialReport } from "../../library/model-check/check-model.ts";
import type { DriveFlags } from "../drive.ts";
import { EXIT } from "../exit-code.ts";
import { onStopSignal } from "../signals.ts";
import { print, printJson, say } from "../terminal.ts";
import { scriptText } from "../view/progress.ts";

function trialText({ name, problems, usage }: TrialReport): string {
  const lines = Object.entries(problems).map(
    ([aspect, found]) => `  ${aspect}: ${found.length === 0 ? "ok" : `FAILED: ${found.join("; ")}`}`,
  );
  return [`${name} (cost ${cost(usage.costUsd)})`, ...lines].join("\n");
}

export async function action(flags: Pick<DriveFlags, "config" | "maxCost" | "json">): Promise<number> {
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  say("Putting three sample requests to your model. The requests are real, and are paid for.");
  const options = {
    config: flags.config,
    maxCostUsd: flags.maxCost,
    onScript: (script: { number: number; code: string }) => say(scriptText(script)),
    onNotice: say,
    signal: stop.signal,
  };
  const trials: TrialReport[] = [];
  for await (const trial of checkModel(options)) {
    trials.push(trial);
    if (!flags.json) print(trialText(trial));
  }
  if (stop.signal.aborted) return EXIT.interrupted;
  const ok = trials.every((trial) => trial.ok);
  if (flags.json) printJson({ ok, trials });
  return ok ? EXIT.ok : EXIT.failed;
}
