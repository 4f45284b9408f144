// Usage: node use.js PAGE.html
// Uses a report as a reader would, with its script on and off. Prints one line for each fault, and exits with 1 if
// there is any. The report's first table must have a column "Speed-up".

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";

import { launch } from "./launch.js";

/** @typedef {import("playwright-core").Page} Page */

const DESKTOP = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };

/** @param {Page} page */
async function firstScreen(page) {
  for (const part of [".answers li", "figure"]) {
    const box = await page.locator(part).first().boundingBox();
    assert.ok(box && box.y + box.height <= DESKTOP.viewport.height, `${part} ends below the window`);
  }
}

/** @param {Page} page */
async function height(page) {
  const box = await page.locator("body").boundingBox();
  assert.ok(box && box.height < 8000, `the page is ${box?.height} px tall`);
}

/** @param {Page} page */
async function contents(page) {
  await page.locator("section").last().scrollIntoViewIfNeeded();
  const box = await page.locator("nav").boundingBox();
  assert.ok(box && box.y >= 0 && box.y < 100, "the contents have scrolled away");
}

/** @param {Page} page */
async function copy(page) {
  const table = page.locator("table").first();
  assert.equal((await table.innerText()).trim().split("\n").length, await table.locator("tr").count());
}

/** Every table's name and result are whole and in view, at either end of its scroll. @param {Page} page */
async function phoneTables(page) {
  const hidden = await page.evaluate(() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    return [...document.querySelectorAll(".table")].flatMap((frame) => [0, frame.scrollWidth].flatMap((scroll) => {
      frame.scrollLeft = scroll;
      const row = frame.querySelector("tbody tr");
      const name = row?.children[frame.classList.contains("name-2") ? 1 : 0];
      const result = row?.querySelector("[data-result]");
      const [edge, left, right] = [frame, name, result].map((it) => it?.getBoundingClientRect());
      if (!edge || !left || !right) return ["a table has no name or no result"];
      const isIn = (/** @type {DOMRect} */ box) => box.left >= edge.left - 1 && box.right <= Math.min(edge.right, innerWidth) + 1;
      const isResultClear = scroll > 0 || name === result || (isIn(right) && right.left >= left.right - 1);
      return isIn(left) && isResultClear ? [] : [row?.textContent];
    }));
  });
  assert.deepEqual(hidden, []);
}

/** @param {Page} page */
async function sort(page) {
  const table = page.locator("table").first();
  const column = (await table.locator("th").allTextContents()).indexOf("Speed-up") + 1;
  const values = async () => (await table.locator(`td:nth-child(${column})`).allTextContents()).map(parseFloat).filter(Boolean);
  const rising = (await values()).toSorted((a, b) => a - b);
  assert.notDeepEqual(await values(), rising);
  for (const expected of [rising, rising.toReversed()]) {
    await table.getByRole("button", { name: "Speed-up" }).click();
    assert.deepEqual(await values(), expected);
  }
}

/** @param {Page} page */
async function save(page) {
  const saved = async (/** @type {string} */ name) => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).first().click()]);
    return readFile(await download.path(), "utf8");
  };
  assert.equal(await saved("Save as CSV"), await readFile(new URL("tables/summary-1.csv", page.url()), "utf8"));
  const words = await page.evaluate((text) => {
    const file = new DOMParser().parseFromString(text, "image/svg+xml");
    return file.querySelector("parsererror") ? "" : [...file.querySelectorAll("text")].map((it) => it.textContent).join(" ");
  }, await saved("Save as SVG"));
  const title = await page.locator("figure svg").first().getAttribute("aria-label");
  assert.ok(title && words.startsWith(title) && words.includes("no speculation"), words);
}

/** @param {"hover" | "tap" | "keys"} how */
const point = (how) => async (/** @type {Page} */ page) => {
  const drawing = page.locator("figure svg:visible").first();
  const marker = drawing.locator("rect:has(title)").last();
  if (how === "keys") {
    await drawing.press("ArrowRight");
    await drawing.press("ArrowLeft");
  } else {
    await marker[how]({ force: true });
  }
  const [read, expected] = [await page.locator("output").first().textContent(), await marker.textContent()];
  assert.equal(read, expected);
};

/** @type {[string, typeof DESKTOP, (page: Page) => Promise<void>][]} */
const ALWAYS = [
  ["first screen", DESKTOP, firstScreen],
  ["height", DESKTOP, height],
  ["contents", DESKTOP, contents],
  ["contents", PHONE, contents],
  ["copy", DESKTOP, copy],
  ["phone", PHONE, phoneTables],
];
/** @type {typeof ALWAYS} */
const WITH_SCRIPT = [
  ["sort", DESKTOP, sort],
  ["save", DESKTOP, save],
  ["point", DESKTOP, point("hover")],
  ["point", DESKTOP, point("keys")],
  ["point", PHONE, point("tap")],
];

const browser = await launch();
try {
  for (const javaScriptEnabled of [true, false]) {
    for (const [name, screen, check] of javaScriptEnabled ? [...ALWAYS, ...WITH_SCRIPT] : ALWAYS) {
      const page = await browser.newPage({ ...screen, javaScriptEnabled, offline: true });
      await page.goto(pathToFileURL(process.argv[2]).href);
      page.setDefaultTimeout(10_000);
      await check(page).catch((fault) => {
        console.log(`${name}: script ${javaScriptEnabled ? "on" : "off"}: ${fault.message}`);
        process.exitCode = 1;
      });
      await page.close();
    }
  }
} finally {
  await browser.close();
}
