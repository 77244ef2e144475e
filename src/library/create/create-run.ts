import { checkLoadedScript } from "../../bundler/check-script.ts";
import { type LoadedScript, loadScript, runnableCode } from "../../bundler/load-script.ts";
import { UnknownRoleError } from "../../orchestrator/sandbox/compile.ts";
import { stageBundle } from "../../orchestrator/stored-bundle.ts";
import { type Config, declaredRoles } from "../../shared/config/resolve.ts";
import { simulatedConfig } from "../../shared/config/simulated.ts";
import { faultError, UsageError } from "../../shared/errors.ts";
import { stageReuse } from "../../shared/store/runs/tasks/reuse.ts";
import { newRunId, RunKeys } from "../../shared/store/runs/run-keys.ts";
import { readState, readStatus } from "../../shared/store/runs/run-state.ts";
import { RunExistsError, Staging } from "../../shared/store/runs/staging.ts";
import type { Store } from "../../shared/store/store.ts";
import { stageVectorsOf } from "../../shared/store/vectors/vector-store.ts";
import { Thread } from "../../shared/store/runs/script/thread.ts";
import { ASK_SCRIPT, askSpecOf, lastScriptOf, takeTurn } from "./ask-spec.ts";
import { callLogFor } from "./call-log-for.ts";
import { checkPrices } from "./check-prices.ts";
import { stageResources } from "./stage-resources.ts";
import { checkInputChoice, stageInput } from "./input.ts";
import { LabelledFiles } from "./labelled-files.ts";
import { findReusable, matchRoles } from "./reuse.ts";
import { carryReviews } from "../review/carry-reviews.ts";
import { mergeBudgets, type RunOptions } from "./run-options.ts";

function checkNamedScript(script: LoadedScript, { interpreter, roles, source }: Config): void {
  try {
    checkLoadedScript(script, interpreter.subagents ? [...roles.keys()] : null);
  } catch (error) {
    if (roles.size === 1 && error instanceof UnknownRoleError)
      error.message += ` Declare others under "subagents" in ${source} ("taskyard init" writes one).`;
    throw error;
  }
}

function checkModels(config: Config, code: string): void {
  const lacking = declaredRoles(config).find(({ pinned }) => pinned.model === null);
  if (!lacking || !/\btask\b/.test(code)) return;
  throw faultError(
    { field: "simulate", problem: `The role "${lacking.pinned.name}" has no model.` },
    `Set "model" in ${config.source} ("taskyard init" writes one), or try --simulate.`,
  );
}

/** `readRows` leaves erased rows out, so an index's numbers would lead to the wrong rows. */
function checkRowIndexes(script: LoadedScript): void {
  const code = runnableCode(script);
  if (!/\breadRows\b/.test(code) || !/\bindexRows\b/.test(code)) return;
  throw new UsageError(
    `${script.name} uses both readRows and indexRows, whose numbers would differ since rows were erased. Run it on a file without those rows.`,
  );
}

export function checkRunnable(script: LoadedScript, config: Config): void {
  checkNamedScript(script, config);
  checkModels(config, runnableCode(script));
}

/** Checks everything and stores the run, whole or not at all. Nothing is spent yet. */
export async function createRun(
  store: Store,
  realConfig: Config,
  options: RunOptions,
  owner?: string,
  retried?: RunKeys,
): Promise<RunKeys> {
  const config = options.simulate ? simulatedConfig(realConfig) : realConfig;
  checkInputChoice(options);
  const ask = askSpecOf(options, realConfig);
  const { script: given = ASK_SCRIPT } = options;
  const script = await loadScript(given, realConfig, { mayImport: !options.byAgent });
  if (!options.byAgent) checkRunnable(script, config);

  if (config.embeddings && "local" in config.embeddings)
    (await import("../../shared/embeddings/local.ts")).findRuntime(config.directory);

  const kept = retried && (await readState(retried, { result: false })).budget;
  const budget = mergeBudgets(mergeBudgets(config.budget, kept), options.budget);
  await checkPrices(
    [...realConfig.roles.values(), ...(ask ? [realConfig.mainAgent] : [])].map(({ pinned }) => pinned),
    budget,
    realConfig,
  );

  const batching = options.batch ? await import("./batch-run.ts") : undefined;
  await batching?.checkBatchApis(realConfig, runnableCode(script), options);

  const run = new RunKeys(store, options.id ?? newRunId());
  if (options.id !== undefined && (await readStatus(run))) throw new RunExistsError(run.id);
  const roles = [...config.roles.values()].map(({ pinned }) => pinned);
  const keepsNoVariables = options.byAgent && options.scriptThread === undefined;
  const spec = {
    name: options.name,
    script: { code: script.code, name: script.name },
    params: options.params,
    ask,
    byAgent: options.byAgent,
    thread: options.scriptThread,
    workflow: options.workflow,
    distillScope: options.distillScope,
    interruptOn: config.interruptOn,
    roles,
    interpreter: keepsNoVariables ? { ...config.interpreter, mode: "call" as const } : config.interpreter,
    simulated: config.simulated,
    embeddings: config.embeddings,
  };
  const reusable = await findReusable(store, options.reuse, spec);

  if (ask && reusable[0]) ask.earlierScript = await lastScriptOf(reusable[0].run);
  const threadName = (ask ?? spec).thread;
  const thread = threadName === undefined ? undefined : new Thread(store, threadName);
  await thread?.checkFree();

  const staging = new Staging(run, { sharesSnapshots: options.workflow !== undefined });
  try {
    const { rows, labels, workspace } = options;
    const labelled =
      rows && labels && (workspace || script.imported) ? new LabelledFiles(rows, labels) : undefined;
    const input = rows ? await stageInput(staging, labelled?.rows() ?? rows, options, retried) : null;
    await labelled?.checkImports(script);
    const bundle = script.bundle && (await stageBundle(staging, script.bundle));
    if (input?.hasErased) checkRowIndexes(script);
    const resources = await stageResources(staging, realConfig, spec, { ...options, labelled }, retried);
    const sources = reusable.map((source) => source.run);
    const earlier = options.callRows ? sources[0] : retried;
    await stageReuse(staging, sources, earlier !== undefined);
    for (const source of reusable)
      if (spec.embeddings && source.spec.embeddings?.id === spec.embeddings.id)
        await stageVectorsOf(staging, source.run);
    // A trial that has no reviews must not hide those of the run before it.
    if (input) for (const source of sources) if (await carryReviews(staging, input, source)) break;
    const matched = await matchRoles(resources.roles, reusable);
    const calls = await callLogFor(staging, earlier, options);
    const whole = { ...spec, ...resources, ...matched, ...calls, input, bundle };
    await staging.create((await batching?.asBatchRun(whole, realConfig)) ?? whole, budget, owner);
  } catch (error) {
    await staging.discard();
    throw error;
  }
  if (thread) await takeTurn(run, thread);
  return run;
}
