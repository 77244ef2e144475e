import { flushCompileCache } from "node:module";
import { setFlagsFromString } from "node:v8";
import { CommanderError } from "commander";
import { EXIT } from "./exit-code.ts";
import { buildProgram } from "./program.ts";
import { say } from "./terminal.ts";
import { asStarted } from "./command-name.ts";

async function exitCodeOfError(error: unknown): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  const { UsageError } = await import("../index.ts");
  if (error instanceof UsageError) {
    say(`error: ${asStarted(error.message)}`);
    return EXIT.usage;
  }
  say(
    `Taskyard failed unexpectedly. Nothing that was stored is lost.\n${error instanceof Error ? error.stack : String(error)}`,
  );
  return EXIT.failed;
}

/** Changing a flag of V8's voids its cached code, so it waits until the command has started up. */
const SETTLED_MS = 1500;

setTimeout(() => {
  flushCompileCache();
  // On a large machine V8 lets the heap grow to four times what is live before it collects.
  setFlagsFromString("--heap-growing-percent=70");
}, SETTLED_MS).unref();

// A reader that has had enough, such as `head`, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

try {
  await buildProgram().parseAsync();
} catch (error) {
  process.exitCode = await exitCodeOfError(error);
}

// A config's tools may hold connections open, so the command ends itself once its output is out.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
);
process.exit();
