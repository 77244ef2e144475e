import { expect, test } from "vitest";
import { account } from "../../src/shared/gateway/exchange.ts";
import { rig, user } from "./rig.ts";

test("a request with a PDF that the server would ignore is not sent, and costs nothing under a cap", async () => {
  const { ask, requests } = await rig(() => "unused", { provider: "llama.cpp", api: "anthropic" });
  const pdf = { kind: "pdf", name: "bill.pdf", mediaType: "application/pdf", base64: "JVBERg==" };
  const result = await ask({ messages: [user("ticket", { attachments: [pdf] })] });
  expect(result.failure).toMatchObject({ scope: "task", detail: expect.stringContaining("bill.pdf") });
  expect(requests).toEqual([]);

  const reports: any[] = [];
  const caller: any = { afterRequest: (report) => reports.push(report) };
  const reservation = { tokens: { input: 100, cachedInput: 0, output: 100 }, settle() {} };
  account(caller, { model: "m", inputChars: 400, price: { input: 1, output: 1 } }, result, reservation);
  expect(reports).toEqual([{ model: "m", outcome: "error", usage: undefined }]);
});
