import { writeFile } from "node:fs/promises";
import { launchChromium } from "../../test/browser/chromium.ts";
import type { Case } from "../harness/case.ts";
import { type Figure, MB } from "../harness/figures.ts";
import { createProject } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { startServe } from "../harness/serve.ts";
import { writeTickets } from "../harness/tickets.ts";

const SCRIPT = `await mapRows(({ text }) => ({ size: text.length > 200 ? "long" : "short" }))`;

export default {
  title: "the web page in Chromium on a run of a million rows, from the action until its result is on screen",
  async run(bench) {
    const count = bench.scaled(1_000_000);
    const project = await createProject(bench, { provider: await startProvider(bench) });
    await writeTickets(project.path("tickets.csv"), count);
    await writeFile(project.path("sizes.js"), SCRIPT);
    const serve = await startServe(bench, project);
    await project.taskyard(["run", "sizes.js", "--input", "tickets.csv", "--id", "big"]);

    await using browser = await launchChromium();
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const figures: Figure[] = [{ name: "Rows", value: count }];
    async function time(name: string, action: () => Promise<unknown>, text: string | RegExp): Promise<void> {
      const startedAtMs = performance.now();
      await action();
      await page.getByText(text).first().waitFor();
      figures.push({ name, value: performance.now() - startedAtMs, unit: "ms" });
    }
    const follow = (name: string | RegExp) => () => page.getByRole("link", { name, exact: true }).click();
    const search = (label: string, text: string) => async () => {
      await page.getByLabel(label).fill(text);
      await page.keyboard.press("Enter");
    };

    await time("First load, the list of runs", () => page.goto(serve.signInUrl), "completed");
    await time("The run", follow("big"), "Tasks by role");
    await time("Its rows, with the spread of values", follow("Rows"), "Result values");
    await time("The next page", follow("Next"), "Showing rows 51 to 100");
    await time("Rows with one value", follow(/^long/), "50 found");
    await page.goBack();
    await time("The last row", search("From row", String(count)), `T${count}:`);
    await page.getByLabel("From row").clear();
    await time("A search that reads every row", search("Search the rows", `T${count}:`), /^1 found/);
    const heapBytes = Number(await page.evaluate("performance.memory.usedJSHeapSize"));
    return [...figures, { name: "The page's heap", value: heapBytes / MB, unit: "MB" }];
  },
} satisfies Case;
