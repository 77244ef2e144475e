import { Taskyard } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, say } from "../terminal.ts";
import { table } from "../view/table.ts";
import { asStarted } from "../command-name.ts";

export async function action({ config, json }: { config?: string; json?: boolean }): Promise<number> {
  const diagnosis = await Taskyard.doctor({ config, onNotice: say });
  const rows = diagnosis.findings.map(({ status, subject, message }) => [
    status,
    subject,
    asStarted(message),
  ]);
  if (json) printJson(diagnosis);
  else print(table(rows, 3));
  return diagnosis.ok ? EXIT.ok : EXIT.failed;
}
