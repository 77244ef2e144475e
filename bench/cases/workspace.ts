import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import type { Case } from "../harness/case.ts";
import { growthFigures } from "../harness/growth.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { tickets } from "../harness/tickets.ts";

const SEARCHES = 100;
const FILES_PER_FOLDER = 20;

/** Each ticket's id is in one file, so a search reads them all and finds one. */
const SCRIPTS = {
  snapshot: `await tools.readFile({ file_path: "/0/T1.txt" })`,
  [`snapshot and ${SEARCHES} greps`]: `for (let n = ${SEARCHES}; n > 1; n--) await tools.grep({ pattern: "T" + n + ":" });
await tools.grep({ pattern: "T1:", output_mode: "content" })`,
  [`snapshot and ${SEARCHES} globs`]: `for (let n = ${SEARCHES}; n > 1; n--) await tools.glob({ pattern: "**/T" + n + ".*" });
await tools.glob({ pattern: "**/T1.*" })`,
};

export default {
  title: "a folder of 2 KB files is stored with a run, and searched",
  async run(bench) {
    const config = { interpreter: { ptc: ["read_file", "grep", "glob"] } };
    const { project } = await createRedisProject(bench, { config });

    return growthFigures(bench.scaled(30_000), "file", async (count) => {
      let index = 0;
      for (const { id, text } of tickets(count)) {
        const folder = project.path(`files-${count}/${Math.floor(index++ / FILES_PER_FOLDER)}`);
        mkdirSync(folder, { recursive: true });
        writeFileSync(`${folder}/${id}.txt`, text.padEnd(2000, "\nNothing more to report."));
      }
      const linear: Record<string, number> = {};
      for (const [name, script] of Object.entries(SCRIPTS)) {
        writeFileSync(project.path("script.js"), script);
        const run = await project.runTaskyard({ script: "script.js" }, ["--workspace", `files-${count}`]);
        assert.match(run.stdout, /\bT1[:.]/);
        linear[name] = run.wallSeconds;
      }
      return { linear };
    });
  },
} satisfies Case;
