import { createHmac, hash, randomBytes, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { UsageError } from "../index.ts";

const LEAST_TOKEN_CHARS = 16;
const LINK_LIFE_MS = 60_000;

/** All that the review token may do. A route that isn't named here refuses it. */
const REVIEWERS_ROUTES = new Set([
  "GET /api/openapi.json",
  "GET /api/project",
  "GET /api/runs",
  "GET /api/runs/:id",
  "GET /api/runs/:id/compare/:other",
  "GET /api/runs/:id/events",
  "GET /api/runs/:id/export",
  "GET /api/runs/:id/report",
  "GET /api/runs/:id/rows",
  "GET /api/runs/:id/rows/:row",
  "GET /api/runs/:id/score",
  "GET /api/runs/:id/scripts",
  "GET /api/runs/:id/spread",
  "GET /api/runs/:id/tasks",
  "GET /api/runs/:id/tasks/:seq",
  "GET /api/runs/:id/timeline",
  "POST /api/runs/:id/export-link",
  "POST /api/runs/:id/review",
  "POST /api/runs/:id/review/holds",
  "POST /api/runs/:id/rows/:row/correction",
  "DELETE /api/runs/:id/rows/:row/correction",
]);

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return host === "localhost" || loopback.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
}

/** The given token, or on loopback a new one. */
export function tokenFor(host: string, given: string | undefined, variable = "TASKYARD_TOKEN"): string {
  const advice = `Set ${variable} to a long random text, such as the output of "openssl rand -hex 32".`;
  const local = isLoopback(host);
  if (!given) {
    if (local) return randomBytes(24).toString("base64url");
    throw new UsageError(`Other machines can reach ${host}, so the server needs a token. ${advice}`);
  }
  if (!/^[!-~]+$/.test(given)) {
    throw new UsageError(`The token has a space, or a character that a header can't carry. ${advice}`);
  }
  if (local || given.length >= LEAST_TOKEN_CHARS) return given;
  throw new UsageError(
    `Other machines can reach ${host}, so the token needs ${LEAST_TOKEN_CHARS} characters or more. ${advice}`,
  );
}

/** There is none unless it is given. */
export function reviewTokenFor(host: string, given: string | undefined, token: string): string | undefined {
  if (given === token) {
    throw new UsageError(
      "TASKYARD_REVIEW_TOKEN is the same as TASKYARD_TOKEN, so a reviewer could do everything. Change one of them.",
    );
  }
  return given ? tokenFor(host, given, "TASKYARD_REVIEW_TOKEN") : undefined;
}

export function isForReviewers(method: string, route: string | undefined): boolean {
  return REVIEWERS_ROUTES.has(`${method} ${route}`);
}

/** Takes the same time wherever they differ, and whatever their lengths. */
function isSame(offered: string, secret: string): boolean {
  return timingSafeEqual(hash("sha256", offered, "buffer"), hash("sha256", secret, "buffer"));
}

export function bearsToken(authorization: string | undefined, token: string): boolean {
  return isSame(/^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1] ?? "", token);
}

function signature(text: string, token: string): string {
  return createHmac("sha256", token).update(text).digest("base64url");
}

/** A browser's download can't carry a header. This lets one address, which has a query, be fetched for a minute. */
export function signLink(pathAndQuery: string, token: string, nowMs: number): string {
  const expiring = `${pathAndQuery}&expires=${nowMs + LINK_LIFE_MS}`;
  return `${expiring}&signature=${signature(expiring, token)}`;
}

export function isSignedLink(url: string, token: string, nowMs: number): boolean {
  const [, expiring, expires, offered] = /^(.*&expires=(\d+))&signature=([\w-]+)$/.exec(url) ?? [];
  return Number(expires) > nowMs && isSame(offered!, signature(expiring!, token));
}
