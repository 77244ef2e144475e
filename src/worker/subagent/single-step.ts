import { answerFormat, askUntilValid, systemText } from "../../shared/agent/answer-format.ts";
import type { GatewayModel } from "../../shared/config/roles.ts";
import type { Message, Reply } from "../../shared/gateway/api.ts";
import { Attempts } from "../../shared/gateway/attempts.ts";
import { apiFor } from "../../shared/gateway/gateway.ts";
import type { JsonText } from "../../shared/json.ts";
import type { Reading } from "../../shared/schema/response-schema.ts";
import type { SubagentJob } from "./subagent-job.ts";

const NO_TOOLS: Reading = { ok: false, problem: "it calls a tool, and there are none" };

/** A role with nothing to call needs no graph, which would cost several times the request itself. */
export async function runSingleStep(job: SubagentJob, model: GatewayModel): Promise<JsonText> {
  const { pinned, role, gateway, caller } = job;
  const api = apiFor(model, false);
  const format = answerFormat(job.schema, model.structuredOutput);
  const attempts = new Attempts(pinned.attempts, caller);
  const system = systemText(pinned.systemPrompt, format);
  const messages: Message[] = system ? [{ role: "system", content: system }] : [];
  messages.push({ role: "user", content: job.description });

  const ask = async (repair: Message[]): Promise<Reply> => {
    const conversation = api.conversation(messages.concat(repair));
    const request = {
      model,
      api,
      conversation,
      schema: format.wire,
      headers: role.headers,
      timeoutMs: pinned.timeoutMs,
    };
    return (await gateway.send(request, caller, attempts)).reply;
  };
  const judge = (reply: Reply): Reading => (reply.callsTools ? NO_TOOLS : format.read(reply.text));
  return (await askUntilValid(ask, judge, attempts)).value;
}
