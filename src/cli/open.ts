import { Taskyard, type TaskyardOptions } from "../index.ts";
import { say } from "./terminal.ts";

export interface ProjectFlags {
  config?: string;
  concurrency?: number;
  /** False with `--no-worker`. */
  worker?: boolean;
}

export function openTaskyard(
  { config, concurrency, worker = true }: ProjectFlags,
  more?: TaskyardOptions,
): Promise<Taskyard> {
  return Taskyard.open({ config, worker: worker && { concurrency }, onNotice: say, ...more });
}
