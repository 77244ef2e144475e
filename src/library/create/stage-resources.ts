import { resolve } from "node:path";
import { extendFingerprints } from "../../shared/config/identity.ts";
import type { Config } from "../../shared/config/resolve.ts";
import type { PinnedRole, Role } from "../../shared/config/roles.ts";
import type { JsonObject } from "../../shared/json.ts";
import { withSkills } from "../../shared/skills/prompt.ts";
import type { PinnedSkill } from "../../shared/config/pinned-skill.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { readSpec, type RunSpec } from "../../shared/store/runs/run-spec.ts";
import { readPacked, stageSnapshot } from "../../shared/store/runs/files/snapshots.ts";
import type { Staging } from "../../shared/store/runs/staging.ts";
import type { GivenFiles } from "../../shared/workspace/given-files.ts";
import { pack, type SourceFile } from "../../shared/workspace/pack.ts";
import { withToolDefinitions } from "./dry-run-tools.ts";
import type { LabelledFiles } from "./labelled-files.ts";

/** What a run gives its roles, beside the input. */
export interface RunResources {
  /** A folder, or each path's content. The run keeps a snapshot, and never writes to the folder. */
  workspace?: string | GivenFiles;
  /** Reaches tools, middleware and runnables as `runtime.context`. It is stored in Redis. */
  context?: JsonObject;
}

type StagedResources = Pick<RunSpec, "roles" | "workspace" | "context" | "skills">;

type Workspace = NonNullable<RunSpec["workspace"]>;

async function filesOf(workspace: string | GivenFiles, except?: string): Promise<SourceFile[]> {
  if (typeof workspace !== "string") {
    const { readGivenFiles } = await import("../../shared/workspace/given-files.ts");
    return readGivenFiles(workspace);
  }
  const { readFolder } = await import("../../shared/workspace/read-folder.ts");
  return readFolder(workspace, `The workspace "${workspace}"`, except);
}

async function stageWorkspace(
  staging: Staging,
  workspace: string | GivenFiles,
  labelled?: LabelledFiles,
): Promise<Workspace> {
  const { kept: files = [], hidden } = Object.groupBy(await filesOf(workspace, labelled?.path), (file) =>
    labelled?.has(file) ? "hidden" : "kept",
  );
  if (hidden) {
    const paths = hidden.map(({ path }) => path).join(", ");
    staging.run.store.notify(`Left out of the workspace, so that no model reads the labels: ${paths}`);
  }
  const { packMedia } = await import("../../shared/workspace/media.ts");
  const text = await stageSnapshot(staging, pack(files));
  return { ...text, media: await stageSnapshot(staging, await packMedia(files)) };
}

async function copyWorkspace(staging: Staging, source: RunKeys, workspace: Workspace): Promise<Workspace> {
  for (const snapshot of [workspace, workspace.media])
    if (snapshot) await stageSnapshot(staging, await readPacked(source, snapshot));
  return workspace;
}

/** Skills are read for each new run and never by a worker, which therefore needs none of their folders. */
async function stageSkills(
  staging: Staging,
  config: Config,
  folders: readonly string[] | undefined,
  owner: string,
): Promise<PinnedSkill[] | undefined> {
  if (!folders?.length) return undefined;
  const { loadSkills } = await import("../../shared/skills/load-skills.ts");
  const absolute = folders.map((folder) => resolve(config.directory, folder));
  const skills = await loadSkills(absolute, `${owner} in ${config.source}`);
  for (const { packed } of skills) await stageSnapshot(staging, packed);
  return skills.map(({ pinned }) => pinned);
}

/** Resolves to a function that gives a role its examples and knowledge. */
async function referencesOf(
  staging: Staging,
  config: Config,
  role: Role,
): Promise<(pinned: PinnedRole) => PinnedRole> {
  if (!role.examples && !role.knowledge?.length) return (pinned) => pinned;
  const { stageReferences, withReferences } = await import("./stage-references.ts");
  const references = await stageReferences(staging, config, role);
  return (pinned) => withReferences(pinned, references, config);
}

/** A role with what this run gives it. The fingerprint takes in only what the role can see. */
function withResources(
  pinned: PinnedRole,
  role: Role,
  { workspace, context, skills }: Omit<StagedResources, "roles">,
  simulated: boolean,
): PinnedRole {
  const files = !role.runnable && (role.files ?? workspace !== undefined);
  const runsCode = role.tools.length + role.middleware.length > 0 || role.runnable !== undefined;
  const seen = [files && (workspace?.digest ?? true), skills, runsCode && context];
  if (!seen.some(Boolean)) return pinned;
  return {
    ...pinned,
    // The simulator calls no tool.
    ...(!simulated && { files, skills }),
    systemPrompt: withSkills(pinned.systemPrompt, skills),
    ...extendFingerprints(pinned, (fingerprint) => [fingerprint, ...seen.map((each) => each || null)]),
  };
}

/** Stages a new run's workspace and skills. A retry keeps the workspace and context of `retried`, unless given others. */
export async function stageResources(
  staging: Staging,
  config: Config,
  { roles, simulated }: Pick<RunSpec, "roles" | "simulated">,
  options: RunResources & { labelled?: LabelledFiles },
  retried?: RunKeys,
): Promise<StagedResources> {
  const before = retried && (await readSpec(retried));
  const context = options.context ?? before?.context;
  const workspace =
    options.workspace === undefined
      ? before?.workspace && (await copyWorkspace(staging, retried!, before.workspace))
      : await stageWorkspace(staging, options.workspace, options.labelled);

  const mainSkills = await stageSkills(staging, config, config.skills, "the main agent");
  const staged: PinnedRole[] = [];
  for (const pinned of roles) {
    const role = config.roles.get(pinned.name)!;
    const skills = await stageSkills(staging, config, role.skills, `the role "${pinned.name}"`);
    const given = { workspace, context, skills };
    const references = await referencesOf(staging, config, role);
    const real = references(withResources(role.pinned, role, given, false));
    staged.push(
      simulated
        ? await withToolDefinitions(references(withResources(pinned, role, given, true)), real, role)
        : real,
    );
  }
  return { roles: staged, workspace, context, skills: mainSkills };
}
