import * as fc from "fast-check";
import { expect, test } from "vitest";
import { rowFilter } from "../../src/library/inspect/row-search.ts";
import { scanPage } from "../../src/library/inspect/scan.ts";
import { stepsBetween } from "../../src/library/inspect/timeline.ts";

test("following the cursor yields every wanted item once, in order", async () => {
  const size = fc.integer({ min: 1, max: 9 });
  const property = fc.asyncProperty(
    fc.array(fc.boolean(), { maxLength: 80 }),
    size,
    size,
    async (flags, stride, count) => {
      const wanted = flags.flatMap((flag, at) => (flag ? [at] : []));
      const read = async (start: number, length: number) =>
        wanted.filter((at) => at >= start && at < start + length).map((at): [number, number] => [at, at]);
      const found: number[] = [];
      for (let cursor: number | null = 0; cursor !== null;) {
        const page = await scanPage({ end: flags.length, stride, read }, { cursor, count });
        expect(page.items.length).toBeLessThanOrEqual(count);
        found.push(...page.items);
        cursor = page.next;
      }
      expect(found).toEqual(wanted);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test("a row is found by any part of a cell, whatever JSON escapes in it", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "N", "É", '"', "\\", "\n", "😀"), maxLength: 6 });
  const property = fc.property(text, text, (cell, sought) => {
    const row = { row: 1, input: JSON.stringify({ a: cell }), status: "succeeded", result: "[]" } as const;
    return rowFilter({ text: sought })(row) === cell.toLowerCase().includes(sought.toLowerCase());
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a timeline's steps cover the run, and are never more than 120", async () => {
  const property = fc.property(fc.nat(), fc.nat(), (firstMs, lengthMs) => {
    const { stepMs, starts } = stepsBetween(firstMs, firstMs + lengthMs);
    return starts.length <= 120 && starts[0] <= firstMs && starts.at(-1)! + stepMs > firstMs + lengthMs;
  });
  await fc.assert(property, { seed: 1 });
});
