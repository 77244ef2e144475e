import { StringDecoder } from "node:string_decoder";

/** Splits at "\n" alone. readline also splits at U+2028, which JSON leaves unescaped. */
export function lineSplitter(onLine: (line: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let rest = "";
  return (chunk) => {
    const lines = decoder.write(chunk).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const line of lines) onLine(line);
  };
}
