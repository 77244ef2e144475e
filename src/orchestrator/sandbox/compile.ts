import type { AnyNode, CallExpression } from "acorn";
import { full } from "acorn-walk";
import { LIMITS } from "../../shared/limits.ts";
import { unknownRole } from "./guest/wording.ts";
import { rowWraps } from "./follow-rows.ts";
import { applyWraps, type Insertion } from "./insertions.ts";
import {
  NO_DYNAMIC_IMPORT,
  NO_EXPORT,
  NO_IMPORT,
  parseScript,
  ScriptError,
  UnknownRoleError,
  type ParsedScript,
} from "./parse.ts";
import { nameOf, readsOf, returnWraps, textOf, topLevelNames, type Reads } from "./syntax.ts";

export { ScriptError, UnknownRoleError };

/** What the guest needs to know about a script's text. */
export interface ScriptFacts {
  reads: Reads;
  /** Each "[object Object]" or the like that the author wrote. */
  objectTexts: string;
  insertions: Insertion[];
  followsRows: boolean;
}

export interface CompiledScript {
  /** A function expression; see `ScriptFunction`. The author's first line is its second. */
  code: string;
  facts: ScriptFacts;
}

/** Throws a `ScriptError` for whatever is sure to fail, so that nothing is started or spent. */
export function checkScript(code: string, roles: string[] | null): void {
  const script = parseAllowed(code);
  if (roles === null || topLevelNames(script.program).all.includes("task")) return;
  full(script.program, (node) => {
    if (node.type !== "CallExpression") return;
    for (const value of roleArguments(node)) {
      const role = textOf(value);
      if (role !== undefined && !roles.includes(role)) {
        throw UnknownRoleError.at(script.code, value.start, unknownRole(role, roles));
      }
    }
  });
}

/** Makes a script the body of an async function that returns its last expression and shares its top-level names. */
export function compileScript(source: string): CompiledScript {
  const { code, program } = parseAllowed(source);
  const forRows = rowWraps(code, program);
  const { code: body, insertions } = applyWraps(code, [...(forRows ?? []), ...returnWraps(program)]);
  const { all, vars } = topLevelNames(program);
  const strict = program.body.some((node) => "directive" in node && node.directive === "use strict");
  const accessors = all.map((name) => `["${name}", () => ${name}, ($$value) => { ${name} = $$value }]`);
  // As parameters, `var`s start with the value that an earlier script left.
  const head = `(($$share, $$earlier, $$row) => (async (${vars.join()}) => { ${strict ? '"use strict";' : ""} $$share([${accessors.join()}]);`;
  return {
    code: `${head}\n${body}\n})(...${JSON.stringify(vars)}.map($$earlier)))`,
    facts: {
      reads: readsOf(program),
      objectTexts: code.match(/\[object \w*\]?/g)?.join() ?? "",
      insertions,
      followsRows: forRows !== undefined,
    },
  };
}

function parseAllowed(code: string): ParsedScript {
  if (code.length > LIMITS.scriptChars) {
    const problem = `the script has ${code.length} characters, and the limit is ${LIMITS.scriptChars}. Give data as the run's input.`;
    throw ScriptError.at(code, LIMITS.scriptChars, problem);
  }
  const script = parseScript(code);
  try {
    full(script.program, (node) => {
      const problem = moduleProblem(node);
      if (problem) throw ScriptError.at(script.code, node.start, problem);
    });
  } catch (error) {
    if (error instanceof RangeError)
      throw new ScriptError("an expression is nested too deeply. Split it up.", 1, 1);
    throw error;
  }
  return script;
}

/** A script that may import has been bundled by now. */
function moduleProblem(node: AnyNode): string | undefined {
  if (node.type === "ImportDeclaration") return NO_IMPORT;
  if (/^Export.*Declaration$/.test(node.type)) return NO_EXPORT;
  const isDynamic =
    node.type === "ImportExpression" || (node.type === "MetaProperty" && node.meta.name === "import");
  return isDynamic ? NO_DYNAMIC_IMPORT : undefined;
}

function roleArguments({ callee, arguments: [options] }: CallExpression): AnyNode[] {
  if (callee.type !== "Identifier" || callee.name !== "task" || options?.type !== "ObjectExpression")
    return [];
  return options.properties.flatMap((part) =>
    part.type === "Property" && /^subagent(Type|_type)$/.test(nameOf(part) ?? "") ? [part.value] : [],
  );
}
