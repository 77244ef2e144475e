/** The web page's files, by name, built from their source. */
export function bundlePage(): Promise<Map<string, Uint8Array>>;
