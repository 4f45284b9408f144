// Usage: node check.js PAGE.html...
// Prints one line for each fault, and exits with 1 if there is any.

import { pathToFileURL } from "node:url";

import axe from "axe-core";

import { launch } from "./launch.js";
import * as inPage from "./in-page.js";

const SCREENS = { phone: { width: 360, height: 740 }, desktop: { width: 1280, height: 800 } };
const SCHEMES = /** @type {const} */ (["light", "dark"]);

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {{width: number, height: number}} viewport
 * @param {"light" | "dark"} colorScheme
 * @returns {Promise<Record<string, string[]>>} The faults of each kind.
 */
async function inspect(browser, file, viewport, colorScheme) {
  const page = await browser.newPage({ viewport, colorScheme, offline: true });
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const errors = [];
  /** @type {string[]} */
  const requests = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  // A report is one file, so even a request for its neighbour is a fault.
  page.on("request", (request) => request.url() !== url && requests.push(request.url()));
  await page.goto(url);

  const scrollWhenFolded = await page.evaluate(inPage.sidewaysScroll);
  await page.evaluate(inPage.openFolds);
  await page.evaluate(axe.source);
  const faults = {
    console: errors,
    request: requests,
    scroll: [...new Set([...scrollWhenFolded, ...(await page.evaluate(inPage.sidewaysScroll))])],
    anchor: await page.evaluate(inPage.brokenAnchors),
    ...(await page.evaluate(inPage.figureText)),
    // Contrast is by far the slowest rule, and no colour depends on the width.
    axe: await page.evaluate(inPage.accessibility, viewport === SCREENS.desktop),
  };
  await page.close();
  return faults;
}

const files = process.argv.slice(2);
if (files.length === 0) throw new Error("name at least one page");
const browser = await launch();
try {
  for (const file of files) {
    for (const [screen, viewport] of Object.entries(SCREENS)) {
      for (const scheme of SCHEMES) {
        for (const [kind, faults] of Object.entries(await inspect(browser, file, viewport, scheme))) {
          for (const fault of faults) {
            console.log(`${file} ${screen} ${scheme} ${kind}: ${fault}`);
            process.exitCode = 1;
          }
        }
      }
    }
  }
} finally {
  await browser.close();
}
