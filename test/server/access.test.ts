import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isSignedLink, signLink, tokenFor } from "../../src/server/access.ts";
import { createProject } from "../support/project.ts";
import { serveHere } from "./serve.ts";

test("every described route needs the token; health, metrics and the page don't", async () => {
  const { url, get, token } = await serveHere(await createProject());
  const { paths } = await get("/api/openapi.json");
  const routes = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replaceAll(/\{\w+\}/g, "1")]),
  );
  expect(routes.length).toBeGreaterThan(20);
  for (const [method, path] of routes) {
    for (const authorization of ["", "Bearer wrong", `Bearer ${token}x`, token]) {
      const { status } = await fetch(url + path, { method, headers: { authorization } });
      expect([method, path, status]).toEqual([method, path, 401]);
    }
  }
  for (const path of ["/healthz", "/readyz", "/metrics", "/"])
    expect((await fetch(url + path)).status).toBe(200);

  const { headers } = await fetch(url);
  expect(headers.get("content-security-policy")).toMatch(/script-src 'self'(;|$)/);
  expect(headers.get("x-content-type-options")).toBe("nosniff");
});

test("on loopback without a token, serve prints a link that holds one in its fragment", async () => {
  const project = await createProject();
  const serve = project.start(["serve", "--port", "0", "--no-worker"]);
  await serve.said("Serving at");
  await expect.poll(() => serve.output.stdout).toContain("\n");
  const link = new URL(serve.output.stdout.trim());
  const token = new URLSearchParams(link.hash.slice(1)).get("token")!;

  const headers = { authorization: `Bearer ${token}` };
  expect((await fetch(`${link.origin}/api/project`, { headers })).status).toBe(200);
  expect(serve.output.stderr).not.toContain(token);

  const second = await project.cli("serve", "--port", link.port);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("Choose another --port") });
});

test("an address that other machines can reach needs a long token", () => {
  for (const host of ["0.0.0.0", "::", "", "192.0.2.1", "127.example.com"]) {
    expect(() => tokenFor(host, undefined)).toThrow("TASKYARD_TOKEN");
    expect(() => tokenFor(host, "short")).toThrow("16 characters");
  }
  for (const host of ["127.0.0.1", "::1", "localhost"]) expect(tokenFor(host, "")).toHaveLength(32);
});

test("a signed link works only unchanged, for a minute, and under its own token", async () => {
  const link = signLink("/api/runs/a/export?format=csv", "token", 1000);
  expect(isSignedLink(link, "token", 60_000)).toBe(true);
  expect(isSignedLink(link, "token", 61_000)).toBe(false);
  expect(isSignedLink(link, "other", 1000)).toBe(false);
  await fc.assert(
    fc.property(fc.nat(link.length), fc.string(), (at, text) => {
      const changed = link.slice(0, at) + text + link.slice(at + 1);
      return isSignedLink(changed, "token", 1000) === (changed === link);
    }),
    { seed: 1 },
  );
});
