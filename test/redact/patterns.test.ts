import * as fc from "fast-check";
import { expect, test } from "vitest";
import { redactRulesOfAll } from "../../src/shared/config/redact.ts";
import { mayBeSlow } from "../../src/shared/redaction/patterns.ts";
import { Placeholders } from "../../src/shared/redaction/placeholders.ts";
import { ALL, filler, secret } from "./secrets.ts";

function hide(text: string, redact: any = ALL, placeholders = new Placeholders()) {
  return placeholders.hide([{ text, source: "given" }], redactRulesOfAll({ redact, subagents: [] })!)[0];
}

const FOUND = {
  EMAIL: [
    "ann@example.com",
    "Ann.O'Neil+x@mail.example.co.uk",
    "renée@bücher.example",
    "用户@例子.广告",
    "ann%40example.com",
    "ann&#64;example.com",
    "ann＠example.com",
  ],
  PHONE: [
    "+1 415 555 0132",
    "+1 (415) 555-0132",
    "(415) 555-0132",
    "415-555-0132",
    "415.555.0132",
    "4155550132",
    "555-0132",
    "1-800-555-0199",
    "+14155550132",
    "020 7946 0958",
    "07700 900123",
    "+44 (0)20 7946 0958",
    "(+44) 7700 900123",
    "+33 1 99 00 12 34",
    "01.99.00.12.34",
    "01 99 00 12 34",
    "030/23125 678",
    "030 / 23125678",
    "+49-30-23125678",
    "0049 30 23125678",
    "612 345 678",
    "+91 98765 43210",
    "+55 (11) 91234-5678",
    "+7 912 345-67-89",
    "8 (912) 345-67-89",
    "+1.415.555.0132",
    "415\u00a0555\u20110132",
    "０９０-１２３４-５６７８",
  ],
  CARD: [
    "4111111111111111",
    "4111 1111 1111 1111",
    "5555-5555-5555-4444",
    "3782 822463 10005",
    "3056 930902 5904",
    "6205 5000 0000 0000 004",
  ],
  IBAN: [
    "DE89370400440532013000",
    "DE89 3704 0044 0532 0130 00",
    "gb82 west 1234 5698 7654 32",
    "BE68 5390 0754 7034",
    "NO93 8601 1117 947",
    "MU17 BOMM 0101 1010 3030 0200 000M UR",
  ],
};

test.each(Object.entries(FOUND))("finds each way to write a value of the kind %s", (label, values) => {
  for (const around of ["_", "It is _ and no other.", "(_)", "<_>,", "'_'.", "a,_,b", "to:_\n12 more"])
    for (const value of values)
      expect.soft(hide(around.replace("_", value)), value).toBe(around.replace("_", `[${label}_1]`));
});

test.each([
  "On 2024-01-05 at 10:30:15, or 2024-01-05 10:30, 05.01.2024, 1/5/24 and 2024-01-05T10:30:15.123Z",
  "Order 12345678, #1234567890, ORD-1234567890 and 550e8400-e29b-41d4-a716-446655440000",
  "It costs 1234567.89, $1,234,567 or 1 000 000, in 2019-2023",
  "react@18.2.0 on 192.168.100.200, version 10.15.7, @ann, steps 1 2 3 4 5 6 7 8",
])("leaves alone: %s", (text) => {
  expect(hide(text)).toBe(text);
});

test.each([
  ["415-555-0132 415-555-0133 24 hours", "[PHONE_1] [PHONE_2] 24 hours"],
  ["020 7946 0958 020 7946 0959", "[PHONE_1] [PHONE_2]"],
  ["2024-01-05 415-555-0132", "2024-01-05 [PHONE_1]"],
  ["#12345 415 555 0132, phone #4155550133", "#12345 [PHONE_1], phone #[PHONE_2]"],
  ["4111 1111 1111 1111 123", "[CARD_1] 123"],
  ["请联系ann@example.com或13812345678谢谢", "请联系[EMAIL_1]或[PHONE_1]谢谢"],
  [
    String.raw`{"a":"hi\nann@example.com\t415-555-0132"} ann@example.com`,
    String.raw`{"a":"hi\n[EMAIL_1]\t[PHONE_1]"} [EMAIL_1]`,
  ],
  [String.raw`"ren\u00e9e\u0040example.com" renée@example.com`, `"[EMAIL_1]" [EMAIL_1]`],
  [String.raw`CORP\nancy@example.com nancy@example.com`, String.raw`CORP\[EMAIL_1] [EMAIL_1]`],
  ["[EMAIL_1] is not ann@example.com", "[LITERAL_1] is not [EMAIL_1]"],
  ["mail ann@exam… (7 more characters)", "mail [CUT_1]… (7 more characters)"],
  ["ACC-1 ACC-12 ACC-1", "[REDACTED_1] [REDACTED_2] [REDACTED_1]"],
])("%s", (text, hidden) => {
  expect(hide(text)).toBe(hidden);
});

