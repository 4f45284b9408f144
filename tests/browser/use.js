// Usage: node use.js PAGE.html [firefox]
// Uses a report as a reader would, with its script on and off. Prints one line for each fault, and exits with 1 if
// there is any.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";

import { launch } from "./launch.js";

/** @typedef {import("playwright-core").Page} Page */

const DESKTOP = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };

/** The opening sentence is whole in the window, and nothing but the title and a notice stands above it. @param {Page} page */
async function headline(page) {
  const [box, window] = [await page.locator(".headline").boundingBox(), page.viewportSize()];
  assert.ok(box && window && box.y < 160 && box.y + box.height <= window.height, `the headline is at ${JSON.stringify(box)}`);
}

/** @param {Page} page */
async function firstScreen(page) {
  const box = await page.locator("figure").first().boundingBox();
  assert.ok(box && box.y + box.height <= DESKTOP.viewport.height, "the figure ends below the window");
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
  const rows = page.locator("tbody").first();
  assert.equal((await rows.innerText()).trim().split("\n").length, await rows.locator("tr").count());
}

/** No cell of any table is cut or scrolled out of view, and each row shows the figure that decides. @param {Page} page */
async function phoneTables(page) {
  const hidden = await page.evaluate(() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    const isCut = (/** @type {Element} */ cell) => {
      const { left, right } = cell.getBoundingClientRect();
      return left < 0 || right > innerWidth || cell.scrollWidth > cell.clientWidth + 1;
    };
    const rows = [...document.querySelectorAll(".table tbody tr")];
    return rows.filter((row) => !row.querySelector("[data-result]") || [...row.children].some(isCut)).map((it) => it.textContent);
  });
  assert.deepEqual(hidden.slice(0, 3), []);
}

/** Every numeric column of every table shows that it sorts, and sorts by value both ways. @param {Page} page */
async function sort(page) {
  const columns = await page.evaluate(() => [...document.querySelectorAll("th.number button")].map((button) => {
    const [header, table] = [button.closest("th"), button.closest("table")];
    const sorted = () => {
      /** @type {HTMLElement} */ (button).click();
      return [...table?.tBodies[0].rows ?? []].map((row) => row.cells[header?.cellIndex ?? 0].textContent ?? "");
    };
    const sign = getComputedStyle(button, "::after").content;
    return { title: button.textContent, sign, rising: sorted(), falling: sorted() };
  }));
  assert.ok(columns.length > 0, "no column sorts");
  const values = (/** @type {string[]} */ cells) => cells.flatMap((text) => {
    const [, number, thousands] = text.split("(")[0].replaceAll(",", "").replace("−", "-").match(/(-?\d[\d.]*)(k\b)?/) ?? [];
    return number ? [parseFloat(number) * (thousands ? 1000 : 1)] : [];
  });
  for (const { title, sign, rising, falling } of columns) {
    const expected = values(rising).toSorted((a, b) => a - b);
    assert.deepEqual([values(rising), values(falling)], [expected, expected.toReversed()], `${title} is out of order`);
    assert.ok(sign.includes("↕"), `${title} does not show that it sorts`);
    const has = (/** @type {string} */ unit) => rising.some((text) => text.split("(")[0].includes(unit));
    assert.ok(!has("×") || !has("%"), `${title} has both × and %`);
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
  const caption = await page.locator("figcaption").first().textContent();
  assert.ok(title && caption && words.startsWith(title) && words.endsWith(caption), words);
  const names = await page.locator(".table").evaluateAll((all) => all.map((it) => it.getAttribute("data-file")));
  assert.equal(new Set(names).size, names.length, "two tables save under one name");
}

/** As a history has. @param {Page} page */
async function hasOnlyLines(page) {
  return await page.locator("figure").first().locator("svg").count() > 0 && await page.locator("figure").first().locator("circle, polygon").count() === 0;
}

/** Each marker of the leading figure reads out itself, at the marker. @param {"hover" | "tap"} how */
const points = (how) => async (/** @type {Page} */ page) => {
  const markers = await page.locator("figure svg:visible").first().locator("rect[data-value]").all();
  assert.ok(markers.length > 0 || await hasOnlyLines(page), "no marker can be read");
  const output = page.locator("output").first();
  for (const marker of markers) {
    await marker.evaluate((it) => it.scrollIntoView({ block: "center" }));
    const box = await marker.evaluate((it) => /** @type {DOMRect} */ (it.getBoundingClientRect().toJSON()));
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    await (how === "hover" ? page.mouse.move(x, y) : page.mouse.click(x, y));
    assert.equal(await output.textContent(), await marker.getAttribute("data-value"));
    const shown = await output.boundingBox();
    assert.ok(shown && Math.abs(shown.y + shown.height - y) < 20 && shown.x <= x && x <= shown.x + shown.width, "the value is not at its marker");
  }
};

/** @param {Page} page */
async function keys(page) {
  if (await hasOnlyLines(page)) return;
  const drawing = page.locator("figure svg:visible").first();
  await drawing.press("ArrowRight");
  await drawing.press("ArrowLeft");
  assert.equal(await page.locator("output").first().textContent(), await drawing.locator("rect[data-value]").last().getAttribute("data-value"));
}

/** @type {[string, typeof DESKTOP, (page: Page) => Promise<void>][]} */
const ALWAYS = [
  ["headline", DESKTOP, headline],
  ["headline", PHONE, headline],
  ["first screen", DESKTOP, firstScreen],
  ["height", DESKTOP, height],
  ["contents", DESKTOP, contents],
  ["contents", PHONE, contents],
  ["copy", DESKTOP, copy],
];
/** @type {typeof ALWAYS} */
const WITH_SCRIPT = [
  ["sort", DESKTOP, sort],
  ["save", DESKTOP, save],
  ["phone", PHONE, phoneTables],
  ["point", DESKTOP, points("hover")],
  ["point", DESKTOP, keys],
  ["point", PHONE, points("tap")],
];

// Playwright drives a stock Firefox through WebDriver BiDi, where it can neither switch scripts off nor fetch downloads.
const AS_IT_IS = { colorScheme: null, reducedMotion: null, forcedColors: null, contrast: null };
const isFirefox = process.argv[3] === "firefox";
const browser = await launch(isFirefox ? "firefox-esr" : "chromium");
try {
  for (const javaScriptEnabled of isFirefox ? [true] : [true, false]) {
    for (const [name, screen, check] of javaScriptEnabled ? [...ALWAYS, ...WITH_SCRIPT] : ALWAYS) {
      if (isFirefox && check === save) continue;
      const page = await browser.newPage(isFirefox ? { viewport: screen.viewport, ...AS_IT_IS } : { ...screen, javaScriptEnabled, offline: true });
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
