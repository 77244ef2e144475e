import { checkDriveFlags, exportResults } from "../drive.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";

export async function action(
  id: string,
  flags: ProjectFlags & { out?: string; failed?: boolean },
): Promise<number> {
  await checkDriveFlags(flags);
  await using yard = await openTaskyard(flags);
  await exportResults(await yard.run(id), flags.out ?? "-", flags.failed);
  return EXIT.ok;
}
