import { type Run, type Taskyard, UsageError } from "../../index.ts";
import { confirmsScripts } from "../confirm-scripts.ts";
import { controlOptions, checkDriveFlags, checkOutIsUnread, type DriveFlags, followRun } from "../drive.ts";
import { type InputFlags, inputOptions, type NewRunFlags, newRunOptions } from "../new-run.ts";
import { openTaskyard } from "../open.ts";
import { say } from "../terminal.ts";
import { commandLine } from "../command-name.ts";

interface AskFlags extends DriveFlags, NewRunFlags, InputFlags {
  thread?: string;
  sample?: number;
  draft?: boolean;
  yes?: boolean;
}

export async function action(request: string, flags: AskFlags): Promise<number> {
  const { thread, sample, draft } = flags;
  if (draft && flags.out !== undefined)
    throw new UsageError(
      '--draft prints the script and has no results for --out. To save it, add "> script.js".',
    );
  if (sample && flags.input === undefined)
    throw new UsageError("--sample shows rows of --input. Add --input FILE.");
  await checkDriveFlags(flags, [flags.input]);
  await using yard = await openTaskyard(flags);
  await checkOutIsUnread(yard, flags);
  const run = await yard.start({
    request,
    thread,
    sample,
    draft,
    confirmScripts: confirmsScripts(flags),
    ...inputOptions(flags),
    ...(await newRunOptions(flags)),
    ...controlOptions(flags),
  });
  const code = await followRun(yard, run, flags);
  if (!flags.detach) await mentionBackground(yard, run);
  return code;
}

async function mentionBackground(yard: Taskyard, run: Run): Promise<void> {
  const served = (await yard.fleet()).some(({ kind }) => kind === "server");
  for (const { id, status } of await run.backgroundTasks()) {
    if (status !== "queued" && status !== "running" && status !== "paused") continue;
    const how =
      served && status !== "paused"
        ? `The server goes on with it. To follow it: ${commandLine(`show ${id}`)}`
        : `To see it through: ${commandLine(`resume ${id}`)}`;
    say(`Background task ${id} is ${status}. ${how}`);
  }
}
