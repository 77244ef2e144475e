import { NodeInterrupt } from "@langchain/langgraph";
import { AgentScope } from "../../shared/agent/langchain/scope.ts";

/**
 * Waits for something that a tool has asked of the run. LangGraph would turn an error into a message for the model,
 * so an error halts the agent instead. `undefined` means that the run has stopped: that interrupts the graph, which
 * lets the turn's other tools finish, and calls this one again on resume.
 */
export async function awaitInTool<T>(step: Promise<T | undefined>): Promise<T> {
  const result = await AgentScope.current().vital(step);
  if (result === undefined) throw new NodeInterrupt("The run has stopped.");
  return result;
}
