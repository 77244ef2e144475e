import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { UsageError } from "../errors.ts";
import { explainingDisk } from "../workspace/disk-errors.ts";
import { pack } from "../workspace/pack.ts";
import type { Packed } from "../store/runs/files/snapshots.ts";
import { readFolder } from "../workspace/read-folder.ts";
import { readFrontMatter } from "./front-matter.ts";
import type { PinnedSkill } from "../config/pinned-skill.ts";

const SKILL_FILE = "SKILL.md";

export interface LoadedSkill {
  folder: string;
  pinned: PinnedSkill;
  packed: Packed;
}

/** Also true for a wrong spelling, which is then reported rather than passed over. */
async function isSkill(folder: string): Promise<boolean> {
  return (await readdir(folder)).some((name) => /^skill\.md(?:\.txt)?$/i.test(name));
}

async function skillFoldersIn(folder: string): Promise<string[]> {
  if (await isSkill(folder)) return [folder];
  const found = [];
  for (const name of (await readdir(folder)).toSorted()) {
    const child = join(folder, name);
    if (!name.startsWith(".") && existsSync(`${child}/`) && (await isSkill(child))) found.push(child);
  }
  if (found.length > 0) return found;
  throw new UsageError(`There is no ${SKILL_FILE} in ${folder}, or in a folder directly inside it.`);
}

async function loadSkill(folder: string): Promise<LoadedSkill> {
  const file = join(folder, SKILL_FILE);
  const files = await readFolder(folder, `The skill ${folder}`);
  const main = files.find(({ path }) => path === `/${SKILL_FILE}`);
  if (!main) {
    throw new UsageError(
      `${file} is not there. Spell it exactly so, and check that it is neither in a .gitignore nor a link out of its folder.`,
    );
  }
  if (main.kind === "binary")
    throw new UsageError(`${file} has a zero byte in it. Save it as plain UTF-8 text.`);
  if (main.kind === "foreign" && main.text.includes("\uFFFD"))
    throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const packed = pack(files);
  return { folder, packed, pinned: { ...readFrontMatter(main.text, file), digest: packed.digest } };
}

/** Each of `folders` is a skill, or holds skills. `owner` says whose they are, in errors. */
export async function loadSkills(folders: string[], owner: string): Promise<LoadedSkill[]> {
  const skills = new Map<string, LoadedSkill>();
  for (const listed of folders) {
    for (const folder of await explainingDisk(
      `The skills of ${owner} can't be read`,
      skillFoldersIn(listed),
    )) {
      const skill = await loadSkill(folder);
      const { name, digest } = skill.pinned;
      const other = skills.get(name);
      if (other && other.pinned.digest !== digest)
        throw new UsageError(
          `Two skills of ${owner} are called "${name}": ${other.folder} and ${folder}. Rename one.`,
        );
      skills.set(name, skill);
    }
  }
  return [...skills.values()];
}
