import { readFileSync } from "node:fs";

const INCLUDE = /^-- include (\S+)$/gm;

/** A Lua file, which is read when it first runs. */
export interface LuaScript {
  /** With its folder, since two folders may have scripts of one name. */
  name: string;
  url: URL;
  /** Lua from elsewhere that the file calls. */
  prelude?: string;
}

/** The script `NAME.lua` beside the calling module. */
export function luaScript(caller: ImportMeta, name: string): LuaScript {
  const url = new URL(`${name}.lua`, caller.url);
  return { name: url.pathname.split("/").slice(-2).join("/"), url };
}

/** A script's source, with each `-- include PATH` line replaced by that file. */
export function luaSource(url: URL): string {
  return readFileSync(url, "utf8").replace(INCLUDE, (_, path: string) =>
    luaSource(new URL(`${path}.lua`, url)),
  );
}
