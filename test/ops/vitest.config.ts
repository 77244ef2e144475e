import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// These need prometheus, promtool, docker-compose and openssl on PATH. scripts/ops-tools.sh fetches the first three.
export default defineConfig({ test: { ...base.test, include: ["test/ops/*.ops.ts"] } });
