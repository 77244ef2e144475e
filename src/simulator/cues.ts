import type { Json } from "../shared/json.ts";

/** Each match of a pattern counts once for the options that `names` covers. */
interface Topic {
  names: RegExp;
  strong: RegExp;
  weak?: RegExp;
}

function anyOf(phrases: string): RegExp {
  return new RegExp(`\\b(?:${phrases.trim().split(/,\s+/).join("|")})\\b`, "g");
}

const TOPICS: Topic[] = [
  {
    names: /^(bug|defect|incident|problem|technical)/,
    strong:
      anyOf(`crash\\w*, errors?, exception, fail\\w*, broken?, freez\\w+, frozen, hangs?, stuck, times? out,
      timed out, not work\\w*, (?:doesn't|does not|won't|isn't) (?:work|load|open|save|sync|start)\\w*, stopped \\w+ing,
      no longer, nothing happens, does nothing, blank, wrong, incorrect\\w*, disappear\\w*, vanish\\w*, corrupt\\w*,
      garbled, twice, declined, regression, never (?:arrives?|loads?|finish\\w*)`),
    weak: anyOf(
      `can't, cannot, unable, won't, doesn't, hasn't, missing, slow, duplicated?, instead of, lost`,
    ),
  },
  {
    names: /^(feature|enhancement|idea|suggestion)/,
    strong: anyOf(`please (?:add|support|allow|consider|let), (?:could|can) you (?:add|support|offer|build),
      would (?:love|help|save), (?:would|'d) be (?:great|nice|useful|helpful|handy), i wish, suggest\\w*, roadmap,
      (?:an option|a way|the ability) to, support for, any plans`),
    weak: anyOf(`add, would like, we'd like, i'd like, we need, idea, allow, integration`),
  },
  {
    names: /^(question|inquiry|enquiry|how)/,
    strong:
      anyOf(`how (?:do|does|can|to|long|much|many), where (?:do|can|is|are), what (?:is|are|does|happens)(?=[^.]{0,200}\\?),
      is it possible, do you (?:offer|have|accept|support), explain, wondering`),
    weak: /\?|\b(?:can i|can we|which|when will|why|is there)\b/g,
  },
  {
    names: /^(billing|payment)/,
    strong: anyOf(`invoices?, charged?, refunds?, payments?, subscription, price`),
  },
  { names: /^(positive|happy)/, strong: anyOf(`love\\w*, great, excellent, thanks?, perfect, happy`) },
  { names: /^(negative|angry)/, strong: anyOf(`hate\\w*, terrible, awful, worst, angry, disappoint\\w+`) },
  { names: /^(high|urgent|critical)/, strong: anyOf(`urgent\\w*, asap, outage, immediately, blocked`) },
];
const STRONG_POINTS = 3;
const NO_MATCH = /^(unknown|other|unclear|none|neutral)$/;

/** The options that the message's words point to most. With no cue, an option such as "unknown", or else all. */
export function likeliestOptions(options: Json[], message: string): Json[] {
  const text = message.toLowerCase().replaceAll("’", "'");
  const names = options.map((option) => (typeof option === "string" ? option.toLowerCase() : ""));
  const spaced = spacedWords(text);
  const mentions = names.map((name) => (name ? spaced.split(spacedWords(name)).length - 1 : 0));
  // A prompt that lists every option favours none of them.
  const listed = Math.min(...mentions.filter((_, index) => names[index] && !NO_MATCH.test(names[index])));
  const scores = names.map((name, index) =>
    NO_MATCH.test(name)
      ? 0
      : STRONG_POINTS * Math.max(0, (mentions[index] ?? 0) - listed) + cuePoints(name, text),
  );
  const best = Math.max(...scores);
  if (best > 0) return options.filter((_, index) => scores[index] === best);
  const fallbacks = options.filter((_, index) => NO_MATCH.test(names[index] ?? ""));
  return fallbacks.length > 0 ? fallbacks : options;
}

function spacedWords(text: string): string {
  return ` ${text.replaceAll(/[^\p{L}\p{N}]+/gu, "  ").trim()} `;
}

function cuePoints(name: string, text: string): number {
  const topic = TOPICS.find(({ names }) => names.test(name));
  const count = (cues?: RegExp): number => (cues && text.match(cues)?.length) ?? 0;
  return STRONG_POINTS * count(topic?.strong) + count(topic?.weak);
}
