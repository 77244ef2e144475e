import { checkWriteSize } from "./size-limits.ts";

export interface Edit {
  path: string;
  from: string;
  to: string;
  everywhere: boolean;
}

export type Change = Edit | { path: string; content: string };

export interface Changed {
  content: string;
  /** What the tool answers. */
  result: string;
}

/** Lines are shown without their carriage returns, so an edit has to put them back. */
function withLineEndsOf(text: string, part: string): string {
  return text.includes("\r\n") && !/(?<!\r)\n/.test(text) ? part.replaceAll(/\r?\n/g, "\r\n") : part;
}

export function applyEdit(text: string, { path, from, to, everywhere }: Edit): Changed {
  if (from === "" && text !== "") throw new Error("old_string is empty. Give the text to replace.");
  const pieces = text === from ? ["", ""] : text.split(withLineEndsOf(text, from));
  const count = pieces.length - 1;
  if (count === 0) throw new Error(`old_string is not in ${path}. Read the file, and copy the text exactly.`);
  if (count > 1 && !everywhere) {
    throw new Error(
      `old_string is in ${path} ${count} times. Include more of the text around it, or set replace_all.`,
    );
  }
  checkWriteSize(text.length + count * (to.length - from.length));
  return {
    content: pieces.join(withLineEndsOf(text, to)).toWellFormed(),
    result: `Replaced ${count} occurrence${count === 1 ? "" : "s"} in ${path}.`,
  };
}
