import { flushCompileCache } from "node:module";
import { setFlagsFromString } from "node:v8";

/** Changing a flag of V8's voids its cached code, so a command that ends sooner is left alone. */
const AFTER_MS = 100;

/**
 * For a command that reads through a run and keeps little of it. V8 would go on doubling its room for new garbage, so
 * that a long read took half as much memory again, and was no quicker.
 */
export function keepHeapSmall(): void {
  setTimeout(() => {
    flushCompileCache();
    setFlagsFromString("--semi-space-growth-factor=1");
  }, AFTER_MS).unref();
}
