import { readScript } from "../../library/command-files.ts";
import { controlOptions, checkDriveFlags, checkOutIsUnread, type DriveFlags, followRun } from "../drive.ts";
import {
  type InputFlags,
  inputOptions,
  type NewRunFlags,
  newRunOptions,
  type ParamFlags,
} from "../new-run.ts";
import { openTaskyard } from "../open.ts";

export async function action(
  file: string,
  flags: DriveFlags & NewRunFlags & InputFlags & ParamFlags,
): Promise<number> {
  const script = await readScript(file);
  await checkDriveFlags(flags, [file, flags.input]);
  await using yard = await openTaskyard(flags);
  await checkOutIsUnread(yard, flags, script);
  const run = await yard.start({
    script,
    params: flags.param,
    ...inputOptions(flags),
    ...(await newRunOptions(flags)),
    ...controlOptions(flags),
  });
  return await followRun(yard, run, flags);
}
