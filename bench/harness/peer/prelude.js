// Runs in the peer's interpreter ahead of the script, to give it the `mapRows` that it lacks.
// The peer runs at most 32 tasks at once, so twice as many rows keep it full.
globalThis.mapRows = async (fn) => {
  const rows = JSON.parse(await tools.loadRows({}));
  const outcomes = [];
  let next = 0;
  let failed = 0;
  async function lane() {
    while (next < rows.length) {
      const index = next++;
      try {
        outcomes[index] = { result: await fn(rows[index], index) };
      } catch (error) {
        outcomes[index] = { error: { message: String(error) } };
        failed += 1;
      }
    }
  }
  await Promise.all(Array.from({ length: 64 }, lane));
  await tools.saveOutcomes({ json: JSON.stringify(outcomes) });
  return { total: rows.length, succeeded: rows.length - failed, failed };
};
