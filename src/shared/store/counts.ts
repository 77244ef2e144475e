import { noUsage, type Usage } from "../tasks/usage.ts";

export interface RoleCounts extends Usage {
  /** Every task that the script has asked for, dispatched or not. */
  issued: number;
  running: number;
  /** Tasks that wait for a decision, on no worker. */
  held: number;
  /** Tool calls that wait for a decision. */
  undecided: number;
  /** Includes `reused`. */
  succeeded: number;
  reused: number;
  failed: number;
  cancelled: number;
  /** By error code. */
  failures: Record<string, number>;
}

export interface Counts {
  roles: Map<string, RoleCounts>;
  /** The tasks dispatched and timers fired, which is what `maxTasks` caps. */
  charged: number;
  /** The decisions made on held tool calls. */
  decided: number;
}

export function noCounts(): RoleCounts {
  return {
    issued: 0,
    running: 0,
    held: 0,
    undecided: 0,
    succeeded: 0,
    reused: 0,
    failed: 0,
    cancelled: 0,
    failures: {},
    ...noUsage(),
  };
}

export function decodeCounts(fields: Iterable<[string, string]>): Counts {
  const counts: Counts = { roles: new Map(), charged: 0, decided: 0 };
  for (const [field, text] of fields) {
    const [role, name, code] = field.split(":") as [string, Exclude<keyof RoleCounts, "failures">, string?];
    if (role === "") {
      counts[name as "charged" | "decided"] = Number(text);
      continue;
    }
    if (!counts.roles.has(role)) counts.roles.set(role, noCounts());
    const ofRole = counts.roles.get(role)!;
    if (code) ofRole.failures[code] = Number(text);
    else ofRole[name] = Number(text);
  }
  return counts;
}
