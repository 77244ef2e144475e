import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/folder.ts";
import { createProject, ECHO_ROWS, ticketsCsv } from "../support/project.ts";
import { freePort, startRedis } from "../support/redis.ts";

test("a fleet works over rediss:// with a private CA, and refuses a certificate that it can't verify", async () => {
  const folder = scratchFolder();
  const certify = (name: string, more = "") =>
    execFileSync(
      "openssl",
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.crt${more}`.split(
        " ",
      ),
      { cwd: folder, stdio: "pipe" },
    );
  certify("ca");
  certify("redis", " -CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1");
  const port = await freePort();
  const files = ["--tls-cert-file", join(folder, "redis.crt"), "--tls-key-file", join(folder, "redis.key")];
  const redis = await startRedis({
    args: ["--tls-port", String(port), "--tls-auth-clients", "no", "--requirepass", "p@ss/word", ...files],
  });
  onTestFinished(redis.stop);

  const project = await createProject({
    redisUrl: `rediss://:p%40ss%2Fword@127.0.0.1:${port}`,
    files: { "echo.js": ECHO_ROWS, "tickets.csv": ticketsCsv(20) },
  });
  const env = { NODE_EXTRA_CA_CERTS: join(folder, "ca.crt") };
  project.start(["worker"], { env });
  const [run, untrusting, plain] = await Promise.all([
    project.start(["run", "echo.js", "--input", "tickets.csv", "--no-worker", "--json"], { env }).exited,
    project.cli("runs"),
    project.start(["runs"], { env: { TASKYARD_REDIS_URL: `redis://127.0.0.1:${port}` } }).exited,
  ]);
  expect(run.json().rows.succeeded).toBe(20);
  expect(untrusting).toMatchObject({ code: 2, stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS") });
  expect(untrusting.stderr).not.toMatch(/p(@|%40)ss/);
  expect(plain).toMatchObject({ code: 2, stderr: expect.stringContaining("rediss://") });
});
