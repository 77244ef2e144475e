import type { PinnedRole } from "../config/roles.ts";
import type { RequestReport } from "../tasks/usage.ts";
import { TASK_ERROR_CODES, type TaskOutcome } from "../tasks/outcome.ts";

export const SECONDS_BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 900, Infinity];

/** Whose work a figure is. No label names a run or a row. */
export interface Source {
  role: string;
  simulated: boolean;
}

/** The outcomes that no worker sees. */
export type SkippedOutcome = "reused" | "distilled" | "cancelled";

export interface Series extends Source {
  name: string;
  /** The values of the metric's further labels. */
  labels: string[];
  amount: number;
}

const OUTCOMES = ["succeeded", "reused", "distilled", "cancelled", ...TASK_ERROR_CODES];

/** Sums under paths of labels. Following a path costs much less than joining it into a key. */
class Sums {
  #amount: number | undefined;
  readonly #below = new Map<string, Sums>();

  at(label: string): Sums {
    let sums = this.#below.get(label);
    if (!sums) this.#below.set(label, (sums = new Sums()));
    return sums;
  }

  atPath(path: string[]): Sums {
    return path.reduce<Sums>((sums, label) => sums.at(label), this);
  }

  add(amount: number): void {
    this.#amount = (this.#amount ?? 0) + amount;
  }

  *entries(path: string[] = []): Generator<[string[], number]> {
    if (this.#amount !== undefined) yield [path, this.#amount];
    for (const [label, sums] of this.#below) yield* sums.entries([...path, label]);
  }
}

function observe(histogram: Sums, seconds: number): void {
  histogram.at("sum").add(seconds);
  histogram.at(String(SECONDS_BUCKETS.findIndex((bound) => seconds <= bound))).add(1);
}

/**
 * What one process has done. Every task adds to it, so it is plain sums, which also lets one process hand its tally to
 * another. prom-client sees it only at a scrape.
 */
export class Tally {
  readonly #sums = new Sums();

  recordTask(source: Source, outcome: TaskOutcome, times: { durationMs: number; waitMs: number }): void {
    const sums = this.#of(source);
    sums
      .at("tasks")
      .at(outcome.ok ? "succeeded" : outcome.code)
      .add(1);
    observe(sums.at("duration"), times.durationMs / 1000);
    observe(sums.at("wait"), Math.max(0, times.waitMs) / 1000);
  }

  recordSkipped(source: Source, outcome: SkippedOutcome, tasks: number): void {
    this.#of(source).at("tasks").at(outcome).add(tasks);
  }

  recordRequest(source: Source, { model, outcome, usage }: RequestReport): void {
    const sums = this.#of(source);
    sums.at("requests").at(model).at(outcome).add(1);
    if (!usage) return;
    const tokens = sums.at("tokens").at(model);
    tokens.at("input").add(usage.inputTokens - usage.cachedInputTokens);
    tokens.at("cached_input").add(usage.cachedInputTokens);
    tokens.at("output").add(usage.outputTokens);
    if (usage.unpricedReplies === 0) sums.at("cost").at(model).add(usage.costUsd);
    else sums.at("unpriced").at(model).add(usage.unpricedReplies);
  }

  /** Starts a role's series at zero, since Prometheus sees no increase in a series' first sample. */
  declare(role: PinnedRole, simulated: boolean): void {
    const model = role.model?.name;
    const paths = [...OUTCOMES.map((outcome) => ["tasks", outcome]), ["duration", "sum"], ["wait", "sum"]];
    if (model !== undefined) {
      paths.push(["cost", model], ["unpriced", model]);
      for (const outcome of ["ok", "rate_limited", "error"]) paths.push(["requests", model, outcome]);
      for (const kind of ["input", "cached_input", "output"]) paths.push(["tokens", model, kind]);
    }
    for (const path of paths) this.#of({ role: role.name, simulated }).atPath(path).add(0);
  }

  /** Removes and returns every sum above zero, for another tally to `merge`. */
  take(): [string, number][] {
    const taken = [...this.#sums.entries()].filter(([, amount]) => amount > 0);
    for (const [path, amount] of taken) this.#sums.atPath(path).add(-amount);
    return taken.map(([path, amount]) => [path.join("\n"), amount]);
  }

  merge(sums: Iterable<[string, number]>): void {
    for (const [key, amount] of sums) this.#sums.atPath(key.split("\n")).add(amount);
  }

  /** A histogram's one label is `sum`, or the index of a bucket, which counts only its own range. */
  series(): Series[] {
    return Array.from(this.#sums.entries(), ([path, amount]) => {
      const [simulated, role, name, ...labels] = path as [string, string, string, ...string[]];
      return { simulated: simulated === "true", role, name, labels, amount };
    });
  }

  #of({ role, simulated }: Source): Sums {
    return this.#sums.at(String(simulated)).at(role);
  }
}
