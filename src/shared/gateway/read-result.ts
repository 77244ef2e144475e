import type { TaskErrorCode } from "../tasks/outcome.ts";
import type { Api, Reply, Tokens } from "./api.ts";
import { classifyError, type ProviderError, type Trouble } from "./classify.ts";
import type { HttpResult } from "./transport.ts";

/** What came of one request. A reply that is no answer comes with its trouble. */
export type Result = { tokens?: Tokens } & (
  | { trouble?: undefined; reply: Reply; body: object }
  | { trouble: Trouble; reply?: Reply }
);

type Fields = Record<string, unknown>;

const fieldsOf = (value: unknown): Fields => (value instanceof Object ? (value as Fields) : {});
const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

/** Reads the error out of the shapes that providers give it. One inside a 200 may carry its real status. */
export function providerErrorOf(status: number, body: unknown, text: string): ProviderError {
  const outer = fieldsOf(Array.isArray(body) ? body[0] : body);
  const inner = outer.error ?? fieldsOf(fieldsOf(outer.choices)[0]).error;
  const error = inner instanceof Object ? fieldsOf(inner) : outer;
  const code = error.type === "invalid_request_error" && !Number(error.code) ? 400 : Number(error.code);
  return {
    status: status < 300 && code >= 400 && code < 600 ? code : status,
    message: [error.message, inner, error.detail, text.trim()].find(isText) ?? "an empty reply",
    labels: [error.code, error.type, fieldsOf(error.details).error_code, fieldsOf(error.metadata).reason]
      .filter(isText)
      .join(" "),
    param: isText(error.param) ? error.param : undefined,
  };
}

/** Why a reply that the model did write is no answer. */
export function troubleWithReply({ finish, text, callsTools }: Reply): Trouble | undefined {
  const own = (code: TaskErrorCode, detail: string, retry = false): Trouble => ({
    whose: "task",
    code,
    detail,
    retry,
  });
  if (finish === "length")
    return own("truncated", "the reply was cut off at the length limit; raise maxOutputTokens");
  if (finish === "refused")
    return own("refused", text ? `it refused: ${text}` : "its content filter stopped the reply");
  return callsTools || text.trim() ? undefined : own("provider_error", "the reply was empty", true);
}

function parse(api: Api, text: string): { body?: Fields; reply?: Reply; tokens?: Tokens } {
  try {
    const body = fieldsOf(JSON.parse(text));
    return { body, tokens: api.tokens(body), reply: api.reply(body) };
  } catch {
    return {};
  }
}

export function readResult(api: Api, http: HttpResult): Result {
  if (http.kind !== "answered") {
    const code = http.kind === "timeout" ? "timeout" : "provider_error";
    const retry = http.kind !== "too_large";
    return { trouble: { whose: retry ? "unclear" : "task", code, retry, detail: http.detail } };
  }
  const { body, reply, tokens } = parse(api, http.text);
  if (http.status < 300 && body && !body.error && reply && reply.finish !== "error") {
    const trouble = troubleWithReply(reply);
    return trouble ? { trouble, reply, tokens } : { reply, body, tokens };
  }
  const advice = http.headers["x-should-retry"];
  const shouldRetry = advice === undefined ? undefined : advice === "true";
  return {
    tokens,
    trouble: classifyError({ ...providerErrorOf(http.status, body, http.text), shouldRetry }),
  };
}
