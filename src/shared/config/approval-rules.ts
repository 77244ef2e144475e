import { z } from "zod";

const DECISIONS = ["approve", "edit", "reject"] as const;

const ruleSchema = z.strictObject({
  allowedDecisions: z
    .array(z.enum(DECISIONS))
    .min(1)
    .default([...DECISIONS]),
  description: z.string().optional(),
});

export const interruptOnSchema = z.record(
  z.string(),
  z.union(
    [z.boolean(), ruleSchema],
    'expected true, false or { allowedDecisions, description }, with decisions among "approve", "edit" and "reject", and text as the description',
  ),
);

export type ApprovalRule = z.output<typeof ruleSchema>;
/** By the name of the tool that each holds. */
export type ApprovalRules = Record<string, ApprovalRule>;
export type InterruptOn = z.output<typeof interruptOnSchema>;

export function resolveRules(interruptOn: InterruptOn): ApprovalRules {
  const holding = Object.entries(interruptOn).filter(([, rule]) => rule !== false);
  return Object.fromEntries(
    holding.map(([tool, rule]) => [tool, typeof rule === "object" ? rule : ruleSchema.parse({})]),
  );
}

/** A call is held if any of the sets says so, and a decision must be one that they all allow. */
export function ruleFor(tool: string, ...sets: (ApprovalRules | undefined)[]): ApprovalRule | undefined {
  const rules = sets.flatMap((set) => (set && Object.hasOwn(set, tool) ? [set[tool]!] : []));
  if (rules.length === 0) return undefined;
  const allowed = DECISIONS.filter((each) => rules.every((rule) => rule.allowedDecisions.includes(each)));
  return {
    allowedDecisions: allowed.length > 0 ? allowed : ["reject"],
    description: rules.find((rule) => rule.description)?.description,
  };
}
