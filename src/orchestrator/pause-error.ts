import type { Pause } from "../shared/tasks/outcome.ts";

/** Something that only a person can put right, such as a config that lacks a tool. The run pauses. */
export class PauseError extends Error {
  override name = "PauseError";
  readonly pause: Pause;

  constructor(pause: Pause) {
    super(pause.message);
    this.pause = pause;
  }
}
