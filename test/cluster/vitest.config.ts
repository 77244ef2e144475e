import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// These mostly wait for Redis's own timeouts, so they run side by side.
export default defineConfig({
  test: { ...base.test, include: ["test/cluster/*.cluster.ts"], maxWorkers: 5 },
});
