import { noteMissing } from "./columns.ts";
import { listOf, quoted } from "./wording.ts";

/** As with a misspelt column, the `undefined` of a parameter that wasn't given must not reach a description. */
export function createParams(given: Record<string, string>): object {
  const names = Object.keys(given);
  const others = names.length > 0 ? ` Its parameters are: ${listOf(names)}.` : "";
  const mistake = (name: string): Error =>
    Object.assign(new ReferenceError(`The run has no parameter ${quoted(name)}.${others}`), {
      code: "no_parameter",
    });
  const prototype = new Proxy(
    {},
    {
      get(target, name, params) {
        if (typeof name === "symbol" || name in target) return Reflect.get(target, name, params);
        noteMissing(name, params, mistake);
        return undefined;
      },
    },
  );
  return Object.freeze(Object.setPrototypeOf({ ...given }, prototype));
}
