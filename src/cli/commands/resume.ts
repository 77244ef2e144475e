import { attendOptions, checkDriveFlags, type DriveFlags, seeThrough } from "../drive.ts";
import { openTaskyard } from "../open.ts";

export async function action(id: string, flags: DriveFlags): Promise<number> {
  await checkDriveFlags(flags);
  await using yard = await openTaskyard(flags);
  return await seeThrough(yard, await yard.resume(id, attendOptions(flags)), flags);
}
