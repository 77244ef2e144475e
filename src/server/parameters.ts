import { z } from "zod";
import { PAGE_ITEMS } from "./limits.ts";

export const wholeNumber = z.coerce
  .number()
  .int()
  .nonnegative()
  .max(2 ** 32);
export const pageSize = z.coerce.number().int().positive().max(PAGE_ITEMS).default(50);
export const pageQuery = z.strictObject({ cursor: wholeNumber.default(0), count: pageSize });
export const byId = z.object({ id: z.string() });

/** Passed on untouched for the library to check, since a copy by zod would lack a key named `__proto__`. */
export const jsonObject = z.unknown().meta({ type: "object" });
