// Every quantifier here is bounded, so each pattern takes time in proportion to the text.
import { findPhones } from "./phones.ts";
import type { RedactRules } from "./rules.ts";
import { type Finder, masked, type Span, spansOf } from "./spans.ts";

/** Scripts that put spaces between words. In the others, an address often touches the sentence around it. */
const SPACED = String.raw`\p{sc=Latn}\p{sc=Grek}\p{sc=Cyrl}\p{M}`;
const domainIn = (letters: string): string =>
  String.raw`(?:[${letters}\d-]{1,63}\.){1,8}(?:xn--[a-z\d-]{1,59}|[${letters}]{2,24})`;
const ANY = String.raw`\p{L}\p{M}`;
const mailboxIn = (letters: string): string => String.raw`[${letters}\d_][${letters}\d_.%+'-]{0,99}`;
const EMAIL = new RegExp(
  `@(?<=(${mailboxIn(SPACED)}|${mailboxIn(ANY)})@)(?:${domainIn(SPACED)}|${domainIn(ANY)})`,
  "gu",
);

/** Each looks ahead, so that a false start doesn't use up the number that follows it. */
const CARD =
  /(?<!\d)(?=([2-9]\d{12,18}|[2-9]\d{3}(?:[\s.-]{1,3}\d{3,6}){2}(?:[\s.-]{1,3}\d{1,4}){0,2})(?!\d))/g;
const IBAN = /(?<![a-z\d])(?=([a-z]{2}\d\d(?:[\s-]?[a-z\d]){11,30})(?![a-z\d]))/gi;
const CARD_LENGTHS = [16, 15, 14, 13, 19, 18, 17];

function findEmails(text: string): Span[] {
  return Array.from(text.matchAll(EMAIL), ({ 0: domain, 1: mailbox = "", index }) => ({
    start: index - mailbox.length,
    end: index + domain.length,
    label: "EMAIL",
  }));
}

/** A candidate up to the end of each of its groups, since the last ones may belong to the sentence. */
function readingsOf(candidate: string): { written: string; bare: string }[] {
  let bare = "";
  return Array.from(candidate.matchAll(/[a-z\d]+/gi), ({ 0: group, index }) => ({
    written: candidate.slice(0, index + group.length),
    bare: (bare += group),
  }));
}

function findChecked(
  text: string,
  pattern: RegExp,
  label: string,
  pick: (readings: ReturnType<typeof readingsOf>) => { written: string } | undefined,
): Span[] {
  const spans: Span[] = [];
  for (const { 1: candidate = "", index } of text.matchAll(pattern)) {
    const found = pick(readingsOf(candidate));
    if (found) spans.push({ start: index, end: index + found.written.length, label });
  }
  return spans;
}

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let at = 0; at < digits.length; at++) {
    const digit = Number(digits[at]) * ((digits.length - at) % 2 ? 1 : 2);
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 === 0;
}

function passesMod97(iban: string): boolean {
  let rest = 0;
  for (const char of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(char, 36);
    rest = (rest * (value > 9 ? 100 : 10) + value) % 97;
  }
  return rest === 1;
}

const findCards: Finder = (text) =>
  findChecked(text, CARD, "CARD", (readings) =>
    CARD_LENGTHS.flatMap((length) => readings.filter(({ bare }) => bare.length === length)).find(({ bare }) =>
      passesLuhn(bare),
    ),
  );

const findIbans: Finder = (text) =>
  findChecked(text, IBAN, "IBAN", (readings) => {
    const valid = readings.filter(({ bare }) => bare.length >= 15 && passesMod97(bare));
    return valid.findLast(({ bare }) => /\d$/.test(bare)) ?? valid[0];
  });

/** The surest first: the digits of an IBAN are no card, and a card's are no phone number. */
const BUILT_IN = [
  ["email", findEmails],
  ["iban", findIbans],
  ["card", findCards],
  ["phone", findPhones],
] as const;

export function finderOf(rules: RedactRules): Finder {
  const builtIn = BUILT_IN.filter(([kind]) => rules.kinds.includes(kind));
  const own = rules.patterns.map(({ source, flags }) => new RegExp(source, `${flags}g`));
  return (text) => [
    ...builtIn.reduce<Span[]>((spans, [, find]) => spans.concat(find(masked(text, spans))), []),
    ...own.flatMap((pattern) => spansOf(text, pattern, "REDACTED")),
  ];
}

/** An escape or a class, each of which stands for one character or none. */
const ATOM = /\\.|\[(?:\\.|[^\]\\])*\]/g;
/** No groups, and no repeat of varying length but at the end, where little or nothing can fail after it. */
const LINEAR = /^(?:[^(|*+?{]|\{\d\d?\})*(?:[*+?]|\{\d\d?,\}|\{\d\d?,\d\d?\}x?)?$/;

/** A time limit starts a thread, which costs more than the search. A pattern such as `ACC-\d+` needs none. */
export function mayBeSlow({ patterns }: RedactRules): boolean {
  return patterns.some(
    ({ source, flags }) => flags.includes("v") || !LINEAR.test(source.replaceAll(ATOM, "x")),
  );
}

/** For a user's own patterns, which may take for ever. */
export const PATTERN_LIMIT_MS = 10_000;

/** Explains the error of patterns that outlasted their limit, and throws any other. */
export function tooSlowMessage(error: unknown): string {
  if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
  return `The patterns in \`redact\` took over ${PATTERN_LIMIT_MS / 1000} s on this text, so it wasn't sent. Bound their repeats, as in \\d{1,20}.`;
}
