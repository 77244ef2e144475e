// Samples a command's processes through Linux's /proc. Memory is the sum of resident sizes, so a page
// that two processes share counts twice. CPU time misses what a process spends after its last sample.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

const SAMPLE_INTERVAL_MS = 50;
const TICKS_PER_SECOND = 100;

export interface Share {
  peakBytes: number;
  cpuSeconds: number;
}

export interface TreeUsage {
  /** Every process but the Redis server. */
  own: Share;
  /** Absent if the command started no Redis server. */
  redis?: Share;
}

interface Sample {
  parent: number;
  isRedis: boolean;
  isAlive: boolean;
  bytes: number;
  cpuSeconds: number;
}

/**
 * Watches a process and its descendants. The embedded Redis and its supervisor are detached, and may
 * lose their parent, so a process that starts later and works in `detachedIn` counts too.
 */
export function watchTree(rootPid: number, detachedIn: string) {
  const members = new Map<number, Sample>();
  let seen = new Set(pids().filter((pid) => pid < rootPid));
  let ownPeakBytes = 0;
  let redisPeakBytes = 0;
  const living = () => [...members.values()].filter((member) => member.isAlive);

  function sampleAll(): void {
    for (const [pid, last] of members) {
      if (last.isAlive) members.set(pid, sampleOf(pid) ?? { ...last, isAlive: false });
    }
    const current = pids();
    for (const pid of current.filter((each) => !seen.has(each))) {
      const sample = sampleOf(pid);
      if (sample && (pid === rootPid || members.has(sample.parent) || worksIn(pid, detachedIn))) {
        members.set(pid, sample);
      }
    }
    seen = new Set(current);
    const bytes = (isRedis: boolean) =>
      living().flatMap((each) => (each.isRedis === isRedis ? each.bytes : []));
    ownPeakBytes = Math.max(ownPeakBytes, sum(bytes(false)));
    // Redis forks to rewrite its file, and the fork shares the server's pages.
    redisPeakBytes = Math.max(redisPeakBytes, ...bytes(true));
  }

  sampleAll();
  const timer = setInterval(sampleAll, SAMPLE_INTERVAL_MS);
  return {
    isAlive: (): boolean => living().length > 0,
    stop: (): void => clearInterval(timer),
    usage: (): TreeUsage => {
      sampleAll();
      const cpuSeconds = (isRedis: boolean) =>
        sum([...members.values()].map((each) => (each.isRedis === isRedis ? each.cpuSeconds : 0)));
      return {
        own: { peakBytes: ownPeakBytes, cpuSeconds: cpuSeconds(false) },
        ...(redisPeakBytes > 0 && { redis: { peakBytes: redisPeakBytes, cpuSeconds: cpuSeconds(true) } }),
      };
    },
  };
}

function pids(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

function sampleOf(pid: number): Sample | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    // The fields after the name, which may itself hold spaces and brackets. See proc_pid_stat(5).
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return {
      parent: Number(fields[1]),
      isRedis: /^Name:\s+(redis|valkey)/.test(status),
      isAlive: fields[0] !== "Z",
      bytes: Number(/^VmRSS:\s+(\d+)/m.exec(status)?.[1] ?? 0) * 1024,
      cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
    };
  } catch {
    return undefined; // It has ended.
  }
}

function worksIn(pid: number, folder: string): boolean {
  try {
    return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`);
  } catch {
    return false; // It has ended, or is another user's.
  }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
