import { expect } from "vitest";

export function samplesOf(text: string) {
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = "", value]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, each]) => [key, each])),
    value: Number(value),
  }));
}

/** The sum of a metric's samples that have these labels. */
export function sumOf(text: string, metric: string, labels = {}) {
  return samplesOf(text)
    .filter((sample) => sample.name === `taskyard_${metric}`)
    .filter((sample) => Object.entries(labels).every(([key, value]) => sample.labels[key] === value))
    .reduce((sum, { value }) => sum + value, 0);
}

/** Throws if a line isn't JSON. */
export function logOf({ output }) {
  return output.stderr
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Where a worker that was started with --metrics-port listens. */
export async function originOf(worker) {
  await expect.poll(() => worker.output.stderr).toContain("metricsUrl");
  return new URL(logOf(worker).find((line) => line.metricsUrl).metricsUrl).origin;
}

export const textAt = async (url: string) => (await fetch(url)).text();

export const statusAt = (url: string) =>
  fetch(url).then(
    ({ status }) => status,
    () => "down",
  );
