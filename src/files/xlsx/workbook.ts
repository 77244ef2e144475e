import { posix } from "node:path";
import { ContentError } from "../file-errors.ts";
import { StringItem } from "./cell-text.ts";
import { notAWorkbook, type Package } from "./package.ts";

export interface Sheet {
  name: string;
  part: string;
  isHidden: boolean;
}

/** What all the sheets of a workbook share. */
export interface Workbook {
  sheets: Sheet[];
  strings: string[];
  /** Each cell style's number format. */
  formats: string[];
  countsFrom1904: boolean;
}

/** A workbook keeps its text in one table apart from the rows, so that table has to be in memory. */
const MAX_SHARED_CHARS = 512 * 1024 * 1024;
const OVERHEAD_CHARS_PER_STRING = 32;

interface Link {
  id: string | undefined;
  kind: string;
  part: string;
}

export async function readWorkbook(archive: Package): Promise<Workbook> {
  const main = (await readLinks(archive, "/")).find(({ kind }) => kind === "officeDocument");
  if (!main) throw notAWorkbook("it has no workbook part");
  const links = await readLinks(archive, main.part);
  const workbook: Workbook = { sheets: [], strings: [], formats: [], countsFrom1904: false };
  await archive.visit(main.part, {
    open(name, attributes) {
      if (name === "workbookPr") workbook.countsFrom1904 ||= /^(1|true)$/.test(attributes.date1904 ?? "");
      if (name !== "sheet") return;
      const linkId = Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1];
      const part = links.find(({ id, kind }) => id === linkId && kind === "worksheet")?.part;
      const isHidden = (attributes.state ?? "visible") !== "visible";
      if (part) workbook.sheets.push({ name: attributes.name ?? "", part, isHidden });
    },
  });
  for (const { kind, part } of links) {
    if (kind === "sharedStrings") workbook.strings = await readStrings(archive, part);
    if (kind === "styles") workbook.formats = await readFormats(archive, part);
  }
  return workbook;
}

async function readLinks(archive: Package, from: string): Promise<Link[]> {
  const { dir, base } = posix.parse(from);
  const links: Link[] = [];
  await archive.visit(posix.join(dir, "_rels", `${base}.rels`), {
    open(name, { Id: id, Type: type = "", Target: target = "" }) {
      if (name === "Relationship")
        links.push({ id, kind: posix.basename(type), part: posix.resolve(dir, target) });
    },
  });
  return links;
}

async function readStrings(archive: Package, part: string): Promise<string[]> {
  const strings: string[] = [];
  const item = new StringItem();
  let chars = 0;
  await archive.visit(part, {
    open: (name) => item.open(name),
    close(name, text) {
      if (name !== "si") return item.close(name, text);
      const string = item.take();
      strings.push(string);
      chars += string.length + OVERHEAD_CHARS_PER_STRING;
      if (chars > MAX_SHARED_CHARS)
        throw new ContentError("it holds more than 512 MiB of text. Save it as CSV.");
    },
  });
  return strings;
}

async function readFormats(archive: Package, part: string): Promise<string[]> {
  const custom = new Map<number, string>();
  const ids: number[] = [];
  let section = "";
  await archive.visit(part, {
    open(name, { numFmtId, formatCode = "" }) {
      if (name === "numFmts" || name === "cellXfs") section = name;
      if (section === "numFmts" && name === "numFmt") custom.set(Number(numFmtId), formatCode);
      if (section === "cellXfs" && name === "xf") ids.push(Number(numFmtId));
    },
    close(name) {
      if (name === section) section = "";
    },
  });
  return ids.map((id) => custom.get(id) ?? builtInFormat(id));
}

/** Built-in formats vary by locale. All that matters here is which show a date, a time or a duration. */
function builtInFormat(id: number): string {
  const isIn = (first: number, last: number): boolean => id >= first && id <= last;
  if (id === 46) return "[h]:mm:ss";
  if (isIn(18, 21) || isIn(32, 33) || isIn(45, 47)) return "hh:mm:ss";
  return isIn(14, 22) || isIn(27, 36) || isIn(50, 58) ? "yyyy-mm-dd" : "General";
}
