import type { Api, ApiContext } from "../api.ts";
import { pageAsset, pagePaths } from "../page/assets.ts";

const OPEN = { config: { access: "open" }, schema: { hide: true }, exposeHeadRoute: true } as const;

/** What needs no token. */
export function openRoutes(app: Api, { yard }: ApiContext): void {
  app.get("/healthz", OPEN, () => "ok\n");
  app.get("/readyz", OPEN, async (_, reply) => {
    const readiness = await yard.readiness();
    return readiness.ready ? "ok\n" : reply.code(503).send(`${readiness.reason}\n`);
  });
  app.get("/metrics", OPEN, async (_, reply) => {
    const { contentType, text } = await yard.metrics();
    return reply.type(contentType).send(text);
  });

  for (const path of pagePaths) {
    app.get(path, OPEN, async (_, reply) => {
      const { headers, body } = await pageAsset(path);
      return reply.headers(headers).send(body);
    });
  }
}
