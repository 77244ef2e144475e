import type { SourceMapPayload } from "node:module";
import type { ErrorRecord } from "../../shared/errors.ts";
import type { JsonText } from "../../shared/json.ts";
import type { AttachmentRef } from "../../shared/tasks/attachment.ts";
import type { Insertion } from "./insertions.ts";

/** What a sandbox is created with. It is the same on every replay. */
export interface SandboxSettings extends Capabilities {
  memoryLimitBytes: number;
  /** Negative: no limit. */
  executionTimeoutMs: number;
  /** The global `params`, which the main agent's scripts lack. */
  params?: Record<string, string>;
  /** Set if its one script is this bundle's code. */
  bundle?: Bundle;
}

/** A script and its imports, as one script. */
export interface Bundle {
  code: string;
  /** Its sources are the names of the imported files, and "" for the script's own. */
  sourceMap: SourceMapPayload;
  /** What the script's own file had gained before it was mapped. */
  insertions: Insertion[];
  /** Zod's code, if the script imports it. */
  zod?: string;
}

/** What a script may call and read. */
export interface Capabilities {
  /** The names that `task()` accepts; `null` removes `task()`. */
  roles: string[] | null;
  /** For a test that names no roles: `task()` accepts every name. */
  anyRole?: boolean;
  /** The tools behind `tools.*`, by their real names. */
  tools: string[];
  /** `null`: no limit. */
  maxToolCalls: number | null;
  /** Every column of the input; `null` when the run has no input. */
  columns: string[] | null;
}

/**
 * One thing that a script observes. `timeMs` is what its clock reads from then on.
 * Each is delivered in an isolate call of its own, so that microtasks drain in between.
 */
export type Delivery =
  /**
   * Starts a script, whose calls are numbered from `firstSeq`. Earlier scripts' top-level names stay in scope.
   * Without a `format` it runs by format 1's rules, which let more mistakes through, so that it replays as it ran.
   */
  | { type: "script"; timeMs: number; code: string; seed: string; firstSeq: number; format?: number }
  /** Sets what the next scripts may call, which differs between a thread's turns. No other call to `deliver` may be under way. */
  | { type: "reach"; timeMs: number; reach: Capabilities }
  /** Settles a task, a tool call or a search, or fires a timer. */
  | { type: "resolve"; timeMs: number; seq: number; value: JsonText; isReused?: true }
  | { type: "reject"; timeMs: number; seq: number; error: ErrorRecord }
  /** Rows for a `mapRows` or `readRows` call, in order. `last` comes with the end of the input. */
  | { type: "rows"; timeMs: number; seq: number; start: number; rows: JsonText[]; last: boolean };

export interface TaskCommand {
  type: "task";
  seq: number;
  /** The index of the row of `mapRows` that it is for, where that is known. */
  row?: number;
  role: string;
  description: string;
  schema?: JsonText;
  label?: string;
  attachments?: AttachmentRef[];
}

/** One thing that a script asks for or reports. All calls share one sequence of numbers. */
export type Command =
  | TaskCommand
  | { type: "tool"; seq: number; row?: number; name: string; args: JsonText }
  /** A call to `indexRows`, or to a method of its index. */
  | { type: "search"; seq: number; name: string; args: JsonText }
  | { type: "timer"; seq: number; dueMs: number }
  | { type: "clearTimer"; seq: number }
  | { type: "mapRows"; seq: number }
  | { type: "readRows"; seq: number }
  /** A row of the `mapRows` call `seq` has finished. `index` counts from 0. */
  | { type: "rowValue"; seq: number; index: number; value: JsonText }
  | { type: "rowError"; seq: number; index: number; error: ErrorRecord }
  | { type: "log"; level: "log" | "info" | "debug" | "warn" | "error"; text: string }
  /** The script's last command. Its unsettled calls are forgotten, and later deliveries to them ignored. */
  | { type: "returned"; value: JsonText; unawaited?: number }
  /** `fatal`: the time or memory limit ended the sandbox, and its variables with it. */
  | { type: "threw"; error: ErrorRecord; fatal?: true };

export interface Sandbox {
  /**
   * Delivers in order, and resolves to every command that followed. Calls may overlap: they are served in order.
   * Rejects only with `SandboxLostError`.
   */
  deliver(deliveries: Delivery[]): Promise<Command[]>;
  dispose(): void;
}

/** The sandbox's process died, perhaps through another run's fault. Replay in a sandbox opened `apart`. */
export class SandboxLostError extends Error {
  override name = "SandboxLostError";
}
