import { setImmediate as turn } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Slots } from "../../src/worker/slots.ts";

test("slots are never overdrawn, and every taker is served", async () => {
  const takers = fc.array(fc.record({ most: fc.integer({ min: 0, max: 12 }), turns: fc.nat(3) }), {
    maxLength: 30,
  });
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 8 }), takers, async (size, all) => {
      const slots = new Slots(size);
      let held = 0;
      const take = async ({ most, turns }) => {
        const count = await (most === 0 ? slots.takeAll() : slots.take(most));
        expect(count >= 1 && (most === 0 ? count === size : count <= most)).toBe(true);
        expect((held += count)).toBeLessThanOrEqual(size);
        for (let index = 0; index < turns; index++) await turn();
        held -= count;
        slots.give(count);
      };
      await Promise.all(all.map(take));
      expect(await slots.takeAll()).toBe(size);
    }),
    { seed: 1 },
  );
});
