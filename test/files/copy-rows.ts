// Copies rows from standard input, read with the JSON options in the argument, to standard output.
import { readRowsFile } from "../../src/files/read-rows.ts";
import { writeResults } from "../../src/files/write-results.ts";

const value = await Array.fromAsync(readRowsFile("-", JSON.parse(process.argv[2] ?? "{}")));
await writeResults("-", { kind: "value", value });
