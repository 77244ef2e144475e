import { onTestFinished } from "vitest";
import { Gateway } from "../../src/shared/gateway/gateway.ts";
import { addUsage, noUsage } from "../../src/shared/tasks/usage.ts";
import { runSubagent } from "../../src/worker/subagent/run-subagent.ts";
import { type ProviderHandler, type ProviderRequest, startProvider } from "../support/provider.ts";

export const API_KEY = "sk-test-0123456789";
export const CATEGORY = {
  type: "object",
  properties: { category: { type: "string", enum: ["bug", "question"] } },
  required: ["category"],
};

export const isProbe = (request: ProviderRequest) => request.user === "Reply with OK.";
export const httpError = (status: number, message: string, more = {}) => ({
  status,
  body: { error: { message, ...more } },
});

/** Answers the requests about `user` in turn, the last reply for ever, and all others with "OK". */
export function inTurn(...replies: any[]): ProviderHandler {
  let next = 0;
  return (request) => (isProbe(request) ? "OK" : replies[Math.min(next++, replies.length - 1)]);
}

export function rigAt(baseUrl: string, settings: any = {}) {
  const endpoint = { key: "main", id: "main", baseUrl, apiKey: API_KEY, headers: {}, ...settings.endpoint };
  const gateway = new Gateway({ endpoints: new Map([[endpoint.key, [endpoint]]]) });
  onTestFinished(() => gateway.close());
  const pinned = {
    name: "triage",
    description: "Triages",
    systemPrompt: "You triage tickets.",
    attempts: 3,
    timeoutMs: 60_000,
    maxSteps: 25,
    fingerprint: "f",
    tools: (settings.role?.tools ?? []).map((tool: any) => tool.name),
    model: {
      kind: "gateway",
      endpoint: endpoint.key,
      name: "simulated",
      price: { input: 1, output: 2 },
      ...settings.model,
    },
    ...settings.pinned,
  };
  const role = { pinned, tools: [], middleware: [], headers: {}, ...settings.role };
  const seen = { usage: noUsage(), outcomes: [] as string[], waits: [] as string[], steps: [] as any[] };
  const run = (description = "ticket", schema?: unknown, callerParts = {}) =>
    runSubagent({
      pinned,
      role,
      gateway,
      description,
      schema: schema === undefined ? undefined : JSON.stringify(schema),
      caller: {
        signal: new AbortController().signal,
        maySend: () => true,
        afterRequest({ outcome, usage }) {
          seen.outcomes.push(outcome);
          if (usage) addUsage(seen.usage, usage);
        },
        waiting: (message) => message && seen.waits.push(message),
        step: (step) => void seen.steps.push(step),
        ...callerParts,
      },
    }).then((end): any => (end.type === "closed" ? end.outcome : end));
  return { run, seen };
}

export async function simulatedProvider(handler: ProviderHandler) {
  const provider = await startProvider(handler);
  onTestFinished(() => provider.close());
  return provider;
}

/** One role on a gateway, against a simulated model. `asked` leaves out the gateway's probes. */
export async function rig(handler: ProviderHandler, settings: any = {}) {
  const provider = await simulatedProvider(handler);
  const asked = () => provider.requests.filter((request) => !isProbe(request));
  return { ...rigAt(provider.baseUrl, settings), provider, asked };
}
