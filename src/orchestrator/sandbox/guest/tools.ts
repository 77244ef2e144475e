import { request, script } from "./script.ts";
import { toJson } from "./to-json.ts";
import { listOf, quoted } from "./wording.ts";

export function camelCase(name: string): string {
  return name.replace(/(?<=[^-_. ])[-_. ]+([^-_. ])/g, (_, letter: string) => letter.toUpperCase());
}

export function createTools(names: string[], maxCalls: number | null): object {
  const caller =
    (name: string) =>
    async (args: unknown = {}) => {
      if (maxCalls !== null && script.toolCalls >= maxCalls) {
        throw new RangeError(
          `A script may make ${maxCalls} tool calls. Make fewer, or raise interpreter.maxPtcCalls.`,
        );
      }
      const text = toJson(args, "args");
      script.toolCalls++;
      return await request((seq) => ({ type: "tool", seq, name, args: text }));
    };
  // Where two names have one camelCase form, each keeps its real name.
  const isAmbiguous = (name: string) =>
    names.some((other) => other !== name && camelCase(other) === camelCase(name));
  const tools = Object.fromEntries(
    names.map((name) => [isAmbiguous(name) ? name : camelCase(name), caller(name)]),
  );
  return new Proxy(tools, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || key === "then" || key === "toJSON")
        return Reflect.get(target, key);
      const known = listOf(Object.keys(target));
      throw new TypeError(`There is no tool ${quoted(key)}. The tools in interpreter.ptc are: ${known}.`);
    },
  });
}
