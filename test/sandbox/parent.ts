// A parent for the tests of what happens to its child. It prints a line once the child is up, and one for each outcome.
import { SandboxPool } from "../../src/orchestrator/sandbox/pool.ts";

const { settings, deliveries } = JSON.parse(process.argv[2]);
const sandbox = new SandboxPool().open(settings);
await sandbox.deliver([]);
process.on("SIGINT", () => {});
const outcome = sandbox.deliver(deliveries).catch((error) => error.name);
// It stays, and so does its child, until standard input ends.
process.stdin.resume();
console.log("started");
console.log(JSON.stringify(await outcome));
