// Starts again under the same Node, then reports each signal. The second Ctrl-C ends it.
import { followLauncher, relaunch } from "../../bin/relaunch.js";

if (!process.env.TASKYARD_RELAUNCHED) await relaunch({ node: process.execPath, env: {} });
followLauncher();

process.once("SIGINT", () => {
  process.once("SIGINT", () => process.exit(130));
  console.log("SIGINT");
});
process.on("SIGUSR2", () => console.log("SIGUSR2"));
console.log(process.pid);
setInterval(() => {}, 1000);
