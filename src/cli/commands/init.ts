import { constants, existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { basename } from "node:path";
import { UsageError } from "../../index.ts";
import { findConfigFile } from "../../library/command-files.ts";
import { STARTER_FILES } from "../../library/starter.ts";
import { EXIT } from "../exit-code.ts";
import { print } from "../terminal.ts";
import { commandLine } from "../command-name.ts";

export async function action(): Promise<number> {
  const sources = Object.values(STARTER_FILES);
  const names = sources.map((source) => basename(source));
  const existing = findConfigFile(".") ?? names.find((name) => existsSync(name));
  if (existing)
    throw new UsageError(
      `${existing} is here already, and init overwrites nothing. Move it, or use another folder.`,
    );

  await Promise.all(
    sources.map((source) => copyFile(source, basename(source), constants.COPYFILE_EXCL)),
  ).catch((error: Error) => {
    throw new UsageError(`Can't write to this folder: ${error.message}`);
  });
  const run = commandLine(
    `run ${basename(STARTER_FILES.script)} --input ${basename(STARTER_FILES.tickets)} --out results.jsonl`,
  );
  print(`Wrote ${names.join(", ")}. Try it against the simulator, with no key:\n\n  ${run} --simulate\n`);
  print("For real answers, put OPENAI_API_KEY in .env and leave out --simulate.");
  return EXIT.ok;
}
