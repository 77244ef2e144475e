import { mkdir, readFile, symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { condaForge, fetchOnce, runProgram } from "./user-cache.js";

const NODE_MAJOR = 24;

async function npmInstall(folder, spec) {
  await mkdir(folder, { recursive: true });
  // Both packages come prebuilt. Naming one makes npm install it whatever Node it runs under.
  const flags = [
    "--no-save",
    "--no-audit",
    "--no-fund",
    "--ignore-scripts",
    "--no-engine-strict",
    "--no-global",
  ];
  await runProgram("npm", ["install", "--prefix", folder, ...flags, spec], { cwd: folder });
}

const npmRegistry = {
  name: "npm",
  needs: "npm",
  async install(folder) {
    const isAppleSilicon = process.platform === "darwin" && process.arch === "arm64";
    const name = `${isAppleSilicon ? "node-bin" : "node"}-${process.platform}-${process.arch}`;
    await npmInstall(join(folder, "npm"), `${name}@${NODE_MAJOR}`);
    await symlink(join("npm", "node_modules", name, "bin"), join(folder, "bin"));
  },
};

/** Resolves to a cached Node, and the environment in which it finds the sandbox's engine. */
export async function fetchRuntime() {
  const manifest = JSON.parse(await readFile(new URL("../package.json", import.meta.url), "utf8"));
  const engineRange = manifest.optionalDependencies["isolated-vm"];
  try {
    const folder = await fetchOnce({
      key: `node-${NODE_MAJOR}-isolated-vm-${engineRange.replace(/^\D+/, "")}`,
      title: `Node ${NODE_MAJOR}`,
      sources: [condaForge(`nodejs=${NODE_MAJOR}`), npmRegistry],
      async finish(fetched) {
        console.error("Adding isolated-vm, the sandbox's engine, from npm.");
        const engine = join(fetched, "engine");
        await npmInstall(engine, `isolated-vm@${engineRange}`);
        await runProgram(join(fetched, "bin", "node"), ["-e", 'require("isolated-vm")'], { cwd: engine });
      },
      notify: console.error,
    });
    const modules = [join(folder, "engine", "node_modules"), process.env.NODE_PATH];
    return { node: join(folder, "bin", "node"), env: { NODE_PATH: modules.filter(Boolean).join(delimiter) } };
  } catch (error) {
    console.error(
      `Taskyard needs Node ${NODE_MAJOR} with isolated-vm, and could not fetch them (this is Node ${process.versions.node}).\n` +
        `${error.message}\nInstall Node ${NODE_MAJOR}, then install Taskyard again under it.`,
    );
    process.exit(2);
  }
}
