export function number(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : many}`;
}

export function cost(usd: number | null): string {
  if (usd === null) return "unknown";
  return `$${usd.toLocaleString("en-US", usd >= 1 || usd === 0 ? { minimumFractionDigits: 2, maximumFractionDigits: 2 } : { maximumSignificantDigits: 3 })}`;
}

export function duration(ms: number): string {
  if (ms < 99.5) return `${number(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** One line of at most `most` characters. */
export function excerpt(text: string, most: number): string {
  const line = text.slice(0, most * 2).replaceAll(/\s+/g, " ");
  return line.length > most ? `${line.slice(0, most - 1).toWellFormed()}…` : line;
}

export function rate(perSecond: number): string {
  return perSecond < 10 ? perSecond.toFixed(1) : number(perSecond);
}

/** Only all is 100%, and only none is 0%. */
export function percent(share: number | null): string {
  if (share === null) return "-";
  const shown = share > 0 && share < 1 ? Math.min(0.999, Math.max(0.001, share)) : share;
  return `${(shown * 100).toFixed(1)}%`;
}
