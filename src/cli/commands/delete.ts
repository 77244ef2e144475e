import { UsageError } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { say } from "../terminal.ts";
import { plural } from "../../display/figures.ts";

export async function action(
  id: string | undefined,
  flags: ProjectFlags & { olderThan?: string },
): Promise<number> {
  if ((id === undefined) === (flags.olderThan === undefined)) {
    throw new UsageError("Give either a run's id or --older-than AGE.");
  }
  await using yard = await openTaskyard(flags);
  if (id === undefined) {
    say(`Deleted ${plural((await yard.deleteOlderThan(flags.olderThan!)).length, "run")}.`);
  } else {
    await (await yard.run(id)).delete();
    say(`Deleted run ${id}.`);
  }
  return EXIT.ok;
}
