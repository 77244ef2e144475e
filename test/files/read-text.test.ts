import { expect, test } from "vitest";
import { readTextFile } from "../../src/files/read-text.ts";
import { LIMITS } from "../../src/shared/limits.ts";
import { scratchFolder } from "../support/folder.ts";
import { newPath, refusal, save } from "./scratch.ts";

test.each(["utf8", "utf16le"] as const)("a %s script loses only its byte-order mark", async (encoding) => {
  expect(await readTextFile(save("a.js", Buffer.from('\uFEFF"é"\r\n', encoding)), "script")).toBe('"é"\r\n');
});

test.each([
  ["missing", () => newPath("a.js"), /Cannot read script .*a\.js: there is no such file/],
  ["a folder", scratchFolder, /is a folder/],
  ["too large", () => save("a.js", "x".repeat(LIMITS.scriptChars + 1)), /longer than the limit/],
  ["not UTF-8", () => save("a.js", Buffer.from('1\n"é"', "latin1")), /line 2: .*Save it as UTF-8/],
])("a script that is %s is refused", async (_, makePath, message) => {
  expect(await refusal(readTextFile(makePath(), "script"))).toMatch(message);
});
