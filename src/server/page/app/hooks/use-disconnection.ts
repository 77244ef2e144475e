import { connectionEvents, type Disconnection, disconnection } from "../api/connection.ts";
import { useExternal } from "./use-external.ts";

/** While there is one, loads are called off, since they would take up all of the browser's connections. */
export function useDisconnection(): Disconnection | undefined {
  return useExternal(connectionEvents, "change", disconnection);
}
