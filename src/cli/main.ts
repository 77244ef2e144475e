import { flushCompileCache } from "node:module";
import { setFlagsFromString } from "node:v8";
import { DISK_FULL, isDiskFull } from "../shared/errors.ts";
import { execute } from "./execute.ts";
import { EXIT } from "./exit-code.ts";
import { say } from "./terminal.ts";

/** Resolves once what was written is out, and any error has been emitted. */
function flush(stream: NodeJS.WriteStream): Promise<void> {
  return new Promise((done) => stream.write("", () => setImmediate(done)));
}

/**
 * Changing a flag of V8's voids its cached code, so it waits until the command has started up. That is
 * measured in CPU time, since on a busy machine a start can take any time by the clock.
 */
const STARTED_CPU_MS = 2000;

const starting = setInterval(() => {
  const { user, system } = process.cpuUsage();
  if ((user + system) / 1000 < STARTED_CPU_MS) return;
  clearInterval(starting);
  flushCompileCache();
  // On a large machine V8 lets the heap grow to four times what is live before it collects.
  setFlagsFromString("--heap-growing-percent=70");
}, 250).unref();

// A reader that has had enough, such as `head`, is no error. A full disk is, but no reason to stop a run.
let isOutputCut = false;
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (isDiskFull(error)) isOutputCut ||= stream === process.stdout;
    else if (error.code !== "EPIPE") {
      // Thrown, it would pass for a tool's stray error, which a command outlives.
      if (stream === process.stdout) say(`error: The output could not be written: ${error.message}`);
      process.exit(EXIT.failed);
    }
  });
}

await execute();

// A config's tools may hold connections open, so the command ends itself once its output is out.
await flush(process.stdout);
if (isOutputCut && process.exitCode !== EXIT.usage) {
  say(`error: ${DISK_FULL}`);
  process.exitCode = EXIT.usage;
}
await flush(process.stderr);
process.exit();
