import { LRUCache } from "lru-cache";
import { buildAgent, type Graph } from "../../shared/agent/build-agent.ts";
import { gatewayChatModel } from "../../shared/agent/gateway-chat-model.ts";
import { loadOwnModel, ownSecrets } from "../../shared/agent/own-model.ts";
import {
  type GatewayModel,
  type OwnModel,
  type PinnedRole,
  type Role,
  toolOfRole,
} from "../../shared/config/roles.ts";
import { PauseError } from "../../shared/gateway/caller.ts";
import { taskFileTools } from "../../shared/workspace/file-tools.ts";
import { plainLoop } from "./plain-loop.ts";

const agents = new WeakMap<Role, LRUCache<string, Promise<Graph>>>();

/** The agent for a role as a run has pinned it, built once. */
export function agentFor(
  pinned: PinnedRole,
  model: GatewayModel | OwnModel,
  role: Role,
  plain: boolean,
): Promise<Graph> {
  const built = agents.get(role) ?? new LRUCache({ max: 20 });
  agents.set(role, built);
  // The fingerprint leaves out what doesn't shape answers, such as the price.
  const key = `${plain} ${pinned.fingerprint} ${JSON.stringify(model)}`;
  let agent = built.get(key);
  if (!agent) {
    built.set(key, (agent = build(pinned, model, role, plain)));
    agent.catch(() => built.delete(key));
  }
  return agent;
}

async function build(
  pinned: PinnedRole,
  model: GatewayModel | OwnModel,
  role: Role,
  plain: boolean,
): Promise<Graph> {
  const tools = pinned.tools.map((name) => {
    const tool = toolOfRole(role, name);
    if (tool) return tool;
    const message = `Role "${pinned.name}" needs the tool "${name}", which this worker's config lacks. Add it to the role's \`tools\`.`;
    throw new PauseError({ reason: "config", message });
  });
  tools.push(...taskFileTools(pinned));
  const chatModel =
    model.kind === "gateway"
      ? gatewayChatModel(model, tools.length > 0)
      : (role.chatModel ?? (await loadOwnModel(model.name, ownSecrets(undefined))));
  return (plain ? plainLoop : buildAgent)({
    model: chatModel,
    systemPrompt: pinned.systemPrompt,
    tools,
    middleware: role.middleware,
  });
}
