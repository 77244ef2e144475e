// Review, then verify: every file is reviewed, and the most severe findings are checked independently.
//   taskyard run review.js --workspace sample-project

const SOURCE_FILES = "**/*.{js,jsx,mjs,cjs,ts,tsx,py,go,rs,java,rb}";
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
          line: { type: "integer", description: "As numbered by read_file" },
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

const files = (await tools.glob({ pattern: SOURCE_FILES })).split("\n").filter(Boolean);
if (files.length === 0)
  throw new Error(`No file matches ${SOURCE_FILES}. Add --workspace DIR, or change the pattern.`);

const unreviewed = [];
async function reviewFile(file) {
  try {
    const { findings } = await task({
      description: `Review the file ${file}`,
      label: file,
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

const reported = (await Promise.all(files.map(reviewFile))).flat();
reported.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
const findings = [...Map.groupBy(reported, (finding) => finding.id).values()].map(
  ([mostSevere]) => mostSevere,
);

const checks = await Promise.allSettled(
  findings.slice(0, MAX_VERIFIED).map((finding) =>
    task({
      description: `Reread ${finding.file}, and check this finding:\n${JSON.stringify(finding)}`,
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
