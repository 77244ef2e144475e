// Plain JavaScript, because the launcher needs it before a Node that runs TypeScript is at hand.
import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { promisify } from "node:util";

export function findOnPath(program) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, program)).find(isExecutable);
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export async function runProgram(program, args, options) {
  await promisify(execFile)(program, args, { maxBuffer: Infinity, ...options });
}

export function condaForge(spec) {
  return {
    name: "conda-forge",
    needs: "micromamba",
    async install(folder) {
      // A private package cache keeps two first starts from unpacking over each other.
      const downloads = join(folder, "downloads");
      const target = ["--root-prefix", downloads, "--prefix", join(folder, "conda")];
      const channel = ["--override-channels", "--channel", "conda-forge"];
      await runProgram("micromamba", ["create", "--yes", "--quiet", ...target, ...channel, spec], {
        env: { ...process.env, CONDA_PKGS_DIRS: downloads },
      });
      await rm(downloads, { recursive: true, force: true });
      await symlink(join("conda", "bin"), join(folder, "bin"));
    },
  };
}

export async function fetchOnce({ key, title, sources, finish, notify }) {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const entry = join(cache, "taskyard", `${key}-${process.platform}-${process.arch}`);
  if (existsSync(entry)) return entry;

  const failures = [];
  for (const source of sources) {
    if (!findOnPath(source.needs)) {
      failures.push(`${source.name}: ${source.needs} is not on PATH`);
      continue;
    }
    notify(`Fetching ${title} from ${source.name} into ${dirname(entry)}. This happens once.`);
    try {
      await publish(entry, async (folder) => {
        await source.install(folder);
        await finish(folder);
      });
      return entry;
    } catch (error) {
      failures.push(`${source.name}: ${(error.stderr || error.message).trim().slice(0, 600)}`);
    }
  }
  throw new Error(failures.join("\n"));
}

// Each process fills a folder of its own and the first to link it wins, so there is no lock to go
// stale, and an interrupted download is never taken for a finished one.
async function publish(entry, fill) {
  await mkdir(dirname(entry), { recursive: true });
  const folder = await mkdtemp(`${entry}.`);
  try {
    await fill(folder);
    await symlink(basename(folder), entry);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    if (!existsSync(entry)) throw error;
  }
}
