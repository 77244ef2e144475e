/** Gathers a string from its runs of formatting, without the phonetic guides of East Asian text. */
export class StringItem {
  #text = "";
  #isPhonetic = false;

  open(name: string): void {
    if (name === "rPh") this.#isPhonetic = true;
  }

  close(name: string, text: string): void {
    if (name === "rPh") this.#isPhonetic = false;
    if (name === "t" && !this.#isPhonetic) this.#text += unescapeText(text);
  }

  take(): string {
    const text = this.#text;
    this.#text = "";
    return text;
  }
}

/** xlsx writes a character that XML can't hold as _xHHHH_. */
export function unescapeText(text: string): string {
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;" };
const NEEDS_ESCAPE = /[&<>\uFFFE\uFFFF\p{Cs}]|[^\P{Cc}\t\n]|_(?=x[\dA-Fa-f]{4})/gu;

export function escapeText(text: string): string {
  return text.replace(
    NEEDS_ESCAPE,
    (char) => ENTITIES[char] ?? `_x${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`,
  );
}
