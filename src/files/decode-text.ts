import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { ContentError, quote } from "./file-errors.ts";

/** Decodes as the Encoding Standard does, where a byte-order mark wins, and refuses bad bytes. */
export async function* decodeText(
  bytes: AsyncIterable<Uint8Array>,
  encoding: string,
  advice: string,
): AsyncGenerator<string, void> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (chunk: Uint8Array, stream: boolean): string => {
    try {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? encoding, { fatal: true });
      return decoder.decode(chunk, { stream });
    } catch {
      const cause = decoder
        ? `it is not ${decoder.encoding} text`
        : `${quote(encoding)} is not a known encoding`;
      throw new ContentError(`${cause}. ${advice}`);
    }
  };
  for await (const chunk of bytes) yield decode(chunk, true);
  yield decode(new Uint8Array(), false);
}

/** Counts the line breaks between two offsets. */
export function countLines(text: string, start: number, end: number, newline = "\n"): number {
  let count = 0;
  for (let at = text.indexOf(newline, start); at !== -1 && at < end; at = text.indexOf(newline, at + 1)) {
    count++;
    if (at === end - 1) break;
  }
  return count;
}
