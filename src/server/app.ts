import swagger from "@fastify/swagger";
import Fastify, { type FastifyReply, type FastifyRequest } from "fastify";
import { jsonSchemaTransform } from "fastify-type-provider-zod";
import type { z } from "zod";
import type { Logger } from "../index.ts";
import { parseJsonObject } from "../files/json-body.ts";
import { checked } from "../library/server-parts.ts";
import { messageOf } from "../shared/errors.ts";
import { bearsToken, isForReviewers, isSignedLink } from "./access.ts";
import type { Api, ApiContext, RequestTypes } from "./api.ts";
import { HttpError, toHttpError } from "./http-error.ts";
import { JSON_BODY_BYTES } from "./limits.ts";
import { refusal } from "./replies.ts";
import { approvalRoutes } from "./routes/approvals.ts";
import { controlRoutes } from "./routes/control.ts";
import { exportRoutes } from "./routes/export.ts";
import { fleetRoutes, VERSION } from "./routes/fleet.ts";
import { forgetRoutes } from "./routes/forget.ts";
import { hookRoutes } from "./routes/hooks.ts";
import { inspectRoutes } from "./routes/inspect.ts";
import { openRoutes } from "./routes/open.ts";
import { interpreterRoutes } from "./routes/interpreter.ts";
import { reviewRoutes } from "./routes/review.ts";
import { runRoutes } from "./routes/runs.ts";
import { distillRoutes } from "./routes/distill.ts";
import { scoreRoutes } from "./routes/scores.ts";
import { submitRoutes } from "./routes/submit.ts";
import { workflowRoutes } from "./routes/workflows.ts";

const ROUTES = [
  runRoutes,
  inspectRoutes,
  scoreRoutes,
  distillRoutes,
  exportRoutes,
  reviewRoutes,
  controlRoutes,
  forgetRoutes,
  approvalRoutes,
  fleetRoutes,
  interpreterRoutes,
  workflowRoutes,
  hookRoutes,
  openRoutes,
];
const PART_NAMES: Record<string, string> = { body: "The body", querystring: "The query", params: "The path" };

/** The page's files bring their own policy. */
const SAFE_HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

function checkAccess(request: FastifyRequest, { token, reviewToken, yard }: ApiContext): void {
  const { access } = request.routeOptions.config;
  if (access === "open") return;
  const linked = access === "token or link" && isSignedLink(request.url, token, Date.now());
  if (!linked && !bearsToken(request.headers.authorization, token)) {
    if (!reviewToken || !bearsToken(request.headers.authorization, reviewToken))
      throw new HttpError(401, 'The token is missing or wrong. Send it as "Authorization: Bearer TOKEN".');
    if (!isForReviewers(request.method, request.routeOptions.url))
      throw new HttpError(403, "The review token can only read runs and correct rows.");
  }
  if (!yard.reachable)
    throw new HttpError(503, "The server has lost its connection to Redis. Try again soon.");
}

export async function buildApp(context: ApiContext, logger?: Logger): Promise<Api> {
  const refuse = (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    const { status, body } = toHttpError(error);
    if (status === 500) logger?.error({ route: request.routeOptions.url }, messageOf(error));
    if (status === 401) reply.header("www-authenticate", "Bearer");
    // Closing on a client that is still sending would give it a broken pipe in place of this reply.
    if (status === 413) reply.removeHeader("connection");
    void reply.code(status).removeHeader("content-disposition").type("application/json").send(body);
  };
  const app: Api = Fastify({
    bodyLimit: JSON_BODY_BYTES,
    // How long a request may take to arrive. Its reply may take longer.
    requestTimeout: 900_000,
    routerOptions: { maxParamLength: 1000 },
    // A HEAD of a download would read all of it.
    exposeHeadRoutes: false,
    frameworkErrors: refuse,
  }).withTypeProvider<RequestTypes>();

  app.setErrorHandler(refuse);
  app.setNotFoundHandler(() => {
    throw new HttpError(404, "There is no such route. GET /api/openapi.json lists them.");
  });
  app.addHook("onRequest", async (request, reply) => {
    reply.headers(SAFE_HEADERS);
    checkAccess(request, context);
  });
  app.addHook("onRoute", ({ schema }) => {
    if (schema) schema.response = { "4xx": refusal, ...(schema.response as object) };
  });

  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "string" }, async (_: unknown, text: string) =>
    text === "" ? {} : parseJsonObject(text, "the body"),
  );
  app.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (value: object | null) => ({
    value: checked(schema, { ...value }, PART_NAMES[httpPart!]!),
  }));
  app.setSerializerCompiler(() => (reply) => JSON.stringify(reply));

  await app.register(swagger, {
    transform: (described) => {
      const { form } = described.route.config ?? {};
      const formParts = form && { body: form, consumes: ["multipart/form-data"] };
      return jsonSchemaTransform({ ...described, schema: { ...described.schema, ...formParts } });
    },
    openapi: {
      openapi: "3.1.0",
      info: { title: "Taskyard", version: VERSION },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
  });
  app.get("/api/openapi.json", { schema: { summary: "This description" } }, () => app.swagger());
  await submitRoutes(app, context);
  for (const addRoutes of ROUTES) addRoutes(app, context);
  return app;
}
