/** The most that Excel opens. */
export const SHEET_LIMITS = { rows: 1_048_576, columns: 16_384, cellChars: 32_767 } as const;

const LETTERS = 26;
const CODE_OF_A = 65;

/** 0 is A, and 26 is AA. */
export function columnName(position: number): string {
  const letter = String.fromCharCode(CODE_OF_A + (position % LETTERS));
  return position < LETTERS ? letter : columnName(Math.floor(position / LETTERS) - 1) + letter;
}

/** The column of a reference such as AA12, counted from 0. */
export function columnPosition(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= CODE_OF_A; at++) {
    column = column * LETTERS + reference.charCodeAt(at) - CODE_OF_A + 1;
  }
  return column - 1;
}
