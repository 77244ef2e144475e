import type { z } from "zod";
import type { Approval, JsonObject, RunReport } from "../../../../index.ts";
import type * as replies from "../../../replies.ts";

export type ProjectInfo = z.infer<typeof replies.project>;
export type RunScripts = z.infer<typeof replies.scripts>;
export type Preview = { rows: number; columns: string[]; firstRows: JsonObject[] };

export interface RunList {
  runs: RunReport[];
  total: number;
}

export interface ApprovalPage {
  approvals: Approval[];
  total: number;
  next: number | null;
}
