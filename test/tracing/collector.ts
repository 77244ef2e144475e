import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { listen } from "../support/http.ts";

const valueOf = (value) =>
  value.arrayValue ? value.arrayValue.values.map(valueOf) : Object.values(value)[0];
const attributesOf = (list = []) => Object.fromEntries(list.map(({ key, value }) => [key, valueOf(value)]));

export function setEnv(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** A stand-in for a collector, which takes OTLP's JSON over HTTP. `answer` can keep it from replying. */
export async function startCollector(answer = (response): unknown => response.end("{}")) {
  const spans: any[] = [];
  const server = createServer(async (request, response) => {
    const { resourceSpans }: any = await json(request);
    for (const { resource, scopeSpans } of resourceSpans) {
      for (const span of scopeSpans.flatMap((scope) => scope.spans)) {
        spans.push({
          ...span,
          attributes: attributesOf(span.attributes),
          resource: attributesOf(resource.attributes),
          path: request.url,
          headers: request.headers,
        });
      }
    }
    answer(response);
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: await listen(server),
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
  };
  return {
    env,
    spans,
    names: () => spans.map(({ name }) => name),
    named: (start: string) => spans.filter(({ name }) => name.startsWith(start)),
  };
}

export function expectOneTrace(spans) {
  const [root, ...others] = spans.filter(({ parentSpanId }) => !parentSpanId);
  expect(others).toEqual([]);
  for (const span of spans.filter((each) => each !== root)) {
    expect(span).toMatchObject({ traceId: root.traceId, parentSpanId: root.spanId });
    expect(BigInt(span.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(root.startTimeUnixNano));
    expect(BigInt(span.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(root.endTimeUnixNano));
  }
}
