const SECOND_MS = 1000;

/**
 * How a provider enforces a limit by the second. `window` counts what it accepted in the last second. `bucket` holds a
 * second's worth, and refills evenly.
 */
export type Enforcement = "window" | "bucket";

export interface Meter {
  hasRoom(amount: number, nowMs: number): boolean;
  charge(amount: number, nowMs: number): void;
}

export function createMeter(perSecond: number, enforcement: Enforcement): Meter {
  return enforcement === "window" ? slidingWindow(perSecond) : bucket(perSecond);
}

function slidingWindow(perSecond: number): Meter {
  const accepted: { atMs: number; amount: number }[] = [];
  let used = 0;
  return {
    hasRoom(amount, nowMs) {
      while (accepted[0] && accepted[0].atMs <= nowMs - SECOND_MS) used -= accepted.shift()!.amount;
      return used + amount <= perSecond;
    },
    charge(amount, nowMs) {
      accepted.push({ atMs: nowMs, amount });
      used += amount;
    },
  };
}

function bucket(perSecond: number): Meter {
  let level = perSecond;
  let filledAtMs = 0;
  return {
    hasRoom(amount, nowMs) {
      level = Math.min(perSecond, level + ((nowMs - filledAtMs) * perSecond) / SECOND_MS);
      filledAtMs = nowMs;
      return amount <= level;
    },
    charge: (amount) => void (level -= amount),
  };
}
