import type { Lease } from "./lease.ts";
import type { TaskRef } from "./open-tasks.ts";
import type { RunKeys } from "./run-keys.ts";
import type { Store } from "./store.ts";

/** Where one agent's checkpoints are kept. A write throws if the writer is no longer entitled to it. */
export interface Shelf {
  read(): Promise<string | null>;
  write(text: string): Promise<void>;
}

/** For an agent that a run's owner drives. It goes when the run is deleted. */
export function runShelf(lease: Lease, name: string): Shelf {
  const { run } = lease;
  return {
    read: () => run.redis.hget(run.key("shelves"), name),
    write: async (text) => void (await lease.write({ shelf: { name, text } })),
  };
}

function threadKey(store: Store, thread: string): string {
  return store.key(`thread:{${thread}}:checkpoints`);
}

/** For a conversation that outlives its runs. It lies outside the run's hash tag, so the lease is checked just before. */
export function threadShelf(lease: Lease, thread: string): Shelf {
  const { store } = lease.run;
  const key = threadKey(store, thread);
  return {
    read: () => store.redis.get(key),
    async write(text) {
      await lease.write({});
      await store.write(() => store.redis.set(key, text));
    },
  };
}

export async function deleteThreadCheckpoints(store: Store, thread: string): Promise<void> {
  await store.redis.unlink(threadKey(store, thread));
}

export interface TaskCheckpoint extends Omit<TaskRef, "role"> {
  text: string;
}

/** False for each task that has closed, or is no longer that worker's. A claim brings the checkpoint back. */
export async function saveTaskCheckpoints(
  run: RunKeys,
  { uid, worker }: { uid: string; worker: string },
  checkpoints: TaskCheckpoint[],
): Promise<boolean[]> {
  const values = checkpoints.flatMap(({ seq, fingerprint, text }) => [seq, fingerprint, text]);
  const saved = await run.script<number[]>("checkpoint", [uid, worker, ...values]);
  return saved.map(Boolean);
}
