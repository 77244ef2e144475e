import { Redis } from "ioredis";

/** One system call for all the commands of a turn. It costs less than ioredis's auto-pipelining, and waits for no reply. */
export class CorkingRedis extends Redis {
  override sendCommand(...sending: Parameters<Redis["sendCommand"]>): unknown {
    const socket = this.stream;
    if (this.status === "ready" && socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return super.sendCommand(...sending);
  }
}
