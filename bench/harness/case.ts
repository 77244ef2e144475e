import type { Figure } from "./figures.ts";

export interface Case {
  title: string;
  /** Throws if the work was done wrongly: a figure counts only for right answers. */
  run(bench: Bench): Promise<Figure[]>;
}

export interface Bench {
  /** A full size, multiplied by `--scale`. At least 1. */
  scaled(size: number): number;
  /** The parts that `--only` names, for a case that has parts. */
  only?: string[];
  /** Runs when the case ends, however it ends: the latest first. */
  defer(cleanUp: () => unknown): void;
}

export function runCase(benchCase: Case, scale: number, only?: string[]): Promise<Figure[]> {
  const scaled = (size: number): number => Math.max(1, Math.round(size * scale));
  return withCleanUp({ scaled, only }, (bench) => benchCase.run(bench));
}

/** What `work` defers runs as soon as it ends. */
export async function withCleanUp<T>(
  bench: Omit<Bench, "defer">,
  work: (bench: Bench) => Promise<T>,
): Promise<T> {
  await using cleanUps = new AsyncDisposableStack();
  return await work({
    ...bench,
    defer: (cleanUp) =>
      cleanUps.defer(async () => {
        await cleanUp();
      }),
  });
}
