import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import Papa from "papaparse";

/** Each ticket holds exactly one of these phrases, which is how the provider tells its category. */
export const CUES = { bug: "stopped working", feature: "please add", question: "how do I" };
const CATEGORIES = Object.keys(CUES) as Category[];
const WORDS = `the my our a with after before since invoice export board project team report calendar page
  yesterday again, today. "urgent" café account settings mobile upload search filter comment thanks,`.split(
  /\s+/,
);
const FEWEST_WORDS = 5;
const MOST_WORDS = 200;

export type Category = keyof typeof CUES;

export interface Ticket {
  id: string;
  text: string;
  /** The right answer. It isn't written to the file. */
  category: Category;
}

/** The same tickets for the same seed: mostly a few lines long, some far longer. */
export function* tickets(count: number, seed = 1): Generator<Ticket> {
  let state = seed;
  const random = () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)]!;
  for (let row = 1; row <= count; row++) {
    const id = `T${row}`;
    const category = pick(CATEGORIES);
    let text = `${id}: ${CUES[category]}`;
    let words = Math.round(FEWEST_WORDS * (MOST_WORDS / FEWEST_WORDS) ** random());
    while (words-- > 0) text += `${words % 40 === 39 ? "\n" : " "}${pick(WORDS)}`;
    yield { id, text, category };
  }
}

export async function writeTickets(path: string, count: number, seed?: number): Promise<void> {
  function* lines() {
    yield "id,text\n";
    for (const { id, text } of tickets(count, seed)) yield `${Papa.unparse([[id, text]])}\n`;
  }
  await pipeline(lines, createWriteStream(path));
}

export function categoryIn(text: string): Category | "unknown" {
  return CATEGORIES.find((category) => text.includes(CUES[category])) ?? "unknown";
}

export function ticketIdIn(text: string): string {
  return /\bT\d+\b/.exec(text)?.[0] ?? "no ticket";
}
