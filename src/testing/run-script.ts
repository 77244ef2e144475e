import { checkLoadedScript } from "../bundler/check-script.ts";
import { loadScript, runnableCode } from "../bundler/load-script.ts";
import { errorText } from "../display/outcome-text.ts";
import { SandboxPool } from "../orchestrator/sandbox/pool.ts";
import { checked } from "../shared/config/check.ts";
import { maxPtcCallsOf } from "../shared/config/interpreter.ts";
import type { ErrorRecord } from "../shared/errors.ts";
import { unawaitedText } from "../shared/unawaited.ts";
import { type TestOptions, testOptionsSchema } from "./options.ts";
import { TestHost, type TestRun } from "./test-host.ts";
import { readTestInput } from "./test-input.ts";

/** The script threw, passed a limit, or didn't await its calls. */
export class ScriptFailedError extends Error {
  override name = "ScriptFailedError";
  readonly error: ErrorRecord;
  /** What it had done by then. */
  readonly run: TestRun;

  constructor(scriptName: string, error: ErrorRecord, run: TestRun) {
    super(errorText(error, scriptName));
    this.error = error;
    this.run = run;
  }
}

/** Its idle process doesn't keep a test's own alive. */
const pool = new SandboxPool();

/** Runs a script to its end. The project, whose files it may import, is the current folder. */
export async function runScript(options: TestOptions): Promise<TestRun> {
  const { interpreter, params = {}, roles, tools = {} } = checked(testOptionsSchema, options, "The options");
  pool.warm();
  const script = await loadScript(options.script, { directory: ".", source: "taskyard.config.ts" });
  checkLoadedScript(script, roles ?? null);
  const input = options.rows && (await readTestInput(options.rows));
  const sandbox = pool.open({
    memoryLimitBytes: interpreter.memoryLimitBytes,
    executionTimeoutMs: interpreter.executionTimeoutMs,
    maxToolCalls: maxPtcCallsOf(interpreter, input?.spec.rows),
    roles: roles ?? [],
    anyRole: roles === undefined,
    tools: Object.keys(tools),
    columns: input?.spec.columns ?? null,
    params,
    bundle: script.bundle,
  });
  try {
    const host = new TestHost(sandbox, options, input, interpreter.memoryLimitBytes);
    const end = await host.drive(runnableCode(script));
    if (end.type === "threw") throw new ScriptFailedError(script.name, end.error, host.run);
    if (end.unawaited)
      throw new ScriptFailedError(
        script.name,
        { name: "Error", message: unawaitedText(end.unawaited) },
        host.run,
      );
    return host.run;
  } finally {
    sandbox.dispose();
  }
}
