// The expected figures come from scikit-learn 1.9.1 and SciPy 1.17.1.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_CLASSES } from "../../src/quality/classes.ts";
import { fieldValue, matchesLabel } from "../../src/quality/fields.ts";
import { RowMatcher } from "../../src/quality/row-matcher.ts";
import { FieldScorer } from "../../src/quality/score.ts";
import { mcNemarPValue, wilsonInterval } from "../../src/quality/statistics.ts";

const near = (value: number) => expect.closeTo(value, 12);

function scoreOf(labels, answers) {
  const scorer = new FieldScorer(answers[0]);
  for (const [at, label] of labels.entries()) scorer.add(at + 1, label, answers[at]);
  return scorer.score();
}

test.for([
  [0, 10, 0, 0.27753279986288926],
  [10, 10, 0.7224672001371109, 1],
  [1, 3, 0.06149194472039626, 0.7923403991979523],
  [170, 200, 0.7939442071583334, 0.89286406437758],
  [830_000, 1_000_000, 0.8292625058878927, 0.830734958759025],
] as const)("the interval of %i in %i is SciPy's", ([right, rows, low, high]) => {
  expect(wilsonInterval(right, rows)).toEqual([near(low), near(high)]);
});

test.for([
  [0, 0, 1],
  [0, 5, 0.0625],
  [20, 5, 0.004077315330505371],
  [7, 7, 1],
  [8, 7, 1],
  [250_000, 251_000, 0.1581299746919608],
] as const)("the p-value of %i fixed and %i broken is SciPy's", ([fixed, broken, pValue]) => {
  expect(mcNemarPValue(fixed, broken)).toBeCloseTo(pValue, 7);
});

test("classes get scikit-learn's macro F1, their confusions, and the labels that no answer used", () => {
  expect(scoreOf(["a", "A ", "a", "b", "b", "c", " "], ["a", "a", "b", "b", "d", "a", "a"])).toMatchObject({
    scored: 6,
    correct: 3,
    unlabelled: 1,
    macroF1: near(0.29166666666666663),
    baseline: { label: "a", accuracy: 0.5 },
    confusions: [{ label: "a", answer: "b", count: 1, rows: [3] }, { rows: [5] }, { rows: [6] }],
    unusedLabels: ["c"],
  });
});

test("lists get scikit-learn's precision and recall", () => {
  expect(scoreOf(["B; a", "a", '["c"]', "[]"], [["a", "b"], ["a", "d", "b"], [], []])).toMatchObject({
    accuracy: 0.5,
    precision: 0.6,
    recall: 0.75,
    macroF1: near(0.41666666666666663),
  });
});

test("numbers get their mean error, however many different ones there are", () => {
  expect(scoreOf(["3.0", "1", "5", "high"], [3, 2, 3, 1])).toMatchObject({ correct: 1, meanError: 1 });
  const many = Array.from({ length: MAX_CLASSES + 1 }, (_, at) => at);
  expect(scoreOf(many, many)).toMatchObject({ accuracy: 1, meanError: 0, macroF1: null, classes: [] });
});

test.for([
  [" Billing\u00a0", "billing", true],
  ["cafe\u0301", "CAFÉ", true],
  ["TRUE", true, true],
  ["0", false, true],
  ["Ｂｕｇ\u00A0report", "bug report", true],
  ["FALSE", true, false],
  ["3", 3, true],
  [3, "3", true],
  ["0x3", 3, false],
  ["1.10", "1.1", false],
  ["2, 1.0", [1, 2], true],
  ["a", ["a", "b"], false],
  ['{"b":"X","a":1}', { a: 1, b: "x" }, true],
  ["undefined", undefined, false],
] as any[])("whether the label %j matches %j is %j", ([label, answer, matches]) => {
  expect(matchesLabel(label, answer)).toBe(matches);
});

test("a field is a dotted path, a key with dots, or the whole result", () => {
  const result = { a: { b: ["x"] }, "c.d": 1 };
  const values = ["a.b.0", "c.d", ".", "a.x.y", "constructor"].map((field) => fieldValue(result, field));
  expect(values).toEqual(["x", 1, result, undefined, undefined]);
});

test("rows match by content whatever their order, and identical rows in order", async () => {
  const rows = fc.array(fc.record({ a: fc.constantFrom("", "x", "xy"), b: fc.constantFrom("", "y", "x") }));
  const property = fc.asyncProperty(rows, rows, async (first, second) => {
    const matcher = new RowMatcher(first.length, ["label"]);
    for (const [at, row] of first.entries()) matcher.add(at, row);
    const left = new Map(first.entries());
    for (const { a, b } of second) {
      const index = left.entries().find(([, row]) => row.a === a && row.b === b)?.[0];
      expect(matcher.take({ b, label: "ignored", a })).toBe(index);
      left.delete(index!);
    }
  });
  await fc.assert(property, { seed: 1 });
});
