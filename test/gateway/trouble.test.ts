import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { chatApi } from "../../src/shared/gateway/chat-api.ts";
import { readResult } from "../../src/shared/gateway/read-result.ts";
import { responsesApi } from "../../src/shared/gateway/responses-api.ts";
import { retryAfterMs } from "../../src/shared/gateway/waits.ts";
import { LIMITS } from "../../src/shared/limits.ts";
import { startProvider } from "../support/provider.ts";
import { freePort } from "../support/redis.ts";
import { API_KEY, httpError, inTurn, isProbe, never, rig, rigAt } from "./subagent-rig.ts";

const task = (code: string) => ({ whose: "task", code, retry: false });
const config = (setting: string) => ({ whose: "config", setting });
const [fleet, account, unclear] = [
  { whose: "fleet" },
  { whose: "account" },
  { whose: "unclear", retry: true },
];
const BILLING_CODES = [
  "insufficient_quota",
  "credit_balance_exhausted",
  "organization_spend_limit_exceeded",
  "project_spend_limit_exceeded",
  "organization_usage_limit_exceeded",
];

test.each<[number, object, object]>([
  [429, { code: "rate_limit_exceeded" }, fleet],
  [402, { message: "This request would exceed your in-flight budget" }, fleet],
  ...BILLING_CODES.flatMap((name): any => [
    [429, { code: name }, account],
    [429, { type: name }, account],
  ]),
  [402, {}, account],
  [429, { message: "You have reached your API usage limits" }, account],
  [400, { message: "Your credit balance is too low to access the API" }, account],
  [403, { message: "Key limit exceeded" }, account],
  [429, { message: "Request too large for the model on tokens per min" }, task("context_length")],
  [401, {}, config("apiKey")],
  [403, {}, { whose: "unclear", code: "refused", retry: false, setting: "apiKey" }],
  [404, { code: "model_not_found" }, { ...unclear, setting: "name" }],
  [404, { message: "Not found" }, { ...unclear, setting: "baseUrl" }],
  [400, { code: "unsupported_value", param: "temperature" }, config("temperature")],
  [400, { message: "'response_format' of type 'json_schema' is not supported" }, config("structuredOutput")],
  [400, { message: "Invalid schema for response_format: 'if' is not permitted" }, task("provider_error")],
  [400, { code: "context_length_exceeded" }, task("context_length")],
  [400, { type: "exceed_context_size_error" }, task("context_length")],
  [400, { message: "'max_tokens' is too large: the maximum context length is 8" }, task("context_length")],
  [413, {}, task("context_length")],
  [400, { code: "content_filter" }, task("refused")],
  [400, {}, task("provider_error")],
  [422, {}, task("provider_error")],
  ...[408, 409, 500, 503, 529, 200].map((status): any => [status, {}, unclear]),
  [200, { code: 429 }, fleet],
  [200, { code: "insufficient_quota" }, account],
])("HTTP %i with %j is %j", (status, error, trouble) => {
  const text = JSON.stringify({ error: { message: "no", ...error } });
  expect(readResult(chatApi, { kind: "answered", status, headers: {}, text }).trouble).toMatchObject(trouble);
});

test("whatever a body holds, it is read as trouble or as a reply with something in it", async () => {
  const odd = fc.jsonValue({ maxDepth: 2 });
  const message = fc.record({ content: odd, refusal: odd, tool_calls: odd }, { requiredKeys: [] });
  const choices = fc.oneof(odd, fc.array(fc.record({ message })));
  const body = fc.record({ choices, output: odd, usage: odd, error: odd }, { requiredKeys: [] });
  const holds = fc.asyncProperty(
    fc.constantFrom(chatApi, responsesApi),
    fc.oneof(odd, body),
    (api, value) => {
      const { trouble, reply } = readResult(api, {
        kind: "answered",
        status: 200,
        headers: {},
        text: JSON.stringify(value),
      });
      expect(trouble !== undefined || reply.callsTools || reply.text.trim() !== "").toBe(true);
    },
  );
  await fc.assert(holds, { seed: 1, numRuns: 500 });
});

test("the wait comes from retry-after-ms first, then from seconds or a date", () => {
  expect(retryAfterMs({ "retry-after-ms": "20", "retry-after": "9" }, 0)).toBe(20);
  expect(retryAfterMs({ "retry-after": "2" }, 0)).toBe(2000);
  expect(retryAfterMs({ "retry-after": new Date(5000).toUTCString() }, 1000)).toBe(4000);
  expect(retryAfterMs({}, 0)).toBeUndefined();
});

