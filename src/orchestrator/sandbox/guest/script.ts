// The running script and its open calls. At most one script runs. Once it has ended, whatever
// is left of it may still compute, but it sends no command and none of its calls settles.
import type { ErrorRecord } from "../../../shared/errors.ts";
import type { JsonText } from "../../../shared/json.ts";
import type { Capabilities } from "../protocol.ts";
import { errorFrom, recordOf } from "./errors.ts";
import { type Awaitable, countUnawaited, forgetLosers, noteOpened } from "./losers.ts";
import { post, type WireCommand } from "./outbox.ts";
import { restoreUninitialised } from "./scope.ts";
import { toJson } from "./to-json.ts";

export interface Call extends Awaitable {
  resolve?(value: JsonText): void;
  reject?(error: ErrorRecord): void;
  rows?(start: number, rows: JsonText[], last: boolean): void;
  /** Present on a call that the host serves only as fast as the script finishes its rows. */
  running?: { readonly count: number; abandon(): void };
}

/** Looked at on each call, since a function may outlive the turn that defined it. */
export const capabilities: Capabilities = { roles: null, tools: [], maxToolCalls: null, columns: null };
export const calls = new Map<number, Call>();
export const script = {
  isRunning: false,
  isFormat1: false,
  /** Whether the answer that is being delivered is an earlier run's. */
  isAnswerReused: false,
  nextSeq: 0,
  toolCalls: 0,
  mapCalls: 0,
  loggedChars: 0,
};

let latest: Promise<unknown> | undefined;

export function begin(firstSeq: number, run: () => Promise<unknown>): void {
  calls.clear();
  forgetLosers();
  Object.assign(script, { isRunning: true, nextSeq: firstSeq, toolCalls: 0, mapCalls: 0, loggedChars: 0 });
  const running = (latest = run());
  // A later script can wake one that has ended, whose outcome no longer counts.
  running
    .then((value) => latest === running && finish(toJson(value, "result")))
    .catch((error: unknown) => latest === running && fail(error));
}

function finish(value: JsonText): void {
  // A timer is no work, and the rows that `mapRows` left are counted as rows.
  const work = [...calls].filter(([, call]) => call.reject && !call.running);
  const unawaited = script.isFormat1 ? 0 : countUnawaited(work);
  end({ type: "returned", value, unawaited: unawaited || undefined });
}

export function fail(error: unknown): void {
  end({ type: "threw", error: recordOf(error) });
}

/** Ends the script, even if it catches the error. */
export function stop(error: Error): never {
  fail(error);
  throw error;
}

function end(command: WireCommand): void {
  if (!script.isRunning) return;
  post(command);
  script.isRunning = false;
  calls.clear();
  restoreUninitialised();
}

export function emit(command: WireCommand): void {
  if (script.isRunning) post(command);
}

/** Returns the call's sequence number. */
export function open(call: Call): number {
  if (script.isRunning) calls.set(script.nextSeq, call);
  noteOpened(call);
  if (call.running) script.mapCalls++;
  return script.nextSeq++;
}

/** Opens a call that one value or error settles. */
export function request(
  commandFor: (seq: number) => WireCommand,
  read: (value: JsonText) => unknown = parse,
): Promise<unknown> {
  const settled = Promise.withResolvers<JsonText>();
  const promise = settled.promise.then(read, raise);
  emit(commandFor(open({ resolve: settled.resolve, reject: settled.reject, promise })));
  return promise;
}

const { parse } = JSON;

/** An error made here gets V8's async stack, and so the place of the `await`, at no cost to calls that succeed. */
function raise(record: ErrorRecord): never {
  throw errorFrom(record);
}

/** Call once microtasks have drained. Fails what no delivery can wake, and says whether there was any. */
export function failStuck(): boolean {
  // Finding a Map's first entry passes over the deleted ones, so a large one must not be iterated on each delivery.
  if (!script.isRunning || calls.size > script.mapCalls) return false;
  let newest: Call["running"];
  for (const { running } of calls.values()) {
    if (!running?.count) return false;
    newest = running;
  }
  if (newest) newest.abandon();
  else fail(stuckError("The script"));
  return true;
}

export function stuckError(who: string): Error {
  return new Error(
    `${who} is waiting for a promise that nothing can settle: no task, tool call or timer is outstanding. Make sure that every new Promise is resolved or rejected.`,
  );
}
