import { currentRow } from "./row-context.ts";
import { checkConversions } from "./conversions.ts";
import { capabilities, request, script } from "./script.ts";
import { toJson } from "./to-json.ts";
import { listOf, nameInScripts, quoted } from "./wording.ts";

export function createTools(names: string[]): object {
  const caller =
    (name: string) =>
    async (args: unknown = {}) => {
      const { tools, maxToolCalls: maxCalls } = capabilities;
      if (!tools.includes(name))
        throw new TypeError(`The tool ${quoted(name)} is no longer in interpreter.ptc.`);
      if (maxCalls !== null && script.toolCalls >= maxCalls) {
        throw new RangeError(
          `A script may make ${maxCalls} tool calls. Make fewer, or raise interpreter.maxPtcCalls.`,
        );
      }
      const text = toJson(args, "args");
      checkConversions(text, `The arguments of ${quoted(name)}`);
      script.toolCalls++;
      return await request((seq) => ({ type: "tool", seq, row: currentRow(), name, args: text }));
    };
  const tools = Object.fromEntries(names.map((name) => [nameInScripts(name, names), caller(name)]));
  return new Proxy(tools, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || key === "then" || key === "toJSON")
        return Reflect.get(target, key);
      const known = listOf(Object.keys(target));
      throw new TypeError(`There is no tool ${quoted(key)}. The tools in interpreter.ptc are: ${known}.`);
    },
  });
}
