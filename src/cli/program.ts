import { createRequire } from "node:module";
import { Command, type Option } from "commander";
import * as flags from "./flags.ts";

const { CONFIG, JSON_OUTPUT, flag } = flags;
const YES = flag("-y, --yes", "run the main agent's scripts without asking first");

/** Gets the command's arguments, then its flags, and returns the exit code. */
type Action = (...parameters: never[]) => Promise<number>;

interface CommandSpec {
  usage: string;
  description: string;
  options: Option[];
  /** Shown after a mistake in the arguments. */
  example?: string;
  /** Loaded on use, so that `--help` stays quick. */
  load(): Promise<{ action: Action }>;
}

const GRACE = flag(
  "--grace <seconds>",
  "how long tasks may take to finish when stopping (default: 25)",
  flags.seconds,
);

const COMMANDS: CommandSpec[] = [
  {
    usage: "demo",
    description: "triage sample tickets against the simulator, with no key and no set-up",
    options: [
      flag("--ui", "watch a longer run on the web page").conflicts(["out", "json"]),
      flags.OUT,
      flags.CONCURRENCY,
      JSON_OUTPUT,
    ],
    load: () => import("./commands/demo.ts"),
  },
  {
    usage: "init",
    description: "write a config, scripts and labelled sample tickets into this folder",
    options: [
      flag("--github", "write a workflow that labels GitHub or Gitea issues instead").conflicts("zendesk"),
      flag("--zendesk", "write a workflow that tags Zendesk tickets instead"),
    ],
    load: () => import("./commands/init.ts"),
  },
  {
    usage: "run <script>",
    description: "run a script",
    example: "run triage.js --input tickets.csv --out answers.xlsx",
    options: [flags.PARAM, ...flags.INPUT_FLAGS, ...flags.NEW_RUN_FLAGS, ...flags.DRIVE_FLAGS],
    load: () => import("./commands/run.ts"),
  },
  {
    usage: "ask <request>",
    description: "have the main agent write and run the script",
    example: 'ask "Run a workflow: classify these tickets" --input tickets.csv',
    options: [
      flag("--thread <name>", "continue the conversation of this name"),
      flag("--draft", "print the script, and run nothing"),
      YES,
      flag(
        "--sample <n>",
        "show the main agent the first rows, up to 100, each cut at 2,000 characters (default: none)",
        flags.wholeNumber,
      ),
      ...flags.INPUT_FLAGS,
      ...flags.NEW_RUN_FLAGS,
      ...flags.DRIVE_FLAGS,
    ],
    load: () => import("./commands/ask.ts"),
  },
  {
    usage: "check-model",
    description: "see whether your model writes sound scripts, with three paid sample requests",
    options: [
      flag("--max-cost <usd>", "the most to spend on each", flags.positiveNumber),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/check-model.ts"),
  },
  {
    usage: "resume <run>",
    description: "continue a paused or orphaned run, or follow one that another process drives",
    options: flags.DRIVE_FLAGS,
    load: () => import("./commands/resume.ts"),
  },
  {
    usage: "retry <run>",
    description: "run it again on the same input, and pay only for what failed or changed",
    options: [
      flag("--script <file>", "a corrected script"),
      flags.PARAM,
      flag("--repeat-tools", "make tool calls again that have succeeded"),
      YES,
      ...flags.NEW_RUN_FLAGS,
      ...flags.DRIVE_FLAGS,
    ],
    load: () => import("./commands/retry.ts"),
  },
  {
    usage: "worker",
    description: "join the fleet",
    options: [
      flag("--roles <a,b>", "serve only these roles", flags.list),
      flags.CONCURRENCY,
      flag("--metrics-port <n>", "serve /metrics, /healthz and /readyz on this port", flags.port),
      flag("--host <host>", "the address for the metrics (default: 127.0.0.1)"),
      GRACE,
      flag("--simulate", "serve simulated runs instead of real ones"),
      flags.LOG_LEVEL,
      CONFIG,
    ],
    load: () => import("./commands/worker.ts"),
  },
  {
    usage: "serve",
    description: "drive submitted and orphaned runs, and serve the API, the web page and the metrics",
    options: [
      flag("--port <n>", "the port to listen on, or 0 for a free one (default: 7420)", flags.port),
      flag("--host <host>", "the address to listen on (default: 127.0.0.1); others need TASKYARD_TOKEN"),
      flags.CONCURRENCY,
      flags.NO_WORKER,
      GRACE,
      flag("--simulate", "simulate every submitted run, and leave real runs alone"),
      flags.LOG_LEVEL,
      CONFIG,
    ],
    load: () => import("./commands/serve.ts"),
  },
  {
    usage: "sync <workflow>",
    description: "poll for a workflow's tickets, run them and write the results back, once",
    options: [
      flag("--dry-run", "ask the real model, and show what would be written"),
      flag("--limit <n>", "the most tickets in a dry run (default: 100)", flags.positiveInteger),
      flag("-y, --yes", "run a large first backlog without asking"),
      flags.CONCURRENCY,
      flags.NO_WORKER,
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/sync.ts"),
  },
  {
    usage: "workflows [workflow]",
    description: "show each workflow's arrivals, backlog, failures and spend today",
    options: [flag("--resume", "go on after a pause for failures"), JSON_OUTPUT, CONFIG],
    load: () => import("./commands/workflows.ts"),
  },
  {
    usage: "deliveries [workflow]",
    description: "list the results that wait to be written back",
    options: [
      flag("--failed", "only the tickets whose delivery or script has failed"),
      flag("--retry", "queue those again"),
      flag("--limit <n>", "how many for each workflow (default: 1000)", flags.positiveInteger),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/deliveries.ts"),
  },
  {
    usage: "runs",
    description: "list runs, newest first",
    options: [
      flag("--limit <n>", "how many (default: 50)", flags.positiveInteger),
      flag("--workflow <name>", "this workflow's runs, which are otherwise left out"),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/runs.ts"),
  },
  {
    usage: "show <run>",
    description: "show a run, or one of its rows or tasks",
    options: [
      flag("--task <n>", "show the task with this number", flags.wholeNumber),
      flag("--row <n>", "show this row, counted from 1, with its tasks", flags.positiveInteger),
      flag("--script [n]", "print the run's script: of an ask, the last or the nth", flags.positiveInteger),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/show.ts"),
  },
  {
    usage: "score <run>",
    description: "say how often a run's answers match the labels",
    options: [
      flags.LABEL,
      flag("--min <share>", "exit with 1 if a field's accuracy is below this", flags.share),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/score.ts"),
  },
  {
    usage: "distill <run>",
    description: "say what a role's distill setting would have saved on a run",
    options: [
      flag("--agreement <share>", "try only this level of agreement", flags.share),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/distill.ts"),
  },
  {
    usage: "compare <a> <b>",
    description: "say what changed from one run to another, and whether it could be chance",
    options: [flags.LABEL, JSON_OUTPUT, CONFIG],
    load: () => import("./commands/compare.ts"),
  },
  {
    usage: "export <run>",
    description: "write a run's results, or its files",
    options: [
      flags.OUT,
      flag("--failed", "only the rows that failed"),
      flag("--result", "the script's own result, in place of the rows"),
      flag("--tasks", "each task with its answer, in place of the rows"),
      flag(
        "--labels [fields]",
        "the reviewed rows, as a file for --label (default: the corrected fields)",
        flags.list,
      ),
      flag("--files <dir>", "copy the files that the run has written into this folder"),
      flag("--overwrite", "let --files replace files that differ"),
      CONFIG,
    ],
    load: () => import("./commands/export.ts"),
  },
  {
    usage: "review <run>",
    description: "check a run's answers, row by row",
    options: [
      flag("--limit <n>", "how many rows (default: 20)", flags.positiveInteger),
      flag("--random", "draw them at random, for an estimate of accuracy (default: the most doubtful first)"),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/review.ts"),
  },
  {
    usage: "correct <run>",
    description: "store the right answer for a row, beside the model's",
    example: "correct monday --row 17 --set category=bug",
    options: [
      flag("--row <n>", "the row, counted from 1", flags.positiveInteger).makeOptionMandatory(),
      flag("--set <field=value>", "the right value of a field; can be repeated", flags.repeated),
      flag("--confirm", "the answer is right as it stands"),
      flag("--undo", "forget the row's corrections").conflicts(["set", "confirm"]),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/correct.ts"),
  },
  {
    usage: "approvals",
    description: "list the tool calls that wait for approval",
    options: [flag("--run <run>", "only this run's"), JSON_OUTPUT, CONFIG],
    load: () => import("./commands/approvals.ts"),
  },
  {
    usage: "approve <id>",
    description: "let a held tool call run",
    options: [flag("--args <json>", "run it with these arguments instead"), CONFIG],
    load: () => import("./commands/approve.ts"),
  },
  {
    usage: "reject <id>",
    description: "refuse a held tool call",
    options: [flag("--message <text>", "tell the model why"), CONFIG],
    load: () => import("./commands/reject.ts"),
  },
  {
    usage: "cancel <run>",
    description: "end a run for good, and abort its requests",
    options: [CONFIG],
    load: () => import("./commands/cancel.ts"),
  },
  {
    usage: "delete [run]",
    description: "delete a run, all older than an age, or a thread",
    options: [
      flag("--older-than <age>", "such as 12h or 30d"),
      flag("--thread <name>", "a conversation of taskyard ask"),
      CONFIG,
    ],
    load: () => import("./commands/delete.ts"),
  },
  {
    usage: "forget",
    description: "erase rows, with their tasks, from every run and workflow",
    example: "forget --where email=ann@example.com",
    options: [
      flag(
        "--where <column=value>",
        "the rows that have exactly this value",
        flags.repeated,
      ).makeOptionMandatory(),
      flag("--dry-run", "only say what would be erased"),
      JSON_OUTPUT,
      CONFIG,
    ],
    load: () => import("./commands/forget.ts"),
  },
  {
    usage: "doctor",
    description: "check the config, Redis, the workers and each model",
    options: [JSON_OUTPUT, CONFIG],
    load: () => import("./commands/doctor.ts"),
  },
];

export function buildProgram(): Command {
  const { version, description } = createRequire(import.meta.url)("../../package.json") as Record<
    string,
    string
  >;
  const program = new Command("taskyard").description(description!).version(version!).exitOverride();
  for (const spec of COMMANDS) {
    const command = program.command(spec.usage).description(spec.description);
    if (spec.example) command.showHelpAfterError(`For example: taskyard ${spec.example}`);
    for (const option of spec.options) command.addOption(option);
    command.action(async (...parameters: unknown[]) => {
      process.exitCode = await (await spec.load()).action(...(parameters as never[]));
    });
  }
  return program;
}
