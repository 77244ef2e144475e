import { number } from "../display/figures.ts";
import { type Approval, type Taskyard, UsageError } from "../index.ts";
import { editScript, usersEditor } from "./editor.ts";
import { parseJsonArgument } from "./json-argument.ts";
import { LineInput } from "./line-input.ts";
import { inert, isLiveTerminal, say } from "./terminal.ts";
import { approvalText } from "./view/approval.ts";

const LIST_EVERY_MS = 500;

type Choice = Approval["allowedDecisions"][number];

const SYNONYMS: Record<string, Choice> = { y: "approve", yes: "approve", n: "reject", no: "reject" };

function isScript(args: unknown): args is { code: string } {
  return (
    args instanceof Object &&
    "code" in args &&
    typeof args.code === "string" &&
    Object.keys(args).length === 1
  );
}

function errorText(error: unknown): string {
  return error instanceof UsageError ? error.message : `error: ${String(error)}`;
}

/** Asks about a run's held calls, one at a time, in the last line of the live display. */
export class ApprovalPrompt {
  /** Called when `question` has changed. */
  onChange = (): void => {};
  readonly #yard: Taskyard;
  readonly #runId: string;
  #attendance: AsyncDisposable | undefined;
  #input?: LineInput;
  #current?: Approval;
  #waiting = 0;
  #stage: "choose" | "edit" | "reject" | "inEditor" | "deciding" = "choose";
  #listedAt = Number.NEGATIVE_INFINITY;

  /** Nothing without a terminal, where the run pauses instead. */
  static open(yard: Taskyard, runId: string): ApprovalPrompt | undefined {
    return process.stdin.isTTY && isLiveTerminal() ? new ApprovalPrompt(yard, runId) : undefined;
  }

  private constructor(yard: Taskyard, runId: string) {
    this.#yard = yard;
    this.#runId = runId;
    this.#attendance = yard.attendApprovals(runId);
  }

  /** While true, nothing else may draw on the terminal. */
  get isInEditor(): boolean {
    return this.#stage === "inEditor";
  }

  get question(): string | undefined {
    if (!this.#current || !this.#input || this.#stage === "deciding" || this.#stage === "inEditor")
      return undefined;
    const choices = this.#current.allowedDecisions.map((choice) => `[${choice[0]}]${choice.slice(1)}`);
    const questions = {
      choose: `${this.#current.tool} (1 of ${number(this.#waiting)} held): ${choices.join(", ")}?`,
      edit: "Arguments as JSON (none to go back):",
      reject: "A message for the model (optional):",
    };
    return `${questions[this.#stage]} ${this.#input.shown}`;
  }

  /** Notices new calls, and decisions that were made elsewhere. */
  async refresh(): Promise<void> {
    if (!this.#attendance || performance.now() - this.#listedAt < LIST_EVERY_MS) return;
    const pending = await this.#yard.approvals({ runId: this.#runId });
    if (!this.#attendance || this.#stage === "deciding" || this.isInEditor) return;
    this.#listedAt = performance.now();
    this.#waiting = pending.length;
    if (pending.some(({ id }) => id === this.#current?.id)) return;
    if (this.#current) say(`${this.#current.id} was decided elsewhere, or withdrawn.`);
    this.#ask(pending[0]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const attendance = this.#attendance;
    this.#attendance = undefined;
    this.#ask(undefined);
    await attendance?.[Symbol.asyncDispose]();
  }

  #ask(approval: Approval | undefined): void {
    this.#current = approval;
    this.#stage = "choose";
    if (!approval) {
      this.#input?.close();
      this.#input = undefined;
      return;
    }
    say(`\n${approvalText(approval)}`);
    this.#input ??= new LineInput({
      onLine: (line) => this.#answer(line.trim()),
      onKey: () => this.onChange(),
      onEnd: () => void this[Symbol.asyncDispose](),
    });
    // What was typed for one call must never decide the next.
    this.#input.replace("");
  }

  #answer(line: string): void {
    if (!this.#current || this.#stage === "deciding") return;
    const { id, args, allowedDecisions } = this.#current;
    if (this.#stage === "reject")
      return void this.#decide("Rejected", () => this.#yard.reject(id, { message: line }));
    if (this.#stage === "edit") {
      if (line === "") this.#stage = "choose";
      else
        void this.#decide(
          "Approved, as edited",
          async () => this.#yard.approve(id, { args: await parseJsonArgument(line, "the arguments") }),
          line,
        );
      return;
    }
    const word = line.toLowerCase();
    const choice = allowedDecisions.find((each) => [each, each[0]].includes(word) || SYNONYMS[word] === each);
    const editor = usersEditor();
    if (choice === "edit" && editor && isScript(args))
      return void this.#editScript(this.#current, editor, args);
    if (choice === "approve") void this.#decide("Approved", () => this.#yard.approve(id));
    else if (choice) this.#stage = choice;
    if (choice === "edit") this.#input?.replace(inert(JSON.stringify(args)));
  }

  /** A script that comes back unchanged or empty is asked about again. */
  async #editScript(approval: Approval, editor: string, args: { code: string }): Promise<void> {
    say(`Waiting for ${editor}. What you save is run.`);
    this.#ask(undefined);
    this.#stage = "inEditor";
    try {
      const code = await editScript(editor, args.code);
      if (code.trim() === "" || code.trim() === args.code.trim()) say("The script was not changed.");
      else
        await this.#decide("Approved, as edited", () => this.#yard.approve(approval.id, { args: { code } }));
    } catch (error) {
      say(errorText(error));
    }
    this.#stage = "choose";
  }

  /** If the decision is refused, the question comes back with what was typed. */
  async #decide(done: string, decide: () => Promise<unknown>, typed = ""): Promise<void> {
    const stage = this.#stage;
    this.#stage = "deciding";
    try {
      await decide();
      say(`${done}.`);
      this.#current = undefined;
    } catch (error) {
      say(errorText(error));
      this.#input?.replace(typed);
    }
    this.#stage = stage;
    this.#listedAt = Number.NEGATIVE_INFINITY;
  }
}
