import type { JsonText } from "../../../shared/json.ts";
import type { Command, TaskCommand } from "../protocol.ts";

/** A command as it travels. A schema is sent once, into a numbered slot that tasks refer to. */
export type WireCommand =
  | Exclude<Command, TaskCommand>
  | (TaskCommand & { schemaSlot?: number })
  | { type: "schema"; slot: number; text: JsonText };

const PIECE_CHARS = 256 * 1024;
const { stringify } = JSON;

// Commands wait on the script's own heap, so its memory limit also stops an endless loop of them.
const waiting: (WireCommand | undefined)[] = [];
let taken = 0;

export function post(command: WireCommand): void {
  waiting.push(command);
}

/** The oldest waiting commands, a line of JSON for each. It ends with a space if more are waiting. */
export function takePiece(): string {
  let piece = "";
  while (taken < waiting.length) {
    if (piece.length > PIECE_CHARS) return `${piece} `;
    piece += `${stringify(waiting[taken])}\n`;
    waiting[taken++] = undefined;
  }
  waiting.length = taken = 0;
  return piece;
}
