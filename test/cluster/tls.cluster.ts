import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { RUN, ticketScene } from "../crash/scene.ts";
import { startNode, until } from "../support/redis-cluster.ts";
import { freePort } from "../support/redis.ts";
import { MASTER_NAME, startSentinel } from "./sentinels.ts";

const CERTIFY =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis " +
  "-addext subjectAltName=IP:127.0.0.1 -keyout redis.key -out redis.crt";

/** A server with a second port, for TLS. */
async function secureScene(args: string[]) {
  const scene = await ticketScene(5, () => false);
  execFileSync("openssl", CERTIFY.split(" "), { cwd: scene.directory, stdio: "pipe" });
  const certificate = join(scene.directory, "redis.crt");
  const settings = Object.entries({
    "tls-cert-file": certificate,
    "tls-ca-cert-file": certificate,
    "tls-key-file": join(scene.directory, "redis.key"),
    "tls-auth-clients": "no",
    "tls-replication": "yes",
  });
  const port = await freePort();
  const flags = settings.flatMap(([name, value]) => [`--${name}`, value]);
  const node = await startNode(["--tls-port", String(port), ...flags, ...args]);
  onTestFinished(() => node.stop());

  async function expectTrustNeeded(url: string) {
    const env = { TASKYARD_REDIS_URL: url };
    expect((await scene.start(["runs"], { env }).exited).stderr).toContain("NODE_EXTRA_CA_CERTS");
    await scene.expectOwnAnswers(scene.start(RUN, { env: { ...env, NODE_EXTRA_CA_CERTS: certificate } }));
  }
  return { node, port, settings, expectTrustNeeded };
}

test("a Cluster is reached over TLS, only with a certificate that is trusted", async () => {
  const cluster = "--cluster-enabled yes --tls-cluster yes --cluster-announce-ip 127.0.0.1".split(" ");
  const { node, port, expectTrustNeeded } = await secureScene(cluster);
  await node.admin.call("CLUSTER", "ADDSLOTSRANGE", 0, 16_383);
  await until(async () => (await node.admin.cluster("INFO")).includes("cluster_state:ok"));
  await expectTrustNeeded(`rediss://127.0.0.1:${port}`);
});

test("a Sentinel and its master are reached over TLS, only with a certificate that is trusted", async () => {
  const { port, settings, expectTrustNeeded } = await secureScene([]);
  const sentinel = await startSentinel((own) => [
    "port 0",
    `tls-port ${own}`,
    ...settings.map((setting) => setting.join(" ")),
    `sentinel monitor ${MASTER_NAME} 127.0.0.1 ${port} 1`,
  ]);
  await expectTrustNeeded(`rediss+sentinel://${sentinel.host}/${MASTER_NAME}`);
});
