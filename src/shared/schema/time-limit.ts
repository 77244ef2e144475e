import { createContext, Script, type Context } from "node:vm";

const callWork = new Script("work()");
let context: Context | undefined;

/** Runs synchronous work, and throws if it outlasts the limit. Even a running regular expression is stopped. */
export function withinTime<T>(limitMs: number, work: () => T): T {
  context ??= createContext();
  context.work = work;
  try {
    return callWork.runInContext(context, { timeout: limitMs });
  } finally {
    context.work = undefined;
  }
}
