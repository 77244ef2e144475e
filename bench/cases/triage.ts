import type { Case } from "../harness/case.ts";
import { raceTriage } from "../harness/triage-race.ts";

export default {
  title: "classify then route, instant provider, whole command, default settings",
  run: (bench) => raceTriage(bench, 20_000, { rival: "peer", atLeast: 20 }),
} satisfies Case;
