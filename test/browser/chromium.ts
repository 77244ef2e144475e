import { chromium } from "playwright-core";
import { findOnPath } from "../../bin/user-cache.js";

/** The Chromium on PATH, kept off the network. */
export function launchChromium() {
  const executablePath = ["chromium", "chromium-browser", "google-chrome"].map(findOnPath).find(Boolean);
  if (!executablePath) throw new Error("Chromium is not on PATH. On Debian: apt-get install chromium");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}
