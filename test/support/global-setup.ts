import { startCluster } from "./redis-cluster.ts";
import { startRedis } from "./redis.ts";

export default async function startSharedRedis() {
  const redis = await (process.env.TASKYARD_TEST_REDIS_CLUSTER ? startCluster() : startRedis());
  process.env.TASKYARD_TEST_REDIS_URL = redis.url;
  return redis.stop;
}
