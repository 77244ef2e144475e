import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import ignore, { type Ignore } from "ignore";
import { foldersAbove, prefixOf } from "./paths.ts";

/** One ignore file, and the folder on disk that its patterns start from. */
interface Layer {
  prefix: string;
  patterns: Ignore;
}

/** The nearest file comes first, since it overrules the others. */
export type IgnoreRules = Layer[];

const newPatterns = (): Ignore => ignore({ ignorecase: false, allowRelativePaths: true });

export async function withIgnoreFile(
  rules: IgnoreRules,
  folder: string,
  name = ".gitignore",
): Promise<IgnoreRules> {
  if (!existsSync(join(folder, name))) return rules;
  const patterns = newPatterns().add(legacyHookDecode(await readFile(join(folder, name))));
  return [{ prefix: prefixOf(folder), patterns }, ...rules];
}

/** A folder's path ends with a slash. */
export function isIgnored(rules: IgnoreRules, path: string): boolean {
  for (const { prefix, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The rules inside a folder that is entered. A file that was overruled about it would otherwise hide all that it holds. */
export function entering(rules: IgnoreRules, folder: string): IgnoreRules {
  return rules.map((layer) => {
    const relative = `${folder.slice(layer.prefix.length)}/`;
    if (relative === "/" || !layer.patterns.ignores(relative)) return layer;
    const exceptions = foldersAbove(`/${relative}`).map((each) => `!${each.replaceAll(/[*?[\]]/g, "\\$&")}/`);
    return { ...layer, patterns: newPatterns().add(layer.patterns).add(exceptions) };
  });
}

/** What a folder inherits from the repository that it is in. */
export async function rulesAbove(root: string): Promise<IgnoreRules> {
  const above: string[] = [];
  let top = root;
  while (!existsSync(join(top, ".git"))) {
    if (top === dirname(top)) return [];
    above.unshift((top = dirname(top)));
  }
  let rules = await withIgnoreFile([], top, ".git/info/exclude");
  for (const folder of above) rules = await withIgnoreFile(rules, folder);
  return rules;
}
