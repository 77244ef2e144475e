import { createParser } from "eventsource-parser";
import { useEffect, useState } from "preact/hooks";

import type { RunReport } from "../../../../index.ts";
import { ApiError, hasStatus, request, runPath } from "../api/request.ts";
import { useDisconnection } from "./use-disconnection.ts";
import { type Loading, sleep } from "./use-load.ts";
import { useVisible } from "./use-external.ts";

/** How soon the page notices that the server is back, or that someone else resumed the run. */
const LISTEN_AGAIN_MS = 2000;

async function listen(id: string, signal: AbortSignal, onReport: (report: RunReport) => void): Promise<void> {
  const { body } = await request(`${runPath(id)}/events`, { signal });
  const parser = createParser({
    onEvent: ({ event, data }) => {
      if (event === "report") onReport(JSON.parse(data) as RunReport);
    },
  });
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let part = await reader.read(); !part.done; part = await reader.read()) parser.feed(part.value);
}

/** A run's report, kept up to date by its events until it has finished. */
export function useReport(id: string): Loading<RunReport> {
  const [state, setState] = useState<Omit<Loading<RunReport>, "reload">>({});
  const [round, setRound] = useState(0);

  // A browser keeps six connections to a host, so hidden tabs must not hold theirs.
  const visible = useVisible();
  const connected = !useDisconnection();

  useEffect(() => {
    if (!visible || !connected) return;
    const stop = new AbortController();
    let done = false;
    const onReport = (report: RunReport): void => {
      setState({ value: report });
      done = report.finishedAt !== null;
    };
    const onError = (error: Error): void => {
      done = hasStatus(error, 404);
      if (error instanceof ApiError && !stop.signal.aborted) setState((old) => ({ ...old, error }));
    };
    void (async () => {
      while (!done && !stop.signal.aborted) {
        await listen(id, stop.signal, onReport).catch(onError);
        await sleep(LISTEN_AGAIN_MS);
      }
    })();
    return () => stop.abort();
  }, [id, round, visible, connected]);

  return { ...state, reload: () => setRound((last) => last + 1) };
}
