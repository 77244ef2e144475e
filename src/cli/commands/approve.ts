import { EXIT } from "../exit-code.ts";
import { parseJsonArgument } from "../json-argument.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { say } from "../terminal.ts";
import { receiptText } from "../view/approval.ts";

export async function action(id: string, flags: ProjectFlags & { args?: string }): Promise<number> {
  const args = flags.args === undefined ? undefined : await parseJsonArgument(flags.args, "--args");
  await using yard = await openTaskyard(flags);
  say(receiptText("Approved", id, await yard.approve(id, { args })));
  return EXIT.ok;
}
