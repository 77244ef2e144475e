/** One way to get a program. `install` leaves it in `bin` under the folder. */
export interface Source {
  name: string;
  /** The program on PATH without which this source is passed over. */
  needs: string;
  install(folder: string): Promise<void>;
}

export function findOnPath(program: string): string | undefined;

export function runProgram(program: string, args: string[], options?: { cwd?: string }): Promise<void>;

export function condaForge(spec: string): Source;

/** Resolves to a folder in the user's cache, filled from the first source that works. */
export function fetchOnce(request: {
  key: string;
  title: string;
  sources: Source[];
  /** Completes and checks an installation before anyone can use it. */
  finish(folder: string): Promise<void>;
  notify(message: string): void;
}): Promise<string>;
