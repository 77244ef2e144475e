import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { number } from "../../../../display/figures.ts";
import { resultText } from "../../../../display/outcome-text.ts";
import type { Json, JsonObject } from "../../../../index.ts";

/** Laying out more than this at once makes the page stutter. */
const SHOWN_CHARS = 20_000;

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A value as it was written: prose for a string, JSON for anything else. */
export function Text({ value }: { value: Json }): VNode {
  const [whole, setWhole] = useState(false);
  const text = resultText(value);
  const cut = !whole && text.length > SHOWN_CHARS;
  return (
    <div class={typeof value === "string" ? "text" : "text mono"}>
      {cut ? text.slice(0, SHOWN_CHARS) : text}
      {cut && <button onClick={() => setWhole(true)}>Show all {number(text.length)} characters</button>}
    </div>
  );
}

/** An object field by field, so that the prose in it is readable. */
export function Value({ value }: { value: Json }): VNode {
  if (!isObject(value) || Object.keys(value).length === 0) return <Text value={value} />;
  return (
    <dl class="fields">
      {Object.entries(value).map(([name, field]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Text value={field} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Code({ code, faultyLine }: { code: string; faultyLine?: number }): VNode {
  return (
    <pre class="code">
      {code
        .trimEnd()
        .split("\n")
        .map((line, index) => (
          <code class={index + 1 === faultyLine ? "faulty" : /^\s*\/\//.test(line) ? "muted" : undefined}>
            {line}
            {"\n"}
          </code>
        ))}
    </pre>
  );
}
