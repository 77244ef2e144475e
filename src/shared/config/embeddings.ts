import { UsageError } from "../errors.ts";
import type { RedactRules } from "../redaction/rules.ts";
import { digest } from "../tasks/fingerprint.ts";
import { describeUrl } from "./identity.ts";
import { redactRulesOfAll } from "./redact.ts";
import type { ConfiguredModel, Endpoint } from "./roles.ts";
import type { CheckedConfig } from "./schema.ts";

const LEXICAL = "lexical";

/** What a run counts the cost of its rows' and tasks' embeddings under. No role can have this name. */
export const EMBEDDINGS_ROLE = "(embeddings)";
/** The same for examples and knowledge, whose cost doesn't grow with the rows. */
export const INDEXING_ROLE = "(indexing)";

/** The model that turns text into vectors, as a run pins it. Vectors with different ids don't compare. */
export type Embeddings = { id: string } & (
  | { local: string }
  | { model: ConfiguredModel; redact?: RedactRules }
);

/** `undefined` for lexical search, which needs no model. */
export function resolveEmbeddings(
  config: CheckedConfig,
  endpoints: Map<string, Endpoint[]>,
  source: string,
): Embeddings | undefined {
  const { embeddings: choice, models } = config;
  if (typeof choice === "object") return { id: digest(choice), local: choice.local };
  if (choice === LEXICAL) return undefined;
  if (!Object.hasOwn(models, choice))
    throw new UsageError(
      `${source}: embeddings: "${choice}" is not a key of models. Add an entry there, or write "${LEXICAL}" or { local: "Xenova/all-MiniLM-L6-v2" }.`,
    );
  const { name, price, extraBody, fallback } = models[choice]!;
  if (fallback !== undefined)
    throw new UsageError(
      `${source}: models.${choice}.fallback: two models' embeddings don't compare. For another deployment of this one, use \`endpoints\`.`,
    );
  const addresses = endpoints.get(choice)!.map(({ baseUrl }) => digest(describeUrl(baseUrl)));
  const redact = redactRulesOfAll(config);
  return {
    id: digest([name, extraBody, [...new Set(addresses)].toSorted(), redact]),
    redact,
    model: { kind: "gateway", endpoint: choice, name, price, extraBody, embeds: true },
  };
}
