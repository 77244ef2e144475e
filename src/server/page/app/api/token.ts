const KEY = "taskyard.token";

export const tokenEvents = new EventTarget();

export function savedToken(): string | null {
  return localStorage.getItem(KEY);
}

/** `null` signs out. */
export function saveToken(token: string | null): void {
  if (token === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, token);
  tokenEvents.dispatchEvent(new Event("change"));
}

/** Keeps the token of a sign-in link, and takes it out of the address so that the address is safe to share. */
export function takeTokenFromAddress(): void {
  const found = /[#?&]token=([^&]*)/.exec(location.hash);
  if (!found) return;
  history.replaceState(null, "", location.hash.slice(0, found.index) || "#/");
  saveToken(new URLSearchParams(`token=${found[1]}`).get("token"));
}
