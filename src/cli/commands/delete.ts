import { UsageError } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { say } from "../terminal.ts";
import { plural } from "../../display/figures.ts";

export async function action(
  id: string | undefined,
  flags: ProjectFlags & { olderThan?: string; thread?: string },
): Promise<number> {
  if ([id, flags.olderThan, flags.thread].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError("Give either a run's id, --older-than AGE or --thread NAME.");
  }
  await using yard = await openTaskyard(flags);
  if (flags.thread !== undefined) {
    await yard.deleteThread(flags.thread);
    say(`Deleted thread ${flags.thread}.`);
  } else if (id === undefined) {
    say(`Deleted ${plural((await yard.deleteOlderThan(flags.olderThan!)).length, "run")}.`);
  } else {
    await (await yard.run(id)).delete();
    say(`Deleted run ${id}.`);
  }
  return EXIT.ok;
}
