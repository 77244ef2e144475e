import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { say } from "../terminal.ts";
import { receiptText } from "../view/approval.ts";

export async function action(id: string, flags: ProjectFlags & { message?: string }): Promise<number> {
  await using yard = await openTaskyard(flags);
  say(receiptText("Rejected", id, await yard.reject(id, { message: flags.message })));
  return EXIT.ok;
}
