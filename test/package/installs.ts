import { execFile, execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdir, rm, symlink } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

export const ROOT = join(import.meta.dirname, "..", "..");

// What npm passes to a script would make the inner npm act on this checkout.
const outside = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(?!config_(registry|cache|userconfig)$)|TASKYARD_|OPENAI_|NODE_(PATH|ENV|OPTIONS)$)/.test(name),
  ),
);
const folders = process.env.PATH!.split(delimiter).filter((folder) => !folder.includes("node_modules/.bin"));

export const NODES = {
  20: folders
    .map((folder) => join(folder, "node"))
    .find((node) => existsSync(node) && execFileSync(node, ["-v"], { encoding: "utf8" }).startsWith("v20.")),
  24: process.execPath,
};

/** A user's shell in `cwd`, whose Node is `node`. `sh` rejects, with all output, unless the command succeeds. */
export function shellIn(cwd: string, node = process.execPath) {
  const env = {
    ...outside,
    PATH: [dirname(node), ...folders].join(delimiter),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_fund: "false",
    npm_config_update_notifier: "false",
    // npx must run what is installed, and never fetch a package of that name.
    npm_config_yes: "false",
  };
  const sh = (command: string) =>
    promisify(execFile)("sh", ["-c", command], { cwd, env, maxBuffer: Infinity }).catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    });
  return { cwd, env, sh };
}

/** Makes a git repository and a tarball of the working tree, and leaves the checkout as it is. */
export async function publishTo(folder: string) {
  const source = join(folder, "source");
  const { stdout } = await shellIn(ROOT).sh("git ls-files -z --cached --others --exclude-standard");
  const files = stdout.split("\0").filter((file) => file && existsSync(join(ROOT, file)));
  await mkdir(source);
  for (const file of files) await cp(join(ROOT, file), join(source, file), { verbatimSymlinks: true });

  const { sh } = shellIn(source);
  await sh("git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm Test");
  await symlink(join(ROOT, "node_modules"), join(source, "node_modules"));
  const [packed] = JSON.parse((await sh("npm pack --json --silent")).stdout);
  await rm(join(source, "node_modules"));
  return {
    specs: { tarball: join(source, packed.filename), git: `git+file://${source}` },
    files: packed.files.map(({ path }) => path) as string[],
  };
}
