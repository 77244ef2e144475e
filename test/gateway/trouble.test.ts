import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../src/shared/limits.ts";
import { never } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { freePort } from "../support/redis.ts";
import { API_KEY, httpError, inTurn, isProbe, rig, rigAt } from "./subagent-rig.ts";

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
  await expect.poll(() => seen.waits.length).toBeGreaterThanOrEqual(50);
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
  const first = run("first", undefined, { signal: stop.signal });
  await expect.poll(() => provider.requests.some(isProbe)).toBe(true);
  const second = run("second");
  await expect.poll(() => seen.outcomes.length).toBe(2);
  down = false;
  stop.abort("cancelled");
  expect(await first).toEqual({ type: "requeue" });
  expect(await second).toMatchObject({ ok: true });
});

test("a server that has answered and then refuses connections is waited for", async () => {
  const provider = await startProvider(() => "fine", await freePort());
  const { run, seen } = rigAt(provider.baseUrl, { pinned: { attempts: 1 } });
  await run();
  await provider.close();
  const outcome = run();
  await expect.poll(() => seen.waits.length).toBeGreaterThan(0);
  onTestFinished((await startProvider(() => "back", Number(new URL(provider.baseUrl).port))).close);
  expect(await outcome).toEqual({ ok: true, value: '"back"' });
});

test("an address that refuses connections and has never answered pauses, naming the variable", async () => {
  const provider = await startProvider(() => "fine", await freePort());
  await provider.close();
  const { run } = rigAt(provider.baseUrl, { endpoint: { key: "$env" } });
  expect(await run()).toMatchObject({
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
  expect((await (await rig(() => httpError(status, "no"))).run()).pause.message).toContain(setting);
});

test("no credit pauses for billing, and no key or header value is repeated", async () => {
  const { run, provider } = await rig(
    ({ headers }) => httpError(402, `${JSON.stringify(headers)} team-secret sk-te*****6789`),
    {
      endpoint: { headers: { "X-Team": "Token team-secret", "X-Role": "replaced" } },
      role: { headers: { "x-role": "role-secret" } },
    },
  );
  const { pause } = await run();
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
  expect(await run()).toMatchObject({ pause: { reason: "config" } });
});
