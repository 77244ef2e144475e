/** On a terminal, each script that the main agent writes is held for approval, unless `--yes`. */
export function confirmsScripts({
  yes,
  detach,
  input,
}: {
  yes?: boolean;
  detach?: boolean;
  input?: string;
}): boolean {
  return !yes && !detach && input !== "-" && process.stdin.isTTY === true && process.stderr.isTTY === true;
}
