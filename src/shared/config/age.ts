import { z } from "zod";

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** An age such as "30d", as milliseconds. */
export const ageSchema = z
  .string()
  .regex(/^\d+(\.\d+)?[smhdw]$/, "expected an age such as 90s, 45m, 12h, 30d or 2w")
  .transform((age) => Number.parseFloat(age) * UNIT_MS[age.at(-1) as keyof typeof UNIT_MS]);
