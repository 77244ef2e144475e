// Inputs that no feature was tuned to: four scripts, lengths from a line to a page, and wide rows.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import Papa from "papaparse";
import { mix } from "../../../src/quality/mix.ts";
import { type Category, CUES } from "../tickets.ts";

const LANGUAGES = [
  { syllables: "re con ta ing ex port ed li tion un pay ment or der ly sub ac count", gap: " " },
  { syllables: "über zäh lung ré çon né ße sch ño ção ge ür te ein", gap: " " },
  { syllables: "за каз оп ла та не ра бо ет воз врат ни ки сч", gap: " " },
  { syllables: "注 文 請 求 返 金 が を できま せん 画 面 ログ イン 設 定", gap: "" },
].map(({ syllables, gap }) => ({ syllables: syllables.split(" "), gap }));
const CATEGORIES = Object.keys(CUES) as Category[];
const VOCABULARY = 30_000;
const OTHER_COLUMNS = 12;
const ARTICLES_PER_ROW = 0.01;
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const SCREENSHOTS = 20;
/** Each tenth row repeats the text of the row before it. */
export const REPEAT_EVERY = 10;

/** From 5 to 200 words, each as rare as Zipf's law says. */
function textOf(seed: number): string {
  let state = mix(seed + 1);
  const random = (): number => (state = mix(state + 0x9e3779b9)) / 2 ** 32;
  const { syllables, gap } = LANGUAGES[Math.floor(random() ** 2 * LANGUAGES.length)]!;
  const wordOf = (rank: number): string =>
    rank === 0 ? "" : syllables[rank % syllables.length] + wordOf(Math.floor(rank / syllables.length));
  const length = Math.round(5 * 40 ** random());
  return Array.from({ length }, () => wordOf(Math.floor(VOCABULARY ** random()))).join(gap);
}

export const emailOf = (row: number): string => `customer${row}@example.com`;

function ticketOf(row: number): Record<string, string> {
  const seed = row % REPEAT_EVERY === REPEAT_EVERY - 1 ? row - 1 : row;
  const category = CATEGORIES[mix(seed) % CATEGORIES.length]!;
  const contact = seed % 3 === 0 ? `\n${emailOf(seed)}, +44 20 7946 0${100 + (seed % 900)}` : "";
  const others = Array.from({ length: OTHER_COLUMNS }, (_, at) => [
    `field ${at}`,
    `${mix(row + at) % 10 ** (at % 8)}`,
  ]);
  return {
    id: `T${row}`,
    email: emailOf(row),
    text: `${CUES[category]}: "${textOf(seed)}"${contact}`,
    ...Object.fromEntries(others),
    truth: category,
  };
}

function* csvLines(count: number, rowOf: (row: number) => object): Generator<string> {
  yield `${Papa.unparse([Object.keys(rowOf(0))])}\n`;
  for (let row = 0; row < count; row++) yield `${Papa.unparse([Object.values(rowOf(row))])}\n`;
}

/** The tickets, with a tenth as many solved cases, a help center and some screenshots. */
export async function writeInputs(folder: string, count: number): Promise<void> {
  const solved = (row: number): object => ({ text: textOf(count + row), category: CATEGORIES[row % 3] });
  await writeFile(join(folder, "tickets.csv"), csvLines(count, ticketOf));
  await writeFile(join(folder, "solved.csv"), csvLines(Math.max(count / 10, 50), solved));
  for (const name of ["help", "shots"]) await mkdir(join(folder, name));
  for (let article = 0; article < Math.max(count * ARTICLES_PER_ROW, 5); article++) {
    const sections = Array.from({ length: 10 }, (_, at) => `## ${at}\n\n${textOf(-2 - article * 10 - at)}\n`);
    await writeFile(join(folder, `help/${article}.md`), sections.join("\n"));
  }
  for (let shot = 0; shot < SCREENSHOTS; shot++) {
    const bytes = Buffer.concat([Buffer.from(PNG, "base64"), Buffer.alloc(1000 * shot, shot)]);
    await writeFile(join(folder, `shots/${shot}.png`), bytes);
  }
}
