import { test } from "vitest";
import { helpDesk, REFUND } from "./help-desk.ts";
import { shown, useChromium, visit } from "./visit.ts";

useChromium();

test("a held call is approved, edited or rejected in the inbox, and its run goes on accordingly", async () => {
  const { page, project, goTo, link, button, card, status } = await visit({
    ...helpDesk(),
    files: { "refund.js": REFUND },
  });
  async function decide(id: string, choose: () => Promise<void>, outcome: string) {
    await project.cli("run", "refund.js", "--id", id, "--detach");
    await goTo(`#/runs/${id}`);
    await link("Open the approvals").click();
    await shown(link(/^Approvals/)).toBe("Approvals 1");
    await shown(card("billing asks to call refund")).toContain("order 4711 usd 40");
    await choose();
    await shown(link(/^Approvals/)).toBe("Approvals");
    await page.goBack();
    await shown(status).toBe("completed");
    await shown(card("Result")).toContain(outcome);
  }

  await decide("approved", () => button("Approve").click(), "refunded 40");
  await decide(
    "edited",
    async () => {
      await button("Edit").click();
      await page.getByLabel("Arguments").fill("{ usd");
      await button("Approve as edited").click();
      await shown(page.getByRole("alert")).toContain("The arguments are not JSON");
      await page.getByLabel("Arguments").fill(`{ "order": "4711", "usd": 15 }`);
      await button("Approve as edited").click();
    },
    "refunded 15",
  );
  await decide(
    "rejected",
    async () => {
      await button("Reject").click();
      await page.getByLabel("Reason").fill("Already refunded");
      await button("Reject call").click();
    },
    "Already refunded",
  );
});
