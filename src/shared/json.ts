export type Json = null | boolean | number | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** JSON that stays serialised, so that it passes through Redis and between processes unparsed. */
export type JsonText = string;
