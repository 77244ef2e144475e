import { readBundle } from "../../orchestrator/stored-bundle.ts";
import type { Config } from "../../shared/config/resolve.ts";
import { ERASED_INPUT } from "../../shared/erased.ts";
import type { JsonObject, JsonText } from "../../shared/json.ts";
import type { ListedRun } from "../../shared/store/runs/all-runs.ts";
import { listWorkflowsWithRuns } from "../../shared/store/runs/run-index.ts";
import { labelColumns } from "../../shared/store/runs/run-spec.ts";
import { pageRows, readLabelledInput } from "../../shared/store/runs/script/rows.ts";
import type { Store } from "../../shared/store/store.ts";
import { WorkflowKeys } from "../../workflows/store/keys.ts";
import { readPart, undeliveredInputs } from "../../workflows/store/tickets.ts";
import { PAGE_CHARS, readAhead } from "../read-ahead.ts";
import { storedColumns } from "../score/labels.ts";
import { forEachRun, runIdsOf } from "./every-run.ts";
import { Quotes } from "./quotes.ts";

export interface FoundRow {
  index: number;
  /** Without its labels. */
  input: JsonObject;
  /** It lacks the value, but is another revision of a ticket that has it. */
  isRevision: boolean;
}

export interface Found {
  rows: FoundRow[];
  hasNearMatch: boolean;
}

function cellText(row: JsonObject, column: string): string | undefined {
  const cell = Object.hasOwn(row, column) ? row[column] : null;
  return typeof cell === "object" ? undefined : String(cell);
}

const loosely = (text: string | undefined): string | undefined => text?.trim().toLowerCase();

export async function forEachRow(
  { run, spec: { input } }: ListedRun,
  visit: (row: JsonText, index: number) => void,
): Promise<void> {
  if (!input) return;
  const read = (start: number, count: number): Promise<JsonText[]> => readLabelledInput(run, start, count);
  for await (const [start, rows] of readAhead(0, input.rows, pageRows(input, PAGE_CHARS), read))
    for (const [at, row] of rows.entries()) if (row !== ERASED_INPUT) visit(row, start + at);
}

/** The rows that are to be erased, and what their copies are known by. */
export class Target {
  readonly quotes = new Quotes();
  /** Of the rows' tasks, in any run. */
  readonly fingerprints = new Set<string>();
  /** By workflow, the keys of its tickets among the rows. */
  readonly tickets = new Map<string, Set<string>>();
  /** By run, where it has a match or a near one. */
  readonly found = new Map<string, Found & ListedRun>();
  readonly #column: string;
  readonly #value: string;
  readonly #config: Config;

  static async find(
    store: Store,
    config: Config,
    ids: string[],
    column: string,
    value: string,
  ): Promise<Target> {
    const target = new Target(config, column, value);
    for (const name of new Set([...Object.keys(config.workflows), ...(await listWorkflowsWithRuns(store))]))
      await target.#findTickets(new WorkflowKeys(store, name));
    await forEachRun(store, ids, async (listed) => {
      const found = await target.rowsOf(listed);
      if (found.rows.length > 0 || found.hasNearMatch)
        target.found.set(listed.run.id, { ...listed, ...found });
    });
    await target.#chooseQuotes(store, ids);
    return target;
  }

  private constructor(config: Config, column: string, value: string) {
    this.#config = config;
    this.#column = column;
    this.#value = value;
  }

  get rows(): FoundRow[] {
    return [...this.found.values()].flatMap(({ rows }) => rows);
  }

  matches(row: JsonObject): boolean {
    return cellText(row, this.#column) === this.#value;
  }

  hasColumn({ spec: { input } }: ListedRun): boolean {
    return input !== null && storedColumns(input).includes(this.#column);
  }

  async rowsOf(listed: ListedRun): Promise<Found> {
    const found: Found = { rows: [], hasNearMatch: false };
    const { workflow = "", input } = listed.spec;
    const keys = this.tickets.get(workflow);
    if (!this.hasColumn(listed) && !keys?.size) return found;
    const loose = loosely(this.#value);
    await forEachRow(listed, (text, index) => {
      const row = JSON.parse(text) as JsonObject;
      const cell = cellText(row, this.#column);
      const isRevision = cell !== this.#value;
      if (isRevision && !keys?.has(this.#keyOf(row, listed))) {
        found.hasNearMatch ||= loosely(cell) === loose;
        return;
      }
      for (const column of labelColumns(input!.labels)) delete row[column];
      found.rows.push({ index, input: row, isRevision });
    });
    return found;
  }

  /** A ticket's row starts with its key, also where the config no longer has the workflow. */
  #keyOf(row: JsonObject, { spec: { workflow, input } }: ListedRun): string {
    return cellText(row, this.#config.workflows[workflow!]?.key ?? input!.columns[0]!) ?? "";
  }

  async #findTickets(workflow: WorkflowKeys): Promise<void> {
    const { store, name } = workflow;
    const keys = new Set<string>();
    const isKey = this.#config.workflows[name]?.key === this.#column;
    if (isKey && (await readPart(workflow, "tickets", [this.#value]))[0]) keys.add(this.#value);
    // A ticket goes from here to a run, so it is missed in neither.
    for await (const [key, text] of undeliveredInputs(workflow)) {
      const row = JSON.parse(text) as JsonObject;
      if (!this.matches(row)) continue;
      keys.add(key);
      this.quotes.addCell(row);
    }
    await forEachRun(store, await runIdsOf(store, name), async (listed) => {
      for (const { input } of (await this.rowsOf(listed)).rows) keys.add(this.#keyOf(input, listed));
    });
    this.tickets.set(name, keys);
  }

  /** Keeps the pieces of text that no other row has, and that no script or role could have written itself. */
  async #chooseQuotes(store: Store, ids: string[]): Promise<void> {
    const { quotes } = this;
    for (const { input } of this.rows) quotes.addCell(input);
    for (const { run, spec } of this.found.values())
      quotes.dropThoseIn(JSON.stringify([spec.script, spec.roles, await readBundle(run, spec)]));
    quotes.add(this.#value);
    await forEachRun(store, ids, async (listed) => {
      if (!this.hasColumn(listed)) return;
      const erased = new Set(this.found.get(listed.run.id)?.rows.map(({ index }) => index));
      await forEachRow(listed, (row, index) => erased.has(index) || quotes.dropThoseIn(row));
    });
  }
}
