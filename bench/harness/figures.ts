import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import type { Measurement } from "./measure.ts";

export const MB = 1e6;

export interface Figure {
  name: string;
  value: number;
  unit?: string;
  /** Both bounds are inclusive. */
  target?: { atLeast?: number; atMost?: number };
}

const numbers = new Intl.NumberFormat("en-US", {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
export const format = (amount: number): string => numbers.format(amount);

export function hardware(): string {
  return [
    `${availableParallelism()} cores (${cpus()[0]?.model})`,
    `${format(totalmem() / 2 ** 30)} GiB`,
    `${process.platform} ${process.arch}`,
    `Node ${process.versions.node}`,
    `load ${format(loadavg()[0]!)} at the start`,
  ].join(", ");
}

/** What a command cost, with Redis apart if it ran one. */
export function costFigures(side: string, { wallSeconds, own, redis }: Measurement): Figure[] {
  const shares = redis ? { [`${side} without Redis`]: own, [`${side}'s Redis`]: redis } : { [side]: own };
  return [
    { name: `${side}: wall time`, value: wallSeconds, unit: "s" },
    ...Object.entries(shares).flatMap(([name, share]) => [
      { name: `${name}: peak memory`, value: share.peakBytes / MB, unit: "MB" },
      { name: `${name}: CPU time`, value: share.cpuSeconds, unit: "s" },
    ]),
  ];
}

/** A Markdown table that also lines up on a terminal. */
export function table(figures: Figure[]): string {
  const header = ["Figure", "Measured", "Target", "Verdict"];
  const body = figures.map(cellsOf);
  const widths = header.map((title, at) => Math.max(title.length, ...body.map((cells) => cells[at]!.length)));
  return [header, widths.map((width) => "-".repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at]!)).join(" | ")} |`)
    .join("\n");
}

function cellsOf({ name, value, unit = "", target }: Figure): string[] {
  const show = (amount: number) => `${format(amount)} ${unit}`.trim();
  if (!target) return [name, show(value), "", ""];
  const { atLeast = -Infinity, atMost = Infinity } = target;
  const bounds = [
    ...(atLeast > -Infinity ? [`at least ${show(atLeast)}`] : []),
    ...(atMost < Infinity ? [`at most ${show(atMost)}`] : []),
  ];
  return [name, show(value), bounds.join(", "), value >= atLeast && value <= atMost ? "met" : "missed"];
}
