import { Cluster, type ClusterOptions, type Redis } from "ioredis";
import { type Host, tlsFor } from "./redis-url.ts";

type Options = NonNullable<ConstructorParameters<typeof Cluster<"legacy">>[1]>;
type Refreshed = Parameters<Cluster["refreshSlotsCache"]>[0];

const CLOSED = "Connection is closed.";
const RETRY_MS = 100;
/** With no command turned back for this long, an outage is over. */
const CALM_MS = 1000;

const OPTIONS = {
  lazyConnect: true,
  // Commands wait through a failover of any length.
  maxRedirections: Infinity,
  retryDelayOnMoved: 10,
  enableReadyCheck: false,
  // A certificate names hosts, not their addresses.
  dnsLookup: (host, callback) => callback(null, host),
} satisfies ClusterOptions;

/**
 * A Cluster client in which a command waits for as long as its slot has no master. One turn's commands share a write to
 * each node. Don't use a pipeline with it: that goes to one node, and fails as a whole.
 *
 * It emits "away" when a command is kept waiting, and "back" once none is.
 */
export class RetryingCluster extends Cluster {
  readonly #seeds: Host[];
  /** The seeds and the nodes last seen, so that the seeds needn't outlive the process. */
  readonly #starts: Host[];
  #corked = false;
  #calming: NodeJS.Timeout | undefined;

  constructor(seeds: Host[], options: Options, known: Host[] = seeds) {
    const starts = [...known];
    super(starts, { ...options, ...OPTIONS });
    this.#seeds = seeds;
    this.#starts = starts;
    this.on("+node", ({ options: node }: Redis) => {
      if (node.tls) node.tls = tlsFor(node.host!);
    });
    this.on("refresh", () => {
      const seen = this.nodes().map(({ options: { host, port } }) => ({ host: host!, port: port! }));
      starts.splice(0, Infinity, ...seeds, ...seen);
    });
  }

  get away(): boolean {
    return this.#calming !== undefined;
  }

  /** ioredis would make a plain Cluster. */
  override duplicate = ((_: unknown, options?: Options) =>
    new RetryingCluster(
      this.#seeds,
      { ...(this.options as Options), ...options },
      this.#starts,
    )) as Cluster["duplicate"];

  override sendCommand(...sending: Parameters<Cluster["sendCommand"]>): unknown {
    this.#corkForThisTurn();
    return super.sendCommand(...sending);
  }

  #corkForThisTurn(): void {
    if (this.#corked) return;
    this.#corked = true;
    const sockets = this.nodes("master").map(({ stream }): Redis["stream"] | undefined => stream);
    for (const socket of sockets) socket?.cork();
    setImmediate(() => {
      this.#corked = false;
      for (const socket of sockets) socket?.uncork();
    });
  }

  override handleError(...[error, attempts, handlers]: Parameters<Cluster["handleError"]>): void {
    const isRepeat = attempts.value !== undefined;
    if (isRepeat && (error.message === CLOSED || error.message.startsWith("CLUSTERDOWN"))) this.#noteAway();
    // ioredis gives up on a command that loses its node while the client reconnects.
    if (error.message === CLOSED && this.status !== "ready" && this.status !== "end")
      setTimeout(() => handlers.connectionClosed(), RETRY_MS).unref();
    else super.handleError(error, attempts, handlers);
  }

  #noteAway(): void {
    if (!this.away) this.emit("away");
    clearTimeout(this.#calming);
    this.#calming = setTimeout(() => {
      this.#calming = undefined;
      if (this.status === "ready") this.emit("back");
    }, CALM_MS).unref();
  }

  /** When no node that it still knows answers, it starts again from all that it has known. */
  override refreshSlotsCache(callback?: Refreshed): void {
    super.refreshSlotsCache((error) => {
      if (error && this.status === "ready") this.disconnect(true);
      callback?.(error);
    });
  }
}
