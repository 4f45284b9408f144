import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium, firefox } from "playwright-core";

/** CHROMIUM or FIREFOX_ESR names the browser, else PATH is searched. @param {"chromium" | "firefox-esr"} name */
export function launch(name = "chromium") {
  const variable = name.toUpperCase().replace("-", "_");
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const executablePath = process.env[variable] ?? onPath.find(existsSync);
  if (!executablePath) throw new Error(`${name} is not on PATH: install it, or set ${variable} to its path`);
  if (name === "chromium") return chromium.launch({ executablePath, args: ["--disable-quic"] });
  return firefox.launch({ executablePath, channel: "moz-firefox" });
}
