import type IsolatedVm from "isolated-vm";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../shared/errors.ts";
import { LIMITS } from "../../shared/limits.ts";
import { schemaMistake } from "../../shared/schema/mistakes.ts";
import { checkSchema } from "../../shared/schema/validator.ts";
import type { Activity } from "./activity.ts";
import { compileScript, ScriptError, type CompiledScript } from "./compile.ts";
import { broken, MIB, outOfMemory } from "./fatal.ts";
import type * as guest from "./guest/main.ts";
import { loadGuest } from "./load-guest.ts";
import type { Command, Delivery, SandboxSettings } from "./protocol.ts";

const LEAST_MEMORY_MIB = 8;
const COPY = { arguments: { copy: true } } as const;
const COPY_RESULT = { result: { copy: true } } as const;

const compiledScripts = new LRUCache<string, CompiledScript>({
  max: 100,
  maxSize: 8 * LIMITS.scriptChars,
  sizeCalculation: ({ code }) => code.length,
  memoMethod: compileScript,
});

function schemaProblem(text: string, isFormat1: boolean): string | undefined {
  return (isFormat1 ? undefined : schemaMistake(text)) ?? checkSchema(text);
}

function parseUrl(text: string): object | undefined {
  const url = URL.parse(text);
  return url ? { href: url.href, protocol: url.protocol, hostname: url.hostname } : undefined;
}

/** One sandbox, as the child process holds it. */
export class ScriptIsolate {
  readonly #ivm: typeof IsolatedVm;
  readonly #settings: SandboxSettings;
  readonly #activity: Activity;
  readonly #isolate: IsolatedVm.Isolate;
  readonly #context: IsolatedVm.Context;
  readonly #guest: Record<Exclude<keyof typeof guest, "setUp">, IsolatedVm.Reference>;
  #scripts = 0;
  #hasEnded = false;

  constructor(ivm: typeof IsolatedVm, settings: SandboxSettings, activity: Activity) {
    this.#ivm = ivm;
    this.#settings = settings;
    this.#activity = activity;
    this.#isolate = new ivm.Isolate({
      memoryLimit: Math.max(LEAST_MEMORY_MIB, Math.ceil(settings.memoryLimitBytes / MIB)),
      // The script may yet await it.
      onUnhandledRejection() {},
    });
    this.#context = this.#isolate.createContextSync();
    const exported = loadGuest(this.#isolate, this.#context);
    const get = (name: keyof typeof guest) => exported.getSync(name, { reference: true });
    const { bundle: _, ...forGuest } = settings;
    get("setUp").applySync(undefined, [forGuest, new ivm.Callback(schemaProblem)], COPY);
    this.#guest = {
      setCapabilities: get("setCapabilities"),
      loadZod: get("loadZod"),
      start: get("start"),
      resolve: get("resolve"),
      reject: get("reject"),
      rows: get("rows"),
      collect: get("collect"),
    };
  }

  /** Writes the commands that follow to the activity's output. */
  deliver(delivery: Delivery): void {
    if (this.#hasEnded) return;
    try {
      this.#enter(delivery);
      let piece: string;
      do {
        piece = String(this.#call(this.#guest.collect, undefined, COPY_RESULT));
        this.#activity.write(piece);
      } while (piece.endsWith(" "));
    } catch (error) {
      // Only running out of memory disposes of an isolate from within.
      this.#report(this.#isolate.isDisposed ? outOfMemory(this.#settings) : broken(messageOf(error)));
      this.dispose();
    }
  }

  dispose(): void {
    this.#hasEnded = true;
    if (!this.#isolate.isDisposed) this.#isolate.dispose();
  }

  #enter(delivery: Delivery): unknown {
    const { timeMs } = delivery;
    switch (delivery.type) {
      case "reach":
        return this.#call(this.#guest.setCapabilities, [delivery.reach], COPY);
      case "resolve":
        return this.#call(this.#guest.resolve, [timeMs, delivery.seq, delivery.value, delivery.isReused]);
      case "reject":
        return this.#call(this.#guest.reject, [timeMs, delivery.seq, delivery.error], COPY);
      case "rows":
        return this.#call(
          this.#guest.rows,
          [timeMs, delivery.seq, delivery.start, delivery.rows, delivery.last],
          COPY,
        );
      default:
        return this.#start(delivery);
    }
  }

  #start({ timeMs, code, seed, firstSeq, format = 1 }: Extract<Delivery, { type: "script" }>): void {
    let compiled: CompiledScript;
    let script: IsolatedVm.Script;
    try {
      compiled = compiledScripts.memo(code);
      script = this.#isolate.compileScriptSync(compiled.code, {
        filename: `script-${this.#scripts}`,
        lineOffset: -1,
      });
    } catch (error) {
      if (this.#isolate.isDisposed) throw error;
      const detail =
        error instanceof ScriptError
          ? { message: error.problem, line: error.line, column: error.column }
          : { message: messageOf(error) };
      this.#report({ type: "threw", error: { name: "SyntaxError", ...detail } });
      return;
    }
    if (this.#scripts++ === 0 && this.#settings.bundle?.zod) this.#loadZod(this.#settings.bundle.zod);
    const run = script.runSync(this.#context, { reference: true, release: true });
    this.#call(
      this.#guest.start,
      [timeMs, run.derefInto({ release: true }), compiled.facts, seed, firstSeq, format],
      COPY,
    );
  }

  #loadZod(code: string): void {
    const library = this.#context.evalSync(code, { filename: "zod", reference: true });
    const callbacks = [parseUrl, (text: string) => atob(text)].map((fn) => new this.#ivm.Callback(fn));
    this.#call(this.#guest.loadZod, [library.derefInto({ release: true }), ...callbacks]);
  }

  #call(
    guestFunction: IsolatedVm.Reference,
    args?: unknown[],
    options?: IsolatedVm.ReferenceApplyOptions,
  ): unknown {
    this.#activity.beginStretch();
    try {
      return guestFunction.applySync(undefined, args, options);
    } finally {
      this.#activity.endStretch();
    }
  }

  #report(command: Command): void {
    this.#activity.write(`${JSON.stringify(command)}\n`);
  }
}
