import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Best } from "../../src/shared/search/best.ts";
import { embedTexts } from "../../src/shared/search/embedder.ts";
import { features } from "../../src/shared/search/features.ts";
import { SearchIndex } from "../../src/shared/search/search-index.ts";

const indexes = (hits) => hits.map((hit) => hit.index);

/** TF-IDF with cosine, pair by pair. */
function plainScores(texts) {
  const vectors = texts.map((text) => features(text));
  const idf = (id) =>
    1 + Math.log((texts.length + 1) / (vectors.filter((v) => v.ids.includes(id)).length + 1));
  const weights = vectors.map((v) => new Map([...v.ids].map((id, at) => [id, v.values[at] * idf(id)])));
  const dot = (a, b) => [...a].reduce((sum, [id, weight]) => sum + weight * (b.get(id) ?? 0), 0);
  return weights.map((a) => weights.map((b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0));
}

const words = fc.constantFrom(..."card cards lost my the refund late transfer pin 口座 残高".split(" "));
const corpus = fc.array(
  fc.array(words, { maxLength: 6 }).map((list) => list.join(" ")),
  { minLength: 1, maxLength: 16 },
);

it("keeps the hits that sorting would, in whatever order they come", async () => {
  const hit = fc.record({ index: fc.nat(99), score: fc.nat(5) });
  const offers = fc.uniqueArray(hit, { selector: ({ index }) => index, size: "medium" });
  const property = fc.asyncProperty(offers, fc.integer({ min: 1, max: 20 }), async (hits, count) => {
    const best = new Best(count, 1, (index) => index % 7 === 0);
    for (const { index, score } of hits) best.offer(index, score);
    const kept = hits.filter(({ index, score }) => score >= 1 && index % 7 !== 0);
    expect(best.hits()).toEqual(kept.sort((a, b) => b.score - a.score || a.index - b.index).slice(0, count));
  });
  await fc.assert(property, { seed: 1 });
});

describe("the lexical index", () => {
  it.each([
    ["English, by stem", "refunded", ["Where is my card?", "I want a refund"]],
    ["French, without accents", "DECONNECTE", ["Ma carte est perdue", "Je suis déconnecté"]],
    ["Russian", "возврата", ["Где моя карта?", "Хочу оформить возврат"]],
    ["Chinese", "怎么退款", ["我的银行卡丢了", "我想申请退款"]],
    ["Japanese", "パスワードの変更", ["カードを紛失しました", "ﾊﾟｽﾜｰﾄﾞを忘れました"]],
    ["Latin letters amid Japanese", "iphone", ["カードを紛失しました", "私のiPhoneが壊れた"]],
    ["Korean", "환불을 원해요", ["카드를 잃어버렸어요", "환불은 언제 되나요"]],
    ["Thai", "คืนเงิน", ["บัตรของฉันหาย", "ฉันต้องการขอคืนเงิน"]],
    ["Hindi", "पासवर्ड", ["मेरा कार्ड खो गया", "मैं पासवर्ड भूल गया"]],
  ])("finds %s", async (_, text, texts) => {
    expect((await SearchIndex.build(texts)).nearest({ text }, 1)).toMatchObject([{ index: 1 }]);
  });

  it("matches empty text with nothing", async () => {
    const index = await SearchIndex.build(["", " ", "?!", "card", ""]);
    expect(index.nearest({ text: "" }, 5)).toEqual([]);
    expect(index.nearest(0, 5)).toEqual([]);
    expect(index.nearest({ text: "card" }, 5)).toEqual([{ index: 3, score: 1 }]);
    expect(await index.groups(0)).toEqual([]);
    expect((await SearchIndex.build([])).nearest({ text: "card" }, 5)).toEqual([]);
  });

  it("breaks ties by the lower index, and fills the place of what is skipped", async () => {
    const index = await SearchIndex.build(Array(500).fill("lost card"));
    expect(indexes(index.nearest(1, 3))).toEqual([0, 2, 3]);
    expect(indexes(index.nearest({ text: "card" }, 2, (item) => item < 400))).toEqual([400, 401]);
  });

  it("scores as comparing every pair does, and groups each item with one that is near", async () => {
    const property = fc.asyncProperty(corpus, async (texts) => {
      const [index, expected] = [await SearchIndex.build(texts), plainScores(texts)];
      const groups = await index.groups(0.7);
      texts.forEach((text, a) => {
        const hits = index.nearest(a, texts.length);
        expect(hits).toEqual(index.nearest({ text }, texts.length, (b) => b === a));
        expect(hits).toHaveLength(expected[a].filter((score, b) => score > 0 && b !== a).length);
        for (const hit of hits) expect(Math.abs(hit.score - expected[a][hit.index])).toBeLessThan(0.005);
        const near = indexes(hits.filter((hit) => hit.score >= 0.7));
        const own = groups.filter((group) => group.includes(a));
        expect(own).toHaveLength(Math.min(near.length, 1));
        expect(own.every((group) => near.some((b) => group.includes(b)))).toBe(true);
      });
    });
    await fc.assert(property, { seed: 14, numRuns: 40 });
  });

  it("puts the largest group first", async () => {
    const index = await SearchIndex.build([
      "lost card",
      "late refund",
      "pin",
      "Late refund!",
      "card lost",
      "refund late",
    ]);
    expect(await index.groups(1)).toEqual([
      [1, 3, 5],
      [0, 4],
    ]);
  });

  it("doesn't chain items into one group because each is near the next", async () => {
    const texts = Array.from({ length: 40 }, (_, at) =>
      [0, 1, 2, 3, 4, 5].map((step) => at + step).join(" "),
    );
    const groups = await (await SearchIndex.build(texts)).groups(0.75);
    expect(groups.flat()).toHaveLength(40);
    expect(groups[0].length).toBeLessThanOrEqual(5);
  });

  it("refuses too many hits", async () => {
    const index = await SearchIndex.build(["card"]);
    expect(() => index.nearest(0, 1001)).toThrow("at most 1000 hits");
  });
});

describe("with embeddings", () => {
  /** Texts that start with the same number point nearly the same way. */
  const vectorOf = (text, dimensions) =>
    Float32Array.from(
      { length: dimensions },
      (_, at) => Math.sin((parseInt(text) + 1) * (at + 1) ** 2) + text.length / 500,
    );

  it.each([24, 100])("finds a text that shares no word, in %i dimensions", async (dimensions) => {
    const embedder = { id: "test", embed: async (texts) => texts.map((text) => vectorOf(text, dimensions)) };
    const texts = [...Array.from({ length: 600 }, (_, at) => `${at}a`), "", "450bb"];
    const index = await SearchIndex.build(texts, { embedder });
    const [hit] = index.nearest({ text: "other", vector: vectorOf("321", dimensions) }, 1);
    expect(hit).toEqual({ index: 321, score: expect.closeTo(1, 2) });
    expect(index.nearest(600, 5)).toEqual([]);
    expect(await index.groups(0.999)).toContainEqual([450, 601]);
  });

  it("keeps a duplicate with its original, though a later group's leader is nearer than theirs", async () => {
    const vectors = [0, 30, 50, 31]
      .map((degrees) => degrees * (Math.PI / 180))
      .map((angle) => Float32Array.of(Math.cos(angle), Math.sin(angle)));
    const index = await SearchIndex.build(["a", "b", "c", "d"], { vectors });
    expect((await index.groups(0.8))[0]).toEqual(expect.arrayContaining([1, 3]));
  });

  it("embeds each text once, and no blank one", async () => {
    const asked = [];
    const embed = async (texts) => texts.map((text) => Float32Array.of(asked.push(text)));
    const vectors = await embedTexts({ id: "test", embed }, ["a", " ", "b", "a "]);
    expect(asked).toEqual(["a", "b"]);
    expect(vectors.map((vector) => vector?.[0])).toEqual([1, undefined, 2, 1]);
  });

  it("refuses embeddings of different lengths, or that aren't numbers", async () => {
    const build = (...vectors) => SearchIndex.build(["a", "b"], { vectors });
    await expect(build(Float32Array.of(1), Float32Array.of(1, 2))).rejects.toThrow("has 2 dimensions");
    await expect(build(Float32Array.of(1), Float32Array.of(NaN))).rejects.toThrow("isn't a number");
  });
});
