import type { JsonObject } from "../json.ts";
import type { Failure } from "./failure.ts";
import type { Reply, Request, Tokens } from "./message.ts";
import type { Cacheable } from "./prompt-cache.ts";
import type { HttpResult } from "./transport.ts";

export type Api = "chat" | "responses" | "anthropic";

/** How a model is asked. What is left out follows its provider's dialect. */
export interface ModelSettings {
  name: string;
  api?: Api;
  structuredOutput?: "json_schema" | "tool" | "prompt";
  schemaInPrompt?: boolean;
  maxOutputTokens?: number;
  temperature?: number;
  reasoningEffort?: string;
  serviceTier?: string;
  extraBody?: JsonObject;
}

/** Where a model is served. */
export interface Address {
  baseUrl: string;
  apiKey?: string;
  headers: Record<string, string>;
  /** Whose dialect it speaks, if `baseUrl` doesn't tell. */
  provider?: string;
  /** The model's name in batches, where that is another deployment, as on Azure. */
  batchDeployment?: string;
}

/** The parts of a body that a server has turned down, and that a request can do without. */
export interface Omissions {
  /** The server is not asked to enforce it. */
  schema: boolean;
  cache: boolean;
}

export interface BatchedRequest {
  api: Api;
  body: string;
  omitted: Omissions;
}

/** Takes the place of the network, for a request that goes in a batch. */
export interface BatchedPost {
  /** If the reply has come: how the request that it answers was written, which decides how it is read. */
  omitted: Omissions | undefined;
  post(request: BatchedRequest): HttpResult;
}

export interface SendOptions {
  signal: AbortSignal;
  timeoutMs: number;
  /** On top of the address's own. */
  headers: Record<string, string>;
  batch?: BatchedPost;
}

/** What came of one request. */
export type Result = {
  /** `page`: something answered that is no model service, such as a web page. `aborted`: by the signal. */
  delivery: "answered" | "page" | "timeout" | "unreachable" | "reset" | "aborted";
  status?: number;
  /** The provider's own count. */
  tokens?: Tokens;
  /** The tier that the provider says it used, which sets the price. */
  serviceTier?: string;
  /** The server names itself as one that runs models locally, which its address may not tell. */
  isLocal?: boolean;
  /** The limits for a minute that its headers state. */
  limits?: { requests?: number; tokens?: number };
} & (
  | { reply: Reply; failure?: undefined }
  /** `text` is set, perhaps empty, if the model did write something, which is then paid for. */
  | { failure: Failure; text?: string; reply?: undefined }
);

export interface PreparedRequest {
  /** The length of what the model will read, with each attachment counted as the text of as many tokens. */
  inputChars: number;
  maxOutputTokens?: number;
  /** A lower `maxOutputTokens` in the request would leave less room to think. `Infinity` if it would be ignored. */
  leastOutputLimit?: number;
  /** Set if the provider caches only what is marked. */
  cacheable?: Cacheable;
  /** Gets at most one reply, and retries nothing. Never rejects. */
  send(options: SendOptions): Promise<Result>;
}

/** One model at one address. It translates, and decides nothing: retries and limits are the gateway's. */
export interface ModelClient {
  prepare(request: Request): PreparedRequest;
}
