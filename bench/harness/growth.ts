import type { Figure } from "./figures.ts";

const STEP = 10;
/** Allows for noise. */
const MARGIN = 1.5;

/** Seconds, by the name of what was timed. */
export interface Times {
  /** What has work to do for each unit. */
  linear?: Record<string, number>;
  /** What should take no longer for more units. */
  flat?: Record<string, number>;
}

/** Times the same things at a tenth of `large` and then at `large`, and gives each one's growth. */
export async function growthFigures(
  large: number,
  unit: string,
  measure: (count: number) => Promise<Times>,
): Promise<Figure[]> {
  const small = Math.ceil(large / STEP);
  const before = await measure(small);
  const after = await measure(small * STEP);
  return (["linear", "flat"] as const).flatMap((kind) =>
    Object.entries(after[kind] ?? {}).flatMap(([name, seconds]) => {
      const smallSeconds = before[kind]![name]!;
      return [
        { name: `${name}: ${small} ${unit}s`, value: smallSeconds * 1000, unit: "ms" },
        { name: `${name}: ${small * STEP} ${unit}s`, value: seconds * 1000, unit: "ms" },
        {
          name: `${name}: growth of the ${kind === "flat" ? "whole time" : `time for each ${unit}`}`,
          value: seconds / smallSeconds / (kind === "flat" ? 1 : STEP),
          unit: "times",
          target: { atMost: MARGIN },
        },
      ];
    }),
  );
}

/** For a request, which is too quick to time once. */
export async function medianSeconds(request: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  while (times.length < 21) {
    const startedAtMs = performance.now();
    await request();
    times.push((performance.now() - startedAtMs) / 1000);
  }
  return times.toSorted((a, b) => a - b)[10]!;
}
