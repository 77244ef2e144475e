/** Calls `work` every `intervalMs`, never twice at once, until the returned function is called. */
export function repeat(
  intervalMs: number,
  work: () => Promise<unknown>,
  onError: (error: unknown) => void,
): () => void {
  let busy = false;
  const timer = setInterval(() => {
    if (busy) return;
    busy = true;
    work()
      .catch(onError)
      .finally(() => (busy = false));
  }, intervalMs);
  return () => clearInterval(timer);
}
