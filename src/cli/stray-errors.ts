import { messageOf } from "../shared/errors.ts";
import { inert } from "./terminal.ts";

/**
 * A config's tools run in this process. One that leaves a rejection or an exception behind must not end the other
 * tasks. Only the message and the stack are reported: an error's other properties can hold a request, with its key.
 */
export function surviveStrayErrors(report: (message: string, stack?: string) => void): void {
  const onStray = (error: unknown): void =>
    report(
      inert(`Going on after an error that nothing caught, perhaps from a tool: ${messageOf(error)}`),
      error instanceof Error ? error.stack : undefined,
    );
  process.on("uncaughtException", onStray).on("unhandledRejection", onStray);
}
