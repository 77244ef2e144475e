import { CommanderError } from "commander";
import { DISK_FULL, isDiskFull, UsageError } from "../shared/errors.ts";
import { asStarted } from "./command-name.ts";
import { EXIT } from "./exit-code.ts";
import { buildProgram } from "./program.ts";
import { say } from "./terminal.ts";

function exitCodeOfError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (error instanceof UsageError) {
    say(`error: ${asStarted(error.message)}`);
    return EXIT.usage;
  }
  if (isDiskFull(error)) {
    say(`error: ${DISK_FULL}`);
    return EXIT.usage;
  }
  say(
    `Taskyard failed unexpectedly. Nothing that was stored is lost.\n${error instanceof Error ? error.stack : String(error)}`,
  );
  return EXIT.failed;
}

/** Carries out the command in `process.argv`, and sets `process.exitCode`. */
export async function execute(): Promise<void> {
  try {
    await buildProgram().parseAsync();
  } catch (error) {
    process.exitCode = exitCodeOfError(error);
  }
}
