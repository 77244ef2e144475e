// Review, then verify: every file is reviewed, and the most severe findings are checked independently.
//   taskyard run review.js --input sample-project.jsonl

const MAX_VERIFIED = 20;
const SEVERITIES = ["critical", "high", "medium", "low"];

const review = {
  type: "object",
  properties: {
    findings: {
      type: "array",
      items: {
        type: "object",
        properties: {
          line: { type: "integer", description: "As numbered in the listing" },
          type: {
            type: "string",
            enum: ["logic", "security", "concurrency", "error-handling", "resource-leak"],
          },
          severity: { type: "string", enum: SEVERITIES },
          evidence: { type: "string" },
        },
        required: ["line", "type", "severity", "evidence"],
      },
    },
  },
  required: ["findings"],
};
const verdict = {
  type: "object",
  properties: { reasoning: { type: "string" }, confirmed: { type: "boolean" } },
  required: ["reasoning", "confirmed"],
};

const listings = new Map();
for (const { path, content } of await readRows()) {
  const numbered = content.split("\n").map((line, index) => `${index + 1}: ${line}`);
  listings.set(path, `File ${path}:\n${numbered.join("\n")}`);
}

const unreviewed = [];
async function reviewFile(file) {
  try {
    const { findings } = await task({
      description: listings.get(file),
      subagentType: "reviewer",
      responseSchema: review,
    });
    // Built here rather than by the model, so that the same finding always has the same id.
    return findings.map((finding) => ({ id: `${file}:${finding.line}:${finding.type}`, file, ...finding }));
  } catch (error) {
    unreviewed.push({ file, error: error.message });
    return [];
  }
}

const reported = (await Promise.all([...listings.keys()].map(reviewFile))).flat();
reported.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
const findings = [...Map.groupBy(reported, (finding) => finding.id).values()].map(
  ([mostSevere]) => mostSevere,
);

const checks = await Promise.allSettled(
  findings.slice(0, MAX_VERIFIED).map((finding) =>
    task({
      description: `Check this finding:\n${JSON.stringify(finding)}\n\n${listings.get(finding.file)}`,
      subagentType: "verifier",
      responseSchema: verdict,
      label: finding.id,
    }),
  ),
);

const confirmed = checks.flatMap(({ value }, index) =>
  value?.confirmed ? [{ ...findings[index], verification: value.reasoning }] : [],
);
const refuted = checks.filter(({ value }) => value?.confirmed === false).length;

// A finding past the limit, or one whose check failed, is unchecked rather than refuted.
return { confirmed, refuted, unchecked: findings.length - confirmed.length - refuted, unreviewed };