test("hides only the kinds that are asked for, and a number only if its check digits fit", () => {
  expect(hide("ann@example.com 415-555-0132", ["email"])).toBe("[EMAIL_1] 415-555-0132");
  const mistyped = "4111 1111 1111 1112, DE89370400440532013001";
  expect(hide(mistyped, ["card", "iban"])).toBe(mistyped);
});

test("a value that a pattern found by its surroundings is hidden wherever it comes", () => {
  expect(hide("90817263, Account: 90817263", [/(?<=Account: )\d+/, /x*/y])).toBe(
    "[REDACTED_1], Account: [REDACTED_1]",
  );
});

test("a value is found, under one placeholder, however deep in JSON it lies", async () => {
  const asciiJson = (text) =>
    JSON.stringify({ text }).replaceAll(
      /[^ -~]|[@+]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  const encoders = fc.array(
    fc.constantFrom((text) => JSON.stringify({ text }), asciiJson),
    { maxLength: 3 },
  );
  const property = fc.asyncProperty(
    secret,
    filler,
    filler,
    encoders,
    async (value, before, after, layers) => {
      const placeholders = new Placeholders();
      const placeholder = hide(value, ALL, placeholders);
      expect(placeholder).toMatch(/^\[[A-Z]+_1\]$/);
      const hidden = hide(
        layers.reduce((text, encode) => encode(text), before + value + after),
        ALL,
        placeholders,
      );
      const inner = layers.reduce((text) => JSON.parse(text).text, hidden);
      expect(inner).toContain(placeholder);
      expect(placeholders.restore(inner)).toBe(before + value + after);
    },
  );
  await fc.assert(property, { seed: 16, numRuns: 500 });
});

test("any text without escapes comes back as it was", async () => {
  const piece = fc.oneof(
    secret,
    filler,
    fc.constantFrom("[", "]", "EMAIL_1", "_2]", "@", "-", " ", "1", "%40", "\u200b"),
  );
  const property = fc.asyncProperty(fc.array(piece), async (pieces) => {
    const text = pieces.join("").replaceAll("\\", "");
    const placeholders = new Placeholders();
    expect(placeholders.restore(hide(text, ALL, placeholders))).toBe(text);
  });
  await fc.assert(property, { seed: 16, numRuns: 500 });
});

// At this length, time in proportion to its square would outlast the test.
test.each([
  "a",
  "a@",
  "a.",
  "@a.",
  "1",
  "1 ",
  "4111 ",
  "1-",
  "(",
  "\\",
  '"\\n',
  '\\"',
  "DE89 ",
  "%40",
  "[EMAIL_1",
  "… (1 more characters)",
])("a long run of %j is no trouble", (unit) => {
  expect(hide(`ann@example.com or ${unit.repeat(200_000 / unit.length)}`).slice(0, 9)).toBe("[EMAIL_1]");
});

test("nor are many different values", () => {
  const text = Array.from({ length: 20_000 }, (_, index) => `user${index}@example.com`).join(" ");
  expect(hide(text).endsWith("[EMAIL_20000]")).toBe(true);
});

test("only a pattern that can't backtrack runs without a time limit", () => {
  const isLimited = ({ source, flags }: RegExp) =>
    mayBeSlow({ kinds: [], patterns: [{ source, flags }], allowed: [] });
  expect([/ACC-\d+/, /\bORD-[A-Z(|]{2}\d{4,8}\b/i, /\(\+K-\w{3,}/].filter(isLimited)).toEqual([]);
  const slow = [
    /(a+)+$/,
    /\d+x/,
    /\w+\b/,
    /a*a*/,
    /a?a?a?b/,
    /a|b+c/,
    /.{9999}x/,
    /[\]]+x/,
    /\\+x/,
    /[\q{a|aa}]{50}x/v,
  ];
  expect(slow.filter(isLimited)).toEqual(slow);
});
