import type { SourceMapPayload } from "node:module";
import {
  build,
  type BuildFailure,
  type Message,
  type OnResolveArgs,
  type PartialMessage,
  type Plugin,
} from "esbuild";
import { writtenColumn } from "../orchestrator/sandbox/guest/written-column.ts";
import { ScriptError } from "../orchestrator/sandbox/parse.ts";
import type { Bundle } from "../orchestrator/sandbox/protocol.ts";
import { messageOf, UsageError } from "../shared/errors.ts";
import { LIMITS } from "../shared/limits.ts";
import type { Script } from "../shared/store/runs/run-spec.ts";
import { dynamicImportErrors } from "./dynamic-imports.ts";
import { BANNER, type Entry, entryOf, FOOTER } from "./entry.ts";
import { type ImportedFile, ProjectFiles, type ProjectPlace, TOO_LONG } from "./project-files.ts";
import { inFile } from "./refusal.ts";
import { zodLibrary } from "./zod-library.ts";

const ZOD = /^zod(\/v4)?$/;
const RELATIVE = /^\.\.?(\/|$)/;

/** What esbuild has asked for. It reads no file itself, and no package.json or tsconfig.json. */
interface Modules {
  /** By name. */
  files: Map<string, ImportedFile>;
  hasZod: boolean;
}

/** Makes one script of a script and its imports. Without a `file`, it can import only Zod. */
export async function bundleScript(
  script: Script,
  file: string | undefined,
  project: ProjectPlace,
): Promise<{ bundle: Bundle; imported: ImportedFile[] }> {
  const entry = checkedEntry(script);
  const modules: Modules = { files: new Map(), hasZod: false };
  const files = file === undefined ? undefined : await ProjectFiles.of(script, file, project);
  const { outputFiles } = await build({
    entryPoints: ["script"],
    plugins: [modulesPlugin(script, entry, files, modules)],
    bundle: true,
    format: "esm",
    platform: "neutral",
    charset: "utf8",
    keepNames: true,
    legalComments: "none",
    banner: { js: BANNER },
    footer: { js: FOOTER },
    sourcemap: "external",
    sourcesContent: false,
    outfile: "bundle.js",
    write: false,
    logLevel: "silent",
    // esbuild only warns of a name that is imported from a file with no exports, such as one that was never saved.
    logOverride: { "import-is-undefined": "error" },
  }).catch((error: unknown) => {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    throw first ? refusal(first, script, entry) : error;
  });

  const output = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))!.text;
  const code = output(".js");
  if (code.length > LIMITS.scriptChars) throw inFile(new UsageError(`${TOO_LONG}.`), script.name);
  const map = JSON.parse(output(".map")) as SourceMapPayload;
  const bundle = {
    code,
    sourceMap: { ...map, sources: map.sources.map(fileOf) },
    insertions: entry.insertions,
    zod: modules.hasZod ? await zodLibrary() : undefined,
  };
  return { bundle, imported: [...modules.files.values()] };
}

function checkedEntry({ code, name }: Script): Entry {
  try {
    return entryOf(code);
  } catch (error) {
    throw error instanceof ScriptError ? inFile(error, name) : error;
  }
}

function modulesPlugin(
  script: Script,
  entry: Entry,
  files: ProjectFiles | undefined,
  modules: Modules,
): Plugin {
  // TypeScript drops an import whose names are used only as types.
  const main = { text: entry.code, loader: /\.m?ts$/.test(script.name) ? "ts" : "js" } as const;

  async function read({ path, namespace, importer }: OnResolveArgs): Promise<ImportedFile> {
    if (!RELATIVE.test(path))
      throw new UsageError(
        'a script can import only zod, and its own files by a path that starts with "./" or "../"',
      );
    if (!files) throw new UsageError("only a script that is run from a file can import files");
    return files.read(path, (namespace === "script" ? files.entry : modules.files.get(importer)!).path);
  }

  return {
    name: "taskyard",
    setup(bundler) {
      bundler.onResolve({ filter: /^/ }, async (args) => {
        if (args.kind === "entry-point") return { namespace: "script", path: "main" };
        try {
          if (ZOD.test(args.path)) return { namespace: "library", path: "zod" };
          const file = await read(args);
          modules.files.set(file.name, file);
          return { namespace: "import", path: file.name };
        } catch (error) {
          const reason = messageOf(error).replace(/\.?$/, ".");
          return { errors: [{ text: `can't import ${JSON.stringify(args.path)}: ${reason}` }] };
        }
      });
      bundler.onLoad({ filter: /^/ }, async ({ namespace, path }) => {
        if (namespace === "library") {
          modules.hasZod = true;
          return { contents: "module.exports = $$zod" };
        }
        const { text, loader } = namespace === "script" ? main : modules.files.get(path)!;
        const isCode = loader === "js" || loader === "ts";
        const errors = isCode
          ? await dynamicImportErrors(text, loader, `${namespace}:${path}`).catch(unreadable)
          : [];
        return { contents: text, loader, errors };
      });
    },
  };
}

/** For code that esbuild takes and the sandbox's parser doesn't, such as a decorator. */
function unreadable(error: unknown): PartialMessage[] {
  return [
    { text: `can't parse this file: ${error instanceof ScriptError ? error.problem : messageOf(error)}` },
  ];
}

/** The script's own name is left to whoever shows it. */
function fileOf(source: string | null): string {
  return source?.startsWith("import:") ? source.slice("import:".length) : "";
}

function refusal({ text, location }: Message, { name }: Script, entry: Entry): UsageError {
  const problem = text.replaceAll('"import:', '"');
  if (!location) return inFile(new UsageError(problem), name);
  const file = fileOf(location.file);
  let { line } = location;
  // esbuild counts bytes.
  let column = Buffer.from(location.lineText).toString("utf8", 0, location.column).length + 1;
  if (!file && line > entry.importsOffset) line -= entry.importsOffset;
  else if (!file) column = writtenColumn(entry.insertions, line, column);
  return inFile(new ScriptError(problem, line, column), name, file);
}
