import { rm } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { listen } from "../support/http.ts";
import { API_KEY, createProject, type ProjectOptions } from "../support/project.ts";

const signal = new AbortController().signal;

type Answer = [status: number, body?: unknown, headers?: Record<string, string>];

/** A JSON server on loopback for the length of a test. `intercept` may answer first, or pass the request on. */
export async function serveJson(handle: (request: any) => Answer | Promise<Answer>) {
  const api = { url: "", requests: [] as any[], intercept: (request, pass): any => pass(request) };
  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url!, api.url);
    const sent = await text(incoming);
    const { method, headers } = incoming;
    const request = {
      method,
      path,
      headers,
      query: Object.fromEntries(searchParams),
      body: sent ? JSON.parse(sent) : undefined,
    };
    api.requests.push(request);
    const answer = await api.intercept(request, handle);
    if (!answer) return void response.destroy();
    response
      .writeHead(answer[0], { "content-type": "application/json", ...answer[2] })
      .end(JSON.stringify(answer[1]));
  });
  api.url = await listen(server);
  return api;
}

/** Calls a connector for one ticket as the outbox does, and keeps the state that it saves. */
export function outboxFor(connector, key: number | string = 1, workflow = "triage") {
  const ticket = {
    state: undefined as any,
    deliver: (result) => connector.deliver(deliveryOf(result)),
    preview: (result) => connector.preview(deliveryOf(result)),
  };
  const deliveryOf = (result) => ({
    key: String(key),
    input: { id: key },
    result,
    idempotencyKey: `${workflow}:${key}:1`,
    state: ticket.state,
    saveState: async (state) => void (ticket.state = structuredClone(state)),
    signal,
  });
  return ticket;
}

export async function pollOnce(connector, cursor?) {
  const pages = await Array.fromAsync<any>(connector.source({ cursor, signal }));
  return { rows: pages.flatMap(({ rows }) => rows).filter(Boolean), cursor: pages.at(-1).cursor };
}

/** A mapping that writes whatever a test gives as the result. */
export const AS_GIVEN = {
  labels: (result) => result.labels,
  allowedLabels: ["bug", "question"],
  fields: (result) => result.fields,
  comment: (result) => result.comment,
};

/** The starter's classifier: a ticket's category is the last one that it names. */
const classify = ({ user }) => ({
  json: { category: user.match(/bug|feature|question/g)?.at(-1) ?? "unknown", reason: user },
});

/** What `init --github` or `init --zendesk` writes, with a `.env`, and with each of `edits` made to the config. */
export async function initProject(
  connector: string,
  env: object,
  edits: [string, string][] = [],
  model: ProjectOptions["model"] = classify,
) {
  const project = await createProject({ model });
  await rm(join(project.directory, "taskyard.config.mjs"));
  expect(await project.command("init", `--${connector}`)).toMatchObject({ code: 0 });
  let config = await project.read("taskyard.config.mjs");
  for (const [from, to] of [...edits, ["export default {", `$& namespace: "${project.config.namespace}",`]]) {
    expect(config).toContain(from);
    config = config.replace(from, to);
  }
  await project.write("taskyard.config.mjs", config);
  const variables = Object.entries({
    OPENAI_API_KEY: API_KEY,
    OPENAI_BASE_URL: project.provider.baseUrl,
    ...env,
  });
  await project.write(".env", variables.map(([name, value]) => `${name}=${value}\n`).join(""));
  return project;
}
