import { getConfig } from "@langchain/langgraph";

/** The channel that starts a node of the graph. */
const triggerOf = (node: string): string => `branch:to:${node}`;

/** LangGraph's own access to the channels of the graph that is running. Deep Agents' state backend uses it too. */
interface Channels {
  __pregel_read: (channel: string) => unknown;
  __pregel_send(writes: [channel: string, value: unknown][]): void;
}

function channels(): Channels {
  return getConfig().configurable as Channels;
}

/** The whole of a state key, whichever middleware declared it. `undefined` if the agent has no such key. */
export function readState<T>(key: string): T | null | undefined {
  const { __pregel_read: read } = channels();
  if (typeof read !== "function")
    throw new Error("This version of LangGraph gives no access to the agent's state.");
  try {
    return (read(key) as T | undefined) ?? null;
  } catch {
    return undefined;
  }
}

/** Takes effect when the current step ends. */
export function writeState(key: string, value: unknown): void {
  channels().__pregel_send([[key, value]]);
}

/** Whether the agent has approval rules. The rules themselves are private to the middleware that enforces them. */
export function hasApprovalRules(): boolean {
  const hasNode = (node: string): boolean => readState(triggerOf(node)) !== undefined;
  // Every agent has the second. If that can't be seen either, LangGraph has changed, and it is safer to say yes.
  return hasNode("HumanInTheLoopMiddleware.after_model") || !hasNode("model_request");
}
