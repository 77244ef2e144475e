import type { PinnedRole, Role } from "../../shared/config/roles.ts";
import type { Caller } from "../../shared/gateway/caller.ts";
import type { Gateway } from "../../shared/gateway/gateway.ts";
import type { JsonObject, JsonText } from "../../shared/json.ts";
import type { TaskLoop } from "../task-loop.ts";

export interface SubagentJob {
  /** From the run: the prompt, the model's settings, the tools' names and the limits. */
  pinned: PinnedRole;
  /** From this worker's config: the code. */
  role: Role;
  description: string;
  schema?: JsonText;
  context?: JsonObject;
  gateway: Gateway;
  caller: Caller;
  /** Without it, the loop lives in memory alone. */
  loop?: TaskLoop;
}

/** A copy, so that a tool that changes it affects no other task. */
export function contextOf({ context = {} }: SubagentJob): JsonObject {
  return structuredClone(context);
}
