// The simulated model, as a program for a test host. It prints each request's key and description, and holds
// the replies to tickets from 100 on until a line arrives on standard input.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { startProvider } from "../support/provider.ts";

const released = once(process.stdin, "data");

const provider = await startProvider(async ({ user, headers }) => {
  console.log(JSON.stringify({ user, worker: headers.authorization!.replace("Bearer ", "") }));
  if (/\d{3}/.test(user)) await released;
  return `re: ${user}`;
});

// The provider listens on loopback, which the other hosts can't reach.
const front = createServer((outside) => {
  const inside = connect(Number(new URL(provider.baseUrl).port), "127.0.0.1");
  outside.on("error", () => inside.destroy()).pipe(inside);
  inside.on("error", () => outside.destroy()).pipe(outside);
});
await once(front.listen(Number(process.argv[2]), "0.0.0.0"), "listening");
console.error("listening");
