import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/project.ts";

const FENCED = /^ *```(\w*)\n(.*?)^ *```$/gms;

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  "examples/README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export const textOf = (page: string) => readFileSync(join(ROOT, page), "utf8");

/** A page without its code blocks. */
export const proseOf = (page: string) => textOf(page).replaceAll(FENCED, "");

export function blocksOf(page: string, ...languages: string[]): string[] {
  return [...textOf(page).matchAll(FENCED)]
    .filter(([, language]) => languages.includes(language!))
    .map(([, , code]) => code!);
}

/** The one code block of a page that has this text. */
export function blockWith(page: string, text: string): string {
  const found = blocksOf(page, "sh", "js", "ts", "json", "md").filter((code) => code.includes(text));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} code blocks with "${text}".`);
  return found[0]!;
}

/** What is under a second-level heading. */
export function sectionOf(page: string, heading: string): string {
  const section = proseOf(page)
    .split(/^## /m)
    .find((text) => text.startsWith(`${heading}\n`));
  if (!section) throw new Error(`${page} has no section "${heading}".`);
  return section;
}

export const codeSpans = (text: string) => [...text.matchAll(/`([^`\n]+)`/g)].map(([, span]) => span!);

/** The code spans in the first column of the tables' bodies. */
export function firstColumn(text: string): string[] {
  return [...text.matchAll(/^\|([^|]*)\|.*\n(?!\| -)/gm)].flatMap(([, cell]) => codeSpans(cell!));
}
