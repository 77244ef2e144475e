import { UsageError } from "../errors.ts";

/** Turns what the file system refuses into a `UsageError`. */
export function explainingDisk<T>(failure: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UsageError(`${failure}: ${error.message}. Check the path and its permissions.`);
  });
}
