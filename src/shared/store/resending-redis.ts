import { Redis } from "ioredis";

type Sending = Parameters<Redis["sendCommand"]>;
type Command = Sending[0] & { inTransaction?: boolean; pipelineIndex?: number };

/**
 * After a reconnection ioredis sends unanswered commands again, but it rejects those of a pipeline that was answered
 * in part. Here a pipeline is only a batch of unrelated commands, so once sent, each of them stands alone.
 */
export class ResendingRedis extends Redis {
  override sendCommand(command: Command, pipeline?: Sending[1]): unknown {
    if (command.inTransaction || command.name === "exec") return super.sendCommand(command, pipeline);
    const isFirstTime = command.pipelineIndex !== undefined;
    command.pipelineIndex = undefined;
    return super.sendCommand(command, isFirstTime ? pipeline : undefined);
  }
}
