import { fork } from "node:child_process";
import { once } from "node:events";
import type { Bench } from "../case.ts";

export interface ProviderOptions {
  /** How long each reply takes. Default: no time. */
  latencyMs?: number;
}

export interface ProviderRecord {
  requests: number;
  requestsByRole: Record<string, number>;
  requestBytes: number;
  inputTokens: number;
  outputTokens: number;
  peakInFlight: number;
  firstRequestAtMs?: number;
  lastReplyAtMs?: number;
  cpuSeconds: number;
}

export interface Provider {
  baseUrl: string;
  /** What the provider has seen since the last call. */
  takeRecord(): Promise<ProviderRecord>;
}

/** A simulated OpenAI-compatible provider on loopback, in its own process until the case ends. */
export async function startProvider(bench: Bench, options: ProviderOptions = {}): Promise<Provider> {
  const child = fork(new URL("server.ts", import.meta.url), [JSON.stringify(options)], { execArgv: [] });
  const exited = once(child, "exit");
  bench.defer(() => child.kill() && exited);

  async function nextMessage<Message>(): Promise<Message> {
    const died = exited.then(() => Promise.reject(new Error("The simulated provider exited.")));
    const [message] = await Promise.race([once(child, "message"), died]);
    return message as Message;
  }

  return {
    baseUrl: `http://127.0.0.1:${await nextMessage<number>()}/v1`,
    takeRecord() {
      child.send("record");
      return nextMessage();
    },
  };
}
