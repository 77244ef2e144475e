import type { Case } from "../harness/case.ts";
import { measureRequestQuota } from "../harness/quota.ts";

const perSecond = { requests: 100 };
const TARGETS = { usedPercent: 95, refusedPercent: 1 };

export default {
  title: "three workers, 100 requests in any second, with the limit configured or in headers",
  async run(bench) {
    const configured = {
      seconds: 15,
      provider: { perSecond },
      model: { requestsPerMinute: perSecond.requests * 60 },
    };
    const stated = { seconds: 15, provider: { perSecond, headers: true } };
    return [
      ...(await measureRequestQuota(bench, "Configured", configured, TARGETS)),
      ...(await measureRequestQuota(bench, "In headers", stated, TARGETS)),
    ];
  },
} satisfies Case;
