import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Suites that need more than Node and Redis have scripts of their own.
    exclude: ["test/browser/**"],
    globalSetup: "test/support/global-setup.ts",
    // Tests wait on real processes, so the limits only catch hangs, even on a loaded machine.
    testTimeout: 180_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 45_000, interval: 25 } },
    maxWorkers: 3,
  },
});
