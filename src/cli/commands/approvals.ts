import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { print, printJson, say } from "../terminal.ts";
import { approvalText } from "../view/approval.ts";
import { asStarted } from "../command-name.ts";

export async function action(flags: ProjectFlags & { run?: string; json?: boolean }): Promise<number> {
  await using yard = await openTaskyard(flags);
  const runId = flags.run === undefined ? undefined : (await yard.run(flags.run)).id;
  const approvals = await yard.approvals({ runId });
  if (flags.json) {
    printJson(approvals);
  } else if (approvals.length === 0) {
    say("No tool call is waiting for approval.");
  } else {
    print(approvals.map(approvalText).join("\n\n"));
    say(
      asStarted('\nTo decide: "taskyard approve ID [--args JSON]" or "taskyard reject ID [--message TEXT]".'),
    );
  }
  return EXIT.ok;
}
