import { ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface as Tool } from "@langchain/core/tools";
import { getConfig } from "@langchain/langgraph";
import { readState } from "./graph.ts";

/** A line of `ls`. */
const ENTRY = /^(\/.*?)\/?( \(directory\)| \(\d+ bytes\))?$/gm;
/** What `read_file` puts before each page of text. */
const HEADER = /^@@ lines \d+-(?<end>\d+)(?: of (?<total>\d+))?(?<remarks>.*) @@\n/m;
const EMPTY_NOTICE = "has empty contents";
const FIRST_PAGE_LINES = 100;
/** A little less than `read_file` shows at once. It takes quadratic time to cut a larger page down. */
const PAGE_CHARS = 75_000;

/** Some lines of a text file, or a binary file in base64. */
export interface Page {
  text?: string;
  data?: string;
}

/** What Deep Agents' file tools and backend factories take. It has no callbacks, since the model made no such call. */
export function fileRuntime(): object {
  return { ...getConfig(), callbacks: [], state: { files: readState("files") ?? {} } };
}

export function isError(output: unknown): output is ToolMessage {
  return ToolMessage.isInstance(output) && output.status === "error";
}

/** Backends differ in what they do to the ends of lines. */
const trimmed = (text: string): string =>
  text
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .trimEnd();

function linesInPage(lines: string[], offset: number): number {
  let chars = 0;
  const tooMany = lines.slice(offset).findIndex((line) => {
    chars += line.length + 1;
    return chars > PAGE_CHARS;
  });
  return Math.max(1, tooMany === -1 ? lines.length - offset : tooMany);
}

/** The agent's files as its model sees them. Its backend and permissions are private to its tools, so those are asked. */
export class AgentView {
  readonly #tools: Tool[];
  readonly #runtime = fileRuntime();

  constructor(tools: Tool[]) {
    this.#tools = tools;
  }

  async #call(name: string, args: object): Promise<unknown> {
    return this.#tools.find((tool) => tool.name === name)?.invoke(args, this.#runtime);
  }

  /** `undefined` if the agent can't list the folder. */
  async list(path: string): Promise<{ files: string[]; folders: string[] } | undefined> {
    const listing = await this.#call("ls", { path });
    if (typeof listing !== "string" || listing.startsWith("Error")) return undefined;
    const entries = [...listing.matchAll(ENTRY)];
    const paths = (isFolder: boolean): string[] =>
      entries.filter(([, , kind]) => (kind === " (directory)") === isFolder).map((entry) => entry[1]!);
    return { files: paths(false), folders: paths(true) };
  }

  /** `undefined` if the agent can't read the file. */
  async read(path: string, offset = 0, limit = FIRST_PAGE_LINES): Promise<Page | undefined> {
    const output = await this.#call("read_file", { file_path: path, offset, limit });
    if (isError(output)) return undefined;
    return Array.isArray(output) ? (output[0] as Page) : { text: String(output) };
  }

  /** Whether the file that starts with `first` has this content. Of a line too long for a page, only its start is seen. */
  async shows(path: string, first: Page, content: Buffer): Promise<boolean> {
    if (first.data !== undefined) return [content.toString("base64"), String(content)].includes(first.data);
    const lines = String(content).split("\n");
    const isBlankFrom = (line: number): boolean => lines.slice(line).join("").trim() === "";
    let text = first.text ?? "";
    for (let offset = 0; ;) {
      const header = HEADER.exec(text);
      if (!header) return text.includes(EMPTY_NOTICE) && isBlankFrom(0);
      const { end, total = end, remarks } = header.groups as { end: string; total?: string; remarks: string };
      const shown = trimmed(text.slice(header.index + header[0].length));
      const ours = trimmed(lines.slice(offset, Number(end)).join("\n"));
      if (remarks.includes("mid-line") ? !ours.startsWith(shown) : ours !== shown) return false;
      offset = Number(end);
      if (offset >= Number(total) && !remarks.includes("next offset")) return isBlankFrom(offset);
      text = (await this.read(path, offset, linesInPage(lines, offset)))?.text ?? "";
    }
  }
}
