import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { UsageError } from "../errors.ts";
import { isLoopbackUrl } from "../loopback.ts";
import { digest } from "../tasks/fingerprint.ts";
import { ENV_ENDPOINT, type Endpoint, type GatewayModel, type OwnModel } from "./roles.ts";
import type { CheckedConfig, CheckedRole } from "./schema.ts";

const OPENAI_URL = "https://api.openai.com/v1";

/** LangChain's prefixes. Any other colon is part of a model's name, as in `llama3:8b`. */
const OTHER_PROVIDER =
  /^(anthropic|azure_openai|aws|bedrock|cerebras|cohere|deepseek|fireworks|google|google-genai|google-vertexai|google-vertexai-web|groq|mistralai|ollama|perplexity|together|xai):/;

export function resolveEndpoints(config: CheckedConfig, env: NodeJS.ProcessEnv): Map<string, Endpoint> {
  const fromEnv: Endpoint = {
    key: ENV_ENDPOINT,
    baseUrl: env.OPENAI_BASE_URL || OPENAI_URL,
    apiKey: env.OPENAI_API_KEY || undefined,
    headers: {},
  };
  if (!/^https?:$/.test(URL.parse(fromEnv.baseUrl)?.protocol ?? "")) {
    throw new UsageError(`OPENAI_BASE_URL is not an http or https URL. Set it to one such as ${OPENAI_URL}.`);
  }
  const endpoints = new Map([[ENV_ENDPOINT, fromEnv]]);
  for (const [key, model] of Object.entries(config.models)) {
    const baseUrl = model.baseUrl ?? fromEnv.baseUrl;
    const inheritsKey = model.apiKey === undefined && mayReceiveEnvKey(new URL(baseUrl), env);
    endpoints.set(key, {
      key,
      baseUrl,
      apiKey: inheritsKey ? fromEnv.apiKey : model.apiKey,
      headers: model.headers ?? {},
      inherited: { baseUrl: model.baseUrl === undefined, apiKey: inheritsKey },
      requestsPerMinute: model.requestsPerMinute,
      tokensPerMinute: model.tokensPerMinute,
    });
  }
  return endpoints;
}

/** OPENAI_API_KEY is one service's secret. With none named, a proxy on this machine may stand in for OpenAI. */
function mayReceiveEnvKey(url: URL, { OPENAI_BASE_URL: named }: NodeJS.ProcessEnv): boolean {
  return url.origin === new URL(named || OPENAI_URL).origin || (!named && isLoopbackUrl(url));
}

/** Models' names have a digit or a mark in them. A plain word, beside `models`, is a mistyped key. */
export function checkModelKey(choice: unknown, { models }: CheckedConfig, place: string): void {
  const keys = Object.keys(models);
  if (typeof choice !== "string" || !/^[a-z]+$/i.test(choice) || keys.length === 0 || keys.includes(choice))
    return;
  throw new UsageError(
    `${place}: "${choice}" is not a key of models, which has ${keys.join(", ")}. For a model of that name, add an entry there.`,
  );
}

/** The role's own choice, else the config's, else the only entry of `models`. */
export function chooseModel(role: CheckedRole, config: CheckedConfig): string | BaseChatModel | undefined {
  const keys = Object.keys(config.models);
  return role.model ?? config.model ?? (keys.length === 1 ? keys[0] : undefined);
}

export function pinModel(role: CheckedRole, config: CheckedConfig): GatewayModel | OwnModel | null {
  if (role.runnable) return { kind: "own", name: role.name, digest: "runnable" };
  const choice = chooseModel(role, config);
  if (choice === undefined) return null;
  if (typeof choice !== "string") return pinChatModel(choice);

  const entry = Object.hasOwn(config.models, choice) ? config.models[choice] : undefined;
  if (!entry && OTHER_PROVIDER.test(choice)) return { kind: "own", name: choice, digest: choice };
  return {
    kind: "gateway",
    endpoint: entry ? choice : ENV_ENDPOINT,
    name: entry?.name ?? choice.replace(/^openai:/, ""),
    price: entry?.price,
    structuredOutput: entry?.structuredOutput,
    api: entry?.api,
    maxOutputTokens: role.maxOutputTokens ?? entry?.maxOutputTokens,
    temperature: role.temperature ?? entry?.temperature,
    reasoningEffort: role.reasoningEffort ?? entry?.reasoningEffort,
  };
}

function pinChatModel(model: BaseChatModel): OwnModel {
  const params = model.getLsParams({});
  return { kind: "own", name: params.ls_model_name ?? model._llmType(), digest: digest(params) };
}
