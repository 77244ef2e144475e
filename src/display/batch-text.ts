import type { BatchSummary, RoleReport } from "../index.ts";
import { cost, number, plural } from "./figures.ts";

const timeText = (ms: number): string => `${new Date(ms).toISOString().slice(0, 16).replace("T", " ")} UTC`;

export function batchLine({ id, role, status, requests, finished, submittedAt }: BatchSummary): string {
  const done = finished > 0 ? ` (${number(finished)} done)` : "";
  const name = id === null ? "A batch" : `Batch ${id}`;
  return `${name}, with ${plural(requests, "request")} of ${role}${done}: ${status}, sent ${timeText(submittedAt)}.`;
}

/** Empty if there are none. The first is the oldest. */
export function batchesOutText(batches: BatchSummary[]): string {
  if (batches.length === 0) return "";
  const requests = batches.reduce((sum, batch) => sum + batch.requests, 0);
  return `${plural(requests, "request")} out in ${plural(batches.length, "batch", "batches")} since ${timeText(batches[0]!.submittedAt)}`;
}

/** Batches halve the price of every role but those on the flex tier. `sampled` says how `liveUsd` is shared among them. */
export function batchPriceText(
  roles: { name: string; flex?: boolean }[],
  sampled: Pick<RoleReport, "name" | "usage">[] = [],
  liveUsd?: number,
): string {
  const spentBy = (some: typeof roles): number =>
    sampled.reduce(
      (sum, { name, usage }) => sum + (some.some((role) => role.name === name) ? (usage.costUsd ?? 0) : 0),
      0,
    );
  const paid = roles.filter((role) => spentBy([role]) > 0);
  const used = paid.length > 0 ? paid : roles;
  const flex = used.filter((role) => role.flex);
  const price =
    flex.length === 0
      ? "half the price"
      : flex.length < used.length
        ? "half the price, except on the flex tier"
        : "the same price as on the flex tier";
  if (liveUsd === undefined) return `About ${price}`;
  return `About ${cost((liveUsd * (1 + spentBy(flex) / (spentBy(used) || 1))) / 2)} more, at ${price}`;
}
