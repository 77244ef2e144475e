// Everything that could make a replay differ from the first run is replaced or removed here.

/**
 * The whole environment of a sandbox's process. V8 reads the time zone and the locale from it,
 * for `Date`, `Intl` and `toLocaleString` alike, so every machine formats and sorts the same way.
 */
export const FIXED_ENVIRONMENT = { TZ: "UTC", LC_ALL: "en_US.UTF-8" };

const REMOVED_GLOBALS = [
  // They show when the garbage collector ran.
  "WeakRef",
  "FinalizationRegistry",
  // They wait on the real clock.
  "Atomics",
  "SharedArrayBuffer",
  // It compiles in the background, and its memory is outside the limit.
  "WebAssembly",
  // Temporal.Now reads the real clock, and only some versions of Node have it.
  "Temporal",
];

/** The time of the latest delivery. It stands still while the script computes. */
export const clock = { nowMs: 0 };

export function makeDeterministic(): void {
  for (const name of REMOVED_GLOBALS) Reflect.deleteProperty(globalThis, name);
  replaceDate();
  replaceFormatterClock();
  replaceArrayBuffer();
  Math.random = random;
}

/** `Date.now()`, `new Date()` and `Date()` read the real clock. */
function replaceDate(): void {
  Date.now = () => clock.nowMs;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: (RealDate) => new RealDate(clock.nowMs).toString(),
    construct: (RealDate, args, target) =>
      Reflect.construct(RealDate, args.length > 0 ? args : [clock.nowMs], target),
  });
}

/** So does a formatter that is given no date. */
function replaceFormatterClock(): void {
  const { prototype } = Intl.DateTimeFormat;
  const real = Object.getOwnPropertyDescriptors(prototype);
  Object.defineProperty(prototype, "format", {
    get(this: Intl.DateTimeFormat) {
      const format = real.format.get!.call(this);
      return (date: Date | number = clock.nowMs) => format(date);
    },
  });
  prototype.formatToParts = function (date: Date | number = clock.nowMs) {
    return real.formatToParts.value!.call(this, date);
  };
}

/** A resizable buffer's memory is outside the limit, so whether it fits would depend on the machine. */
function replaceArrayBuffer(): void {
  globalThis.ArrayBuffer = ArrayBuffer.prototype.constructor = new Proxy(ArrayBuffer, {
    construct: (RealBuffer, [byteLength], target) => Reflect.construct(RealBuffer, [byteLength], target),
  });
}

// V8 seeds Math.random afresh in each isolate. This is the sfc32 generator, seeded for each script.
let [a, b, c, counter] = [0, 0, 0, 0];

export function seedRandom(seed: string): void {
  [a, b, c, counter] = [0, 0, 0, 1];
  for (const character of seed.padEnd(seed.length + 16)) {
    a ^= character.codePointAt(0)!;
    nextUint32();
  }
}

function nextUint32(): number {
  const sum = (a + b + counter) | 0;
  counter = (counter + 1) | 0;
  a = b ^ (b >>> 9);
  b = (c + (c << 3)) | 0;
  c = (((c << 21) | (c >>> 11)) + sum) | 0;
  return sum >>> 0;
}

function random(): number {
  return ((nextUint32() >>> 11) * 2 ** 32 + nextUint32()) / 2 ** 53;
}
