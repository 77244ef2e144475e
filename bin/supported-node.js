import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** npm leaves the sandbox's engine out when it installs under an old Node. */
export function hasSandboxEngine() {
  try {
    require.resolve("isolated-vm");
    return true;
  } catch {
    return false;
  }
}

/**
 * Returns if this process can run Taskyard. Otherwise it starts the same command again under a
 * fetched Node, and ends as that ends.
 */
export async function ensureSupportedNode() {
  if (process.env.TASKYARD_RELAUNCHED) {
    const { followLauncher } = await import("./relaunch.js");
    followLauncher();
  } else if (Number.parseInt(process.versions.node) < 24 || !hasSandboxEngine()) {
    const { fetchRuntime } = await import("./fetch-runtime.js");
    const { relaunch } = await import("./relaunch.js");
    await relaunch(await fetchRuntime());
  }
}
