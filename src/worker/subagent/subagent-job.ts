import type { PinnedRole, Role } from "../../shared/config/roles.ts";
import type { Caller } from "../../shared/gateway/caller.ts";
import type { Gateway } from "../../shared/gateway/gateway.ts";
import type { JsonText } from "../../shared/json.ts";

export interface SubagentJob {
  /** From the run: the prompt, the model's settings, the tools' names and the limits. */
  pinned: PinnedRole;
  /** From this worker's config: the code. */
  role: Role;
  description: string;
  schema?: JsonText;
  gateway: Gateway;
  caller: Caller;
}
