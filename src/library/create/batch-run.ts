import { expectedHeapBytes, roomForRows } from "../../orchestrator/script/row-feed.ts";
import { type Config, declaredRoles } from "../../shared/config/resolve.ts";
import type { ConfiguredModel, PinnedRole, Role } from "../../shared/config/roles.ts";
import { faultError } from "../../shared/errors.ts";
import { batchPriceOf } from "../../shared/gateway/batch-price.ts";
import { safeDetail, secretsOf } from "../../shared/gateway/explain.ts";
import { batchClient } from "../../shared/model/batch/batch-client.ts";
import { BatchApiError } from "../../shared/model/batch/batch-http.ts";
import { dialectOf } from "../../shared/model/dialects.ts";
import { Transport } from "../../shared/model/transport.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import type { RunOptions } from "./run-options.ts";

const MOST_HEAP_BYTES = 2 ** 30;
/** A row may have many tasks at once, with descriptions longer than itself. Heap that isn't used costs nothing. */
const HEAP_MARGIN = 16;
const ASK_MS = 30_000;

/** Refuses a role whose model has no batch API. A script's roles are those that it names, if it names any. */
export async function checkBatchApis(config: Config, code: string, { simulate }: RunOptions): Promise<void> {
  const roles = [...config.roles.values()];
  const isNamed = ({ pinned }: Role): boolean => code.includes(pinned.name);
  const isComputed = /subagentType\s*(?:[,}]|:\s*(?!["'][\w.-]+["']\s*[,}])\S)/.test(code);
  const unnamed = isComputed || !roles.some(isNamed) ? declaredRoles(config) : [];
  const used = roles.filter((role) => isNamed(role) || unnamed.includes(role));
  const checked = new Set<string>();
  for (const role of used) {
    const { name, model } = role.pinned;
    const key = model?.kind === "gateway" ? model.endpoint : name;
    if (!model || checked.has(key)) continue;
    checked.add(key);
    const why =
      model.kind === "own"
        ? "only models that Taskyard calls itself can be batched, and not LangChain's or a runnable's"
        : await whyNoBatches(model, role, config, simulate === true);
    if (!why) continue;
    const problem = `Model "${model.name}", of the role "${name}", has no batch API: ${why}.`;
    throw faultError({ field: "batch", problem }, "Leave out --batch.");
  }
}

/** A server that isn't known may be a proxy of one that has batches, so it is asked. */
async function whyNoBatches(
  model: ConfiguredModel,
  role: Role,
  config: Config,
  isDryRun: boolean,
): Promise<string | undefined> {
  const first = config.endpoints.get(model.endpoint)![0]!;
  const endpoint = { ...first, headers: { ...first.headers, ...role.headers } };
  const dialect = dialectOf(endpoint);
  const api = model.api ?? dialect.api ?? "chat";
  if (dialect.hasBatches && (dialect.api === "anthropic") === (api === "anthropic")) return undefined;
  if (dialect.hosting !== "unknown")
    return `Taskyard sends batches to the own APIs of OpenAI, Azure and Anthropic, and this is ${dialect.name}'s ${api} API`;
  if (isDryRun) return undefined;
  const transport = new Transport();
  try {
    const client = batchClient(model, endpoint, api, { transport, signal: AbortSignal.timeout(ASK_MS) });
    return (await client.exists()) ? undefined : "its server has no list of batches";
  } catch (error) {
    if (!(error instanceof BatchApiError)) throw error;
    const detail = safeDetail(error.message, secretsOf(endpoint));
    const problem = `Model "${model.name}" could not be asked whether it has a batch API (${detail}).`;
    throw faultError({ field: "batch", problem });
  } finally {
    await transport.close();
  }
}

/** A turnaround can take a day, so the heap grows to hold all the rows at once, unless the config sets it. */
export async function asBatchRun(spec: RunSpec, config: Config): Promise<RunSpec> {
  const { input, interpreter, simulated } = spec;
  const written = config.written as { interpreter?: { memoryLimitBytes?: number } } | undefined;
  const rowsBytes = input ? expectedHeapBytes(input.rows, input.chars) : 0;
  const memoryLimitBytes =
    written?.interpreter?.memoryLimitBytes ??
    Math.max(interpreter.memoryLimitBytes, Math.min(MOST_HEAP_BYTES, HEAP_MARGIN * rowsBytes));
  const waves = Math.ceil(rowsBytes / roomForRows(memoryLimitBytes, true));
  return {
    ...spec,
    batch: true,
    waves: waves > 1 ? waves : undefined,
    interpreter: { ...interpreter, memoryLimitBytes },
    roles: simulated ? await Promise.all(spec.roles.map((role) => atBatchPrice(role, config))) : spec.roles,
  };
}

async function atBatchPrice(role: PinnedRole, { endpoints }: Config): Promise<PinnedRole> {
  const model = role.model as ConfiguredModel;
  const real = endpoints.get(model.simulates ?? "")?.[0];
  const price = real && ((await batchPriceOf(model, real)) as ConfiguredModel["price"]);
  return price ? { ...role, model: { ...model, price, serviceTier: undefined } } : role;
}