test("a 429 costs no attempt", async () => {
  const limited = httpError(429, "slow down");
  const replies = inTurn(limited, { ...limited, headers: { "retry-after-ms": "5" } }, "fine");
  const { run, seen } = await rig(replies, { pinned: { attempts: 1 } });
  expect(await run()).toMatchObject({ ok: true });
  expect(seen.outcomes).toEqual(["rate_limited", "rate_limited", "ok"]);
});

test("x-should-retry: false ends the retries", async () => {
  const { run, asked } = await rig(
    inTurn({ ...httpError(500, "no"), headers: { "x-should-retry": "false" } }),
  );
  expect(await run()).toMatchObject({ code: "provider_error" });
  expect(asked()).toHaveLength(1);
});

test("an outage costs no attempts, its waiters share a probe, and they go on by themselves", async () => {
  let down = true;
  const { run, seen, provider } = await rig(() => (down ? httpError(503, "down") : "fine"), {
    pinned: { attempts: 1 },
  });
  const outcomes = Promise.all(Array.from({ length: 50 }, () => run()));
  await expect.poll(() => seen.waits.length).toBe(50);
  down = false;
  expect((await outcomes).filter(({ ok }) => ok)).toHaveLength(50);
  expect(provider.requests.filter(isProbe).length).toBeLessThan(15);
  expect(seen.waits[0]).toContain('"simulated" is not answering');
});

test("when the waiter that probes is cancelled, another takes over", async () => {
  const stop = new AbortController();
  let down = true;
  const { run, seen, provider } = await rig((request) =>
    !down ? "fine" : isProbe(request) ? never() : httpError(503, "down"),
  );
  const first = run("first", undefined, { signal: stop.signal }).catch((reason) => reason);
  await expect.poll(() => provider.requests.some(isProbe)).toBe(true);
  const second = run("second");
  await expect.poll(() => seen.outcomes.length).toBe(2);
  down = false;
  stop.abort("cancelled");
  expect(await first).toBe("cancelled");
  expect(await second).toMatchObject({ ok: true });
});

test("a server that has answered and then refuses connections is waited for", async () => {
  const provider = await startProvider(() => "fine", await freePort());
  const { run, seen } = rigAt(provider.baseUrl, { pinned: { attempts: 1 } });
  await run();
  await provider.close();
  const outcome = run();
  await expect.poll(() => seen.waits.length).toBe(1);
  onTestFinished((await startProvider(() => "back", Number(new URL(provider.baseUrl).port))).close);
  expect(await outcome).toEqual({ ok: true, value: '"back"' });
});

test("an address that refuses connections and has never answered pauses, naming the variable", async () => {
  const provider = await startProvider(() => "fine", await freePort());
  await provider.close();
  const { run } = rigAt(provider.baseUrl, { endpoint: { key: "$env" } });
  await expect(run()).rejects.toMatchObject({
    pause: { reason: "config", message: expect.stringContaining("OPENAI_BASE_URL") },
  });
});

test("a ticket that always hangs fails with timeout while the model works", async () => {
  const { run } = await rig(({ user }) => (user === "hang" ? never() : "fine"), {
    pinned: { timeoutMs: 1000, attempts: 2 },
  });
  await run();
  expect(await run("hang")).toMatchObject({ code: "timeout" });
});

test.each([
  [403, "refused", "models.main.apiKey"],
  [404, "provider_error", "models.main.baseUrl"],
])("a %i is one task's %s while others succeed, and otherwise a pause", async (status, code, setting) => {
  expect(await (await rig(inTurn(httpError(status, "no")))).run()).toMatchObject({ code });
  await expect((await rig(() => httpError(status, "no"))).run()).rejects.toThrow(setting);
});

test("no credit pauses for billing, and no key or header value is repeated", async () => {
  const { run, provider } = await rig(
    ({ headers }) => httpError(402, `${JSON.stringify(headers)} team-secret sk-te*****6789`),
    {
      endpoint: { headers: { "X-Team": "Token team-secret", "X-Role": "replaced" } },
      role: { headers: { "x-role": "role-secret" } },
    },
  );
  const { pause } = (await run().catch((error) => error)) as any;
  expect(pause.reason).toBe("billing");
  expect(pause.message).not.toMatch(/secret|6789/);
  expect(provider.requests[0].headers).toMatchObject({
    authorization: `Bearer ${API_KEY}`,
    "x-role": "role-secret",
  });
});

test("a reply past the size limit fails the task", async () => {
  const { run } = await rig(() => "x".repeat(LIMITS.replyBytes));
  expect(await run()).toMatchObject({ code: "provider_error", message: expect.stringContaining("bytes") });
});

test("a role with no model pauses", async () => {
  const { run } = await rig(() => "fine", { pinned: { model: null } });
  await expect(run()).rejects.toMatchObject({ pause: { reason: "config" } });
});
