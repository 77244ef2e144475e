import type { Case } from "../harness/case.ts";
import { measureRequestQuota } from "../harness/quota.ts";

export default {
  title: "three workers, 50 requests a second, no headers and no Retry-After; a failed task fails the case",
  async run(bench) {
    const figures = [];
    for (const enforcement of ["window", "bucket"] as const) {
      const options = { seconds: 20, provider: { perSecond: { requests: 50 }, enforcement } };
      figures.push(
        ...(await measureRequestQuota(bench, `By a ${enforcement}`, options, { usedPercent: 80 })),
      );
    }
    return figures;
  },
} satisfies Case;
