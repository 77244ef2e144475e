// The simulated provider's process. It shares the cores with what is measured, so it does very little.
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { answer, type ChatRequest } from "./answer.ts";
import type { ProviderOptions, ProviderRecord } from "./start.ts";

const CHARS_PER_TOKEN = 4;
const BACKLOG = 8192;
const { latencyMs = 0 } = JSON.parse(process.argv[2]!) as ProviderOptions;

let record = emptyRecord();
let cpuBefore = process.cpuUsage();
let inFlight = 0;
let replies = 0;

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (!request.url?.endsWith("/chat/completions")) {
    response.writeHead(404).end("The simulated provider serves only Chat Completions.");
    return;
  }
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    record.firstRequestAtMs ??= Date.now();
    record.peakInFlight = Math.max(record.peakInFlight, ++inFlight);
    const completion = complete(Buffer.concat(chunks));
    if (latencyMs > 0) setTimeout(send, latencyMs, response, completion);
    else send(response, completion);
  });
});
server.listen(0, "127.0.0.1", BACKLOG, () => process.send!((server.address() as AddressInfo).port));

process.on("disconnect", () => process.exit());
process.on("message", () => {
  const { user, system } = process.cpuUsage(cpuBefore);
  process.send!({ ...record, cpuSeconds: (user + system) / 1e6 });
  record = emptyRecord();
  cpuBefore = process.cpuUsage();
});

function complete(body: Buffer): string {
  const request = JSON.parse(body.toString()) as ChatRequest;
  const { role, content, call } = answer(request);
  const input = Math.ceil(body.length / CHARS_PER_TOKEN);
  const output = Math.ceil((content ?? call!.arguments).length / CHARS_PER_TOKEN);
  record.requests += 1;
  record.requestsByRole[role] = (record.requestsByRole[role] ?? 0) + 1;
  record.requestBytes += body.length;
  record.inputTokens += input;
  record.outputTokens += output;
  replies += 1;
  const toolCalls = call && [{ id: `call_${replies}`, type: "function", function: call }];
  return JSON.stringify({
    id: `simulated-${replies}`,
    object: "chat.completion",
    created: 0,
    model: request.model,
    choices: [
      {
        index: 0,
        message: { role: "assistant", content, tool_calls: toolCalls },
        finish_reason: call ? "tool_calls" : "stop",
      },
    ],
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  });
}

function send(response: ServerResponse, completion: string): void {
  inFlight -= 1;
  record.lastReplyAtMs = Date.now();
  response.setHeader("content-type", "application/json").end(completion);
}

function emptyRecord(): Omit<ProviderRecord, "cpuSeconds"> {
  return {
    requests: 0,
    requestsByRole: {},
    requestBytes: 0,
    inputTokens: 0,
    outputTokens: 0,
    peakInFlight: 0,
  };
}
