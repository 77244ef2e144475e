import type { z } from "zod";
import type { FleetReport, QuotaReport } from "../../../../index.ts";
import type * as replies from "../../../replies.ts";

export type ProjectInfo = z.infer<typeof replies.project>;
export type RunScripts = z.infer<typeof replies.scripts>;
export type Fleet = FleetReport & { quotas: QuotaReport[] };
