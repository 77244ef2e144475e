import { Redis } from "ioredis";

type Sending = Parameters<Redis["sendCommand"]>;

/**
 * After a reconnection ioredis sends unanswered commands again, but it rejects those of a pipeline that was answered
 * in part. Here a pipeline is only a batch of unrelated commands, so they are all sent again.
 */
export class ResendingRedis extends Redis {
  override sendCommand(command: Sending[0] & { inTransaction?: boolean }, stream?: Sending[1]): unknown {
    if (!command.inTransaction) Object.assign(command, { pipelineIndex: undefined });
    return super.sendCommand(command, stream);
  }
}
