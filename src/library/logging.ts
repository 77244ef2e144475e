export { createLogger } from "../shared/telemetry/logger.ts";
