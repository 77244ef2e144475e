// The guest: the code that shares an isolate with the script. Nothing of Node exists here.
// The host calls these functions, and microtasks drain after each call.
import type { ErrorRecord } from "../../../shared/errors.ts";
import type { JsonText } from "../../../shared/json.ts";
import type { ScriptFacts } from "../compile.ts";
import type { Capabilities, SandboxSettings } from "../protocol.ts";
import { noteData, noteScript, setColumns } from "./columns.ts";
import { scriptConsole } from "./console.ts";
import { noteGivenText, watchConversions } from "./conversions.ts";
import { clock, makeDeterministic, seedRandom } from "./determinism.ts";
import { insertionsByScript, TaskError } from "./errors.ts";
import { indexRows } from "./index-rows.ts";
import { noteDelivery, watchLosers } from "./losers.ts";
import { takePiece } from "./outbox.ts";
import { createParams } from "./params.ts";
import { rowContext, stopFollowing } from "./row-context.ts";
import { mapRows, readRows } from "./rows.ts";
import { defineBuiltIns, earlierValue, share, type ScriptFunction } from "./scope.ts";
import { begin, calls, capabilities, failStuck, script, type Call } from "./script.ts";
import { createTask, stretch, type SchemaCheck } from "./task.ts";
import { clearTimeout, setTimeout } from "./timers.ts";
import { createTools } from "./tools.ts";

export { loadZod } from "./zod.ts";

let task: ReturnType<typeof createTask>;

export function setUp({ params, ...first }: SandboxSettings, checkSchema: SchemaCheck): void {
  makeDeterministic();
  watchConversions();
  watchLosers(script);
  task = createTask(checkSchema);
  defineBuiltIns({
    mapRows,
    readRows,
    indexRows,
    console: scriptConsole,
    setTimeout,
    clearTimeout,
    TaskError,
    ...(params && { params: createParams(params) }),
  });
  setCapabilities(first);
}

export function setCapabilities(next: Capabilities): void {
  Object.assign(capabilities, next);
  setColumns(next.columns ?? []);
  defineBuiltIns({ task: next.roles ? task : undefined, tools: createTools(next.tools) });
}

export function start(
  timeMs: number,
  run: ScriptFunction,
  facts: ScriptFacts,
  seed: string,
  firstSeq: number,
  format: number,
): void {
  script.isFormat1 = format === 1;
  clock.nowMs = timeMs;
  seedRandom(seed);
  insertionsByScript.push(facts.insertions);
  noteScript(facts.reads);
  noteGivenText(facts.objectTexts);
  if (!facts.followsRows) stopFollowing();
  rowContext.resume(undefined);
  begin(firstSeq, () => run(share, earlierValue, rowContext));
}

export function resolve(timeMs: number, seq: number, value: JsonText, isReused = false): void {
  script.isAnswerReused = isReused;
  if (calls.has(seq)) noteData(value);
  close(timeMs, seq)?.resolve?.(value);
}

export function reject(timeMs: number, seq: number, error: ErrorRecord): void {
  if (calls.has(seq)) noteData(error.message);
  close(timeMs, seq)?.reject?.(error);
}

export function rows(timeMs: number, seq: number, start: number, texts: JsonText[], last: boolean): void {
  clock.nowMs = timeMs;
  noteDelivery(seq, undefined);
  calls.get(seq)?.rows?.(start, texts, last);
}

/**
 * isolated-vm hands a longer string to the host as external memory that the host's collector doesn't
 * know of, and so never frees. Inside an array it is copied to the host's heap.
 */
const LONGEST_BARE_CHARS = 511;

/** The commands since the last call. While the text ends with a space, call again. */
export function collect(): string | [string] {
  stretch.descriptionChars = 0;
  const piece = failStuck() ? " " : takePiece();
  return piece.length > LONGEST_BARE_CHARS ? [piece] : piece;
}

function close(timeMs: number, seq: number): Call | undefined {
  clock.nowMs = timeMs;
  const call = calls.get(seq);
  noteDelivery(seq, call);
  calls.delete(seq);
  return call;
}
