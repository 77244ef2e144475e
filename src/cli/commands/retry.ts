import { readScript } from "../../library/command-files.ts";
import { confirmsScripts } from "../confirm-scripts.ts";
import { controlOptions, checkDriveFlags, checkOutIsUnread, type DriveFlags, followRun } from "../drive.ts";
import { type NewRunFlags, newRunOptions, type ParamFlags } from "../new-run.ts";
import { openTaskyard } from "../open.ts";

export async function action(
  id: string,
  flags: DriveFlags & NewRunFlags & ParamFlags & { script?: string; yes?: boolean; repeatTools?: boolean },
): Promise<number> {
  const script = flags.script === undefined ? undefined : await readScript(flags.script);
  await checkDriveFlags(flags, [flags.script]);
  await using yard = await openTaskyard(flags);
  await checkOutIsUnread(yard, flags, script);
  const run = await yard.retry(id, {
    script,
    params: flags.param,
    repeatTools: flags.repeatTools,
    confirmScripts: confirmsScripts(flags),
    ...(await newRunOptions(flags)),
    ...controlOptions(flags),
  });
  return await followRun(yard, run, flags);
}
