// Usage: node scripts/with-node.js TOOL_OR_FILE [ARGUMENTS]
// Runs a development tool, or a file of this repository, under a Node that Taskyard supports.
import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { runMain } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { ensureSupportedNode } from "../bin/supported-node.js";

await ensureSupportedNode();
process.env.PATH = `${dirname(process.execPath)}${delimiter}${process.env.PATH}`;

const root = dirname(import.meta.dirname);
if (!existsSync(join(root, "node_modules", "isolated-vm"))) {
  console.error("Adding to node_modules the optional packages that npm left out under an older Node.");
  const flags = ["--no-save", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"];
  execFileSync("npm", ["install", ...flags], { cwd: root, stdio: ["ignore", "ignore", "inherit"] });
}

const [, , target] = process.argv;
const tool = join(root, "node_modules", ".bin", target);
process.argv.splice(1, 2, realpathSync(existsSync(tool) ? tool : target));
runMain();
