import { type Labels, type ReadOptions, readRowsFile, type RunOptions, UsageError } from "../index.ts";
import { parseJsonArgument } from "./json-argument.ts";

export interface NewRunFlags extends Pick<
  RunOptions,
  "id" | "name" | "limit" | "random" | "seed" | "columns" | "workspace"
> {
  context?: string;
}

export interface ParamFlags {
  param?: RunOptions["params"];
}

export interface InputFlags extends ReadOptions, Pick<RunOptions, "reuse" | "simulate"> {
  input?: string;
  label?: Labels;
}

export async function newRunOptions(flags: NewRunFlags): Promise<Pick<RunOptions, keyof NewRunFlags>> {
  const { id, name, limit, random, seed, columns, workspace } = flags;
  const context =
    flags.context === undefined ? undefined : await parseJsonArgument(flags.context, "--context");
  return { id, name, limit, random, seed, columns, workspace, context };
}

export function inputOptions(
  flags: InputFlags & NewRunFlags,
): Pick<RunOptions, "rows" | "labels" | "reuse" | "simulate"> {
  const { input, reuse, simulate, format, encoding, delimiter, headerRow, footerRows, sheet } = flags;
  if (input === undefined && (flags.limit ?? flags.columns) !== undefined) {
    throw new UsageError("--limit and --columns choose from the rows of --input. Add --input FILE.");
  }
  const rows =
    input === undefined
      ? undefined
      : readRowsFile(input, { format, encoding, delimiter, headerRow, footerRows, sheet });
  return { rows, labels: flags.label, reuse, simulate };
}
