import type { Figure } from "./figures.ts";

export interface Case {
  title: string;
  /** Throws if the work was done wrongly: a figure counts only for right answers. */
  run(bench: Bench): Promise<Figure[]>;
}

export interface Bench {
  /** A full size, multiplied by `--scale`. At least 1. */
  scaled(size: number): number;
  /** Runs when the case ends, however it ends: the latest first. */
  defer(cleanUp: () => unknown): void;
}

export async function runCase(benchCase: Case, scale: number): Promise<Figure[]> {
  await using cleanUps = new AsyncDisposableStack();
  return await benchCase.run({
    scaled: (size) => Math.max(1, Math.round(size * scale)),
    defer: (cleanUp) =>
      cleanUps.defer(async () => {
        await cleanUp();
      }),
  });
}
