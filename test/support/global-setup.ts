import { startRedis } from "./redis.ts";

export default async function startSharedRedis() {
  const redis = await startRedis();
  process.env.TASKYARD_TEST_REDIS_URL = redis.url;
  return redis.stop;
}
