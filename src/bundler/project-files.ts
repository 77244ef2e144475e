// Which files a script may import. A bundle is stored in Redis, and its text can reach any model.
import { realpath, stat } from "node:fs/promises";
import { basename, dirname, extname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { keepDigits } from "../files/json-object.ts";
import { readTextFile } from "../files/read-text.ts";
import type { Config } from "../shared/config/resolve.ts";
import { UsageError } from "../shared/errors.ts";
import { LIMITS } from "../shared/limits.ts";
import type { Script } from "../shared/store/runs/run-spec.ts";
import { isLeftOut } from "../shared/workspace/paths.ts";

export type ProjectPlace = Pick<Config, "directory" | "source">;

export interface ImportedFile {
  /** On disk, with no link in it. */
  path: string;
  /** For messages, from the same folder as the script's name. */
  name: string;
  text: string;
  loader: "js" | "ts" | "json" | "text";
}

const TEXT_TYPES = "txt md prompt csv tsv jsonl html xml yaml yml sql".split(" ").map((type) => `.${type}`);
const LOADERS: Record<string, ImportedFile["loader"]> = {
  ".js": "js",
  ".mjs": "js",
  ".ts": "ts",
  ".mts": "ts",
  ".json": "json",
  ...Object.fromEntries(TEXT_TYPES.map((type) => [type, "text" as const])),
};
const SECRET_NAME = /^\.|^taskyard\.config\.|^(secret|credential)s?\./i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----(\s|\\n)+[\w+/]{40}/;
const SECRET = "it may hold secrets, and what a script imports is stored with the run";

export const TOO_LONG = `the script and its imports are longer than the limit of ${LIMITS.scriptChars.toLocaleString("en-US")} characters. Give data as the run's input`;

/** The files of one script. Each refusal is a `UsageError` with the reason alone. */
export class ProjectFiles {
  readonly entry: Pick<ImportedFile, "path" | "name">;
  readonly #root: string;
  readonly #config: string | undefined;
  readonly #read = new Map<string, Promise<ImportedFile>>();
  #chars: number;

  /** The project is the config's folder. For a script that lies elsewhere, it is the script's own. */
  static async of(script: Script, file: string, { directory, source }: ProjectPlace): Promise<ProjectFiles> {
    const [path = resolve(file), project = resolve(directory), config] = await Promise.all(
      [file, directory, resolve(directory, basename(source))].map(realFile),
    );
    return new ProjectFiles(script, path, isInside(project, path) ? project : dirname(path), config);
  }

  private constructor({ code, name }: Script, path: string, root: string, config: string | undefined) {
    this.entry = { path, name };
    this.#root = root;
    this.#config = config;
    this.#chars = code.length;
  }

  async read(specifier: string, importer: string): Promise<ImportedFile> {
    const written = resolve(dirname(importer), specifier);
    // Before the disk is asked, so that a message never tells what exists outside.
    this.#check(written);
    const path = await find(written);
    this.#check(path);
    if (path === this.entry.path) throw new UsageError("it is the script itself, which exports nothing");
    if (!this.#read.has(path)) this.#read.set(path, this.#load(path));
    return this.#read.get(path)!;
  }

  #check(path: string): void {
    if (!isInside(this.#root, path)) throw new UsageError("it is outside the project's folder");
    const names = relative(this.#root, path).split(sep);
    if (relative(dirname(this.entry.path), path).split(sep).includes("node_modules"))
      throw new UsageError("it is part of a package, and the only one that a script can import is zod");
    if (names.some(isLeftOut) || SECRET_NAME.test(names.at(-1)!) || path === this.#config)
      throw new UsageError(SECRET);
  }

  async #load(path: string): Promise<ImportedFile> {
    const loader = LOADERS[extname(path).toLowerCase()];
    if (!loader) throw new UsageError(`its name must end in one of ${Object.keys(LOADERS).join(" ")}`);
    const name = join(dirname(this.entry.name), relative(dirname(this.entry.path), path));
    // A prompt is the same, and so are its tasks' fingerprints, however git checked it out.
    const text = (await readTextFile(path, "the file")).replaceAll(/\r\n?/g, "\n");
    if (PRIVATE_KEY.test(text)) throw new UsageError(SECRET);
    if ((this.#chars += text.length) > LIMITS.scriptChars) throw new UsageError(TOO_LONG);
    return { path, name, text: loader === "json" ? withAllDigits(text) : text, loader };
  }
}

/** A long id becomes text, as it does in the input's rows. esbuild says where any mistake is. */
function withAllDigits(json: string): string {
  try {
    return JSON.stringify(JSON.parse(json, keepDigits));
  } catch {
    return json;
  }
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function realFile(path: string): Promise<string | undefined> {
  return realpath(path).catch(() => undefined);
}

/** As in TypeScript, "./schema" and "./schema.js" both find schema.ts. */
async function find(written: string): Promise<string> {
  const endings = [".ts", ".js", `${sep}index.ts`, `${sep}index.js`];
  for (const each of [
    written,
    written.replace(/\.(m?)js$/, ".$1ts"),
    ...endings.map((end) => written + end),
  ]) {
    const path = await realFile(each);
    if (path !== undefined && (await stat(path)).isFile()) return path;
  }
  throw new UsageError("there is no such file");
}
