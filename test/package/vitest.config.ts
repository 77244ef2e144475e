import { defineConfig } from "vitest/config";

// These install the package, so they need npm's registry and git.
export default defineConfig({
  test: {
    include: ["test/package/*.package.ts"],
    testTimeout: 600_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
