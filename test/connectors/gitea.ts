import { execFileSync } from "node:child_process";
import { chown, copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, inject } from "vitest";
import { startProgram } from "../ops/programs.ts";
import { scratchFolder } from "../support/folder.ts";
import { freePort } from "../support/redis.ts";

/** Gitea refuses to run as root. */
const USER = process.getuid!() === 0 ? { uid: 65534, gid: 65534 } : undefined;
const REPO = "bot/app";

const settings = (folder: string, port: number) => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Error
`;

/** A real Gitea on loopback, for the length of a test. `bot` owns the repository, and `customer` opens issues. */
export async function startGitea(labels: (string | object)[]) {
  const [folder, port] = [scratchFolder(), await freePort()];
  const [program, config] = [join(folder, "gitea"), join(folder, "app.ini")];
  // The other user may not be able to reach the cache.
  await copyFile(join(inject("connectorTools"), "gitea", "bin", "gitea"), program);
  await writeFile(config, settings(folder, port));
  if (USER) for (const path of [folder, config]) await chown(path, USER.uid, USER.gid);
  const options = {
    ...USER,
    cwd: folder,
    env: { PATH: "/usr/local/bin:/usr/bin:/bin", HOME: folder, USER: "gitea" },
  };
  const run = (words: string) =>
    execFileSync(program, ["-c", config, ...words.split(" ")], { ...options, encoding: "utf8" });
  const baseUrl = `http://127.0.0.1:${port}/api/v1`;

  function createUser(name: string) {
    const flags = `--username ${name} --email ${name}@example.com --random-password --must-change-password=false`;
    const token = /[\da-f]{40}/.exec(run(`admin user create ${flags} --access-token`))![0];
    /** A path that doesn't start with a slash is under the repository's. */
    async function call(method: string, path: string, body?: object) {
      const headers = { authorization: `token ${token}`, "content-type": "application/json" };
      const url = baseUrl + (path.startsWith("/") ? path : `/repos/${REPO}/${path}`);
      const response = await fetch(url, { method, headers, ...(body && { body: JSON.stringify(body) }) });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
      return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
    }
    return Object.assign(call, { token });
  }

  run("migrate");
  const [bot, customer, bystander] = ["bot", "customer", "bystander"].map(createUser);
  startProgram([program, "-c", config, "web"], options);
  await expect.poll(() => bot!("GET", "/user")).toMatchObject({ login: "bot" });
  await bot!("POST", "/user/repos", { name: "app" });
  for (const label of labels)
    await bot!("POST", "labels", {
      color: "#cccccc",
      ...(typeof label === "string" ? { name: label } : label),
    });
  return {
    bot: bot!,
    customer: customer!,
    bystander: bystander!,
    account: { repo: REPO, baseUrl, token: bot!.token },
  };
}

export const labelsOf = (issue) => issue.labels.map(({ name }) => name).toSorted();
