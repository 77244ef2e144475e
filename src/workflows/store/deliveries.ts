import type { Rate } from "../../shared/config/workflows.ts";
import { type JsonText, wellFormedJson } from "../../shared/json.ts";
import { luaScript } from "../../shared/redis/lua-script.ts";
import type { WorkflowKeys } from "./keys.ts";
import type { TicketRecord } from "./tickets.ts";

const CLAIM_SCRIPT = luaScript(import.meta, "claim");
const SETTLE_SCRIPT = luaScript(import.meta, "settle");

/** For the time from arrival to write-back. A ticket can wait a day for money. */
export const WRITE_BACK_BUCKETS = [0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 900, 3600, 21_600, 86_400];

export interface StoredDelivery extends TicketRecord {
  key: string;
  input: JsonText;
  result: JsonText;
  previousResult: JsonText | null;
  state: JsonText | null;
}

/** `text` is the result, the saved state or the error. `holdMs` holds back every delivery of the workflow. */
export type Settlement = { text: JsonText } & (
  | { outcome: "delivered" | "saved" }
  | { outcome: "refused"; failures: number }
  | { outcome: "retry"; failures: number; waitMs: number; holdMs?: number }
);

export async function claimDeliveries(
  keys: WorkflowKeys,
  request: { owner: string; slots: number; underWay: string[]; rates: Rate[] },
): Promise<StoredDelivery[]> {
  type Reply = [string, JsonText, JsonText, JsonText, JsonText | null, JsonText | null];
  const claimed = await keys.script<Reply[]>(CLAIM_SCRIPT, [wellFormedJson(request)]);
  return claimed.map(([key, record, input, result, previousResult, state]) => ({
    ...(JSON.parse(record) as TicketRecord),
    key,
    input,
    result,
    previousResult,
    state,
  }));
}

export function settleDelivery(
  keys: WorkflowKeys,
  { key, revision, arrivedAt }: StoredDelivery,
  { text, ...settlement }: Settlement,
): Promise<void> {
  const request = { key, revision, arrivedAt, buckets: WRITE_BACK_BUCKETS, ...settlement };
  return keys.script(SETTLE_SCRIPT, [wellFormedJson(request), text]);
}
