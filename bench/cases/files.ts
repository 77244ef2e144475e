import { writeFile } from "node:fs/promises";
import Papa from "papaparse";
import type { Case } from "../harness/case.ts";
import { checkResults } from "../harness/check.ts";
import { growthFigures } from "../harness/growth.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { tickets } from "../harness/tickets.ts";

const ENCODERS: Record<string, (rows: object[]) => string> = {
  jsonl: (rows) => rows.map((row) => JSON.stringify(row)).join("\n"),
  json: (rows) => JSON.stringify(rows, null, 2),
  tsv: (rows) => Papa.unparse(rows, { delimiter: "\t" }),
};

export default {
  title: "each format in, through a mapRows with no task, and each format out",
  async run(bench) {
    const { project, seconds } = await createRedisProject(bench);
    await writeFile(project.path("script.js"), "await mapRows((row) => row.text.length);");

    return growthFigures(bench.scaled(100_000), "row", async (count) => {
      const rows = Array.from(tickets(count), ({ id, text }) => ({ id, text }));
      const linear: Record<string, number> = {};
      // A table that is written is checked by reading it in again.
      for (const format of [...Object.keys(ENCODERS), "csv", "xlsx"]) {
        const [id, file, encode] = [`${format}-${count}`, `tickets.${format}`, ENCODERS[format]];
        if (encode) await writeFile(project.path(file), encode(rows));
        else linear[`${format} out`] = await seconds("export", `jsonl-${count}`, "--out", file);
        linear[`${format} in`] = await seconds(
          "run",
          "script.js",
          "--input",
          file,
          "--columns=id,text",
          "--id",
          id,
        );
        linear["jsonl out"] = await seconds("export", id, "--out", "out.jsonl");
        await checkResults(project.path("out.jsonl"), tickets(count), ({ text }) => text.length);
      }
      return { linear };
    });
  },
} satisfies Case;
