// Sorting, saving and reading points. The page is whole without this, and it writes only text into the page.
"use strict";

/** @param {string} label @param {() => void} act */
function button(label, act) {
  const made = Object.assign(document.createElement("button"), { type: "button", textContent: label });
  made.addEventListener("click", act);
  return made;
}

/** @param {string} name @param {string} type @param {string} text */
function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Element} cell @returns {[string, string]} Its value, and its range or remark. */
function parts(cell) {
  const [whole, aside] = [cell, cell.querySelector("small")].map((it) => it?.textContent ?? "");
  return [whole.slice(0, whole.length - aside.length).trim(), aside.replace(/^\((.*)\)$/, "$1")];
}

/** @param {string} text @returns {string | undefined} The text as a spreadsheet takes a number, if it is one. */
function digits(text) {
  return /^[+−]?[\d,.]+[%×]?$/.test(text) ? text.replace("−", "-").replace(/[+,×]/g, "") : undefined;
}

/** @param {HTMLTableElement} table @param {HTMLTableCellElement} header */
function sort(table, header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.rows[0].cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    const [text] = parts(cell);
    // A figure may stand among words, as in "at most 3.00". A label counts only if it starts with one, as "8k tokens" does.
    const [, number, scale] = text.match(cell.matches(".number") ? /([+−]?\d[\d,.]*)([kM]\b)?/ : /^(\d[\d,.]*)([kM]\b)?/) ?? [];
    return { row, text, size: number ? Number(digits(number)) * ({ k: 1e3, M: 1e6 }[scale] ?? 1) : undefined };
  });
  const order = new Intl.Collator("en", { numeric: true }).compare;
  // What is unknown comes last either way.
  rows.sort((a, b) => Number(a.text === "–") - Number(b.text === "–")
    || Number(a.size === undefined) - Number(b.size === undefined)
    || sign * ((a.size ?? 0) - (b.size ?? 0) || order(a.text, b.text)));
  table.tBodies[0].append(...rows.map((it) => it.row));
}

/** @param {HTMLTableElement} table @returns {string} As the files in tables/ are. */
function csv(table) {
  const [head, ...body] = [...table.rows].map((row) => [...row.cells].map(parts));
  /** @param {string} text */
  const inert = (text) => (text === "–" ? "" : text.replace(/^(?=\s*[=+\-@])/, "'"));
  const columns = head.flatMap(([title], index) => {
    const cells = body.map((row) => {
      const [value, aside] = row[index];
      const bounds = aside.split(" to ").map(digits);
      const isRange = bounds.length === 2 && bounds.every(Boolean);
      return [digits(value) ?? inert(value), ...(isRange ? [...bounds, ""] : ["", "", inert(aside)])];
    });
    const all = ["", " low", " high", " note"].map((end, part) => [inert(title) + end, ...cells.map((it) => it[part] ?? "")]);
    return all.filter((column, part) => part === 0 || column.slice(1).some(Boolean));
  });
  if (document.querySelector(".simulated")) columns.push(["Simulated", ...body.map(() => "true")]);
  /** @param {string} text */
  const quote = (text) => (/[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return "\ufeff" + [head, ...body].map((_, row) => columns.map((it) => quote(it[row])).join(",") + "\n").join("");
}

/** @param {HTMLElement} figure @returns {string} With its title, what it is about, its caption and a white ground. */
function standalone(figure) {
  const drawing = /** @type {SVGSVGElement} */ (figure.querySelector(".desktop svg"));
  /** @param {string} tag @param {Record<string, string | number>} attributes */
  const element = (tag, attributes, textContent = "") => {
    const made = Object.assign(document.createElementNS(drawing.namespaceURI, tag), { textContent });
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
    return made;
  };
  /** @param {string | null | undefined} text @param {number} most */
  const wrap = (text, most) => text?.match(new RegExp(`\\S.{0,${most}}(?=\\s|$)|\\S{1,${most}}`, "g")) ?? [];
  const [lines, caption] = [wrap(drawing.getAttribute("aria-label"), 78), wrap(figure.querySelector("figcaption")?.textContent, 120)];
  const top = 50 + 24 * lines.length;
  const bottom = top + drawing.height.baseVal.value + 20;
  const [width, height] = [drawing.width.baseVal.value + 40, bottom + 17 * caption.length];
  const whole = element("svg", { width, height, "font-family": drawing.getAttribute("font-family") ?? "" });
  const inside = element("g", { transform: `translate(20 ${top})` });
  inside.append(drawing.cloneNode(true));
  whole.append(
    element("rect", { width, height, fill: "white" }),
    ...lines.map((line, index) => element("text", { x: 20, y: 36 + 24 * index, "font-size": 16, "font-weight": 700 }, line)),
    element("text", { x: 20, y: top - 16, "font-size": 12, fill: "#5b6470" }, document.title),
    inside,
    ...caption.map((line, index) => element("text", { x: 20, y: bottom + 17 * index, "font-size": 12, fill: "#5b6470" }, line)),
  );
  return new XMLSerializer().serializeToString(whole);
}

/** A pointer that is further than this many pixels from every marker reads none. */
const REACH = 40;

/** @param {Element} point @returns {[number, number]} */
function centre(point) {
  const { left, right, top, bottom } = point.getBoundingClientRect();
  return [(left + right) / 2, (top + bottom) / 2];
}

/** @param {HTMLElement} figure @param {HTMLElement} readout */
function readPoints(figure, readout) {
  /** @param {Element | undefined} point */
  const show = (point) => {
    figure.querySelector(".read")?.classList.remove("read");
    readout.textContent = point?.getAttribute("data-value") ?? "";
    if (!point) return;
    point.classList.add("read");
    const [[x, y], frame] = [centre(point), figure.getBoundingClientRect()];
    // It is measured at the left edge, where nothing squeezes it.
    readout.style.left = "0";
    const left = Math.min(x - frame.left - readout.offsetWidth / 2, frame.width - readout.offsetWidth);
    readout.style.left = `${Math.max(0, left)}px`;
    readout.style.top = `${y - frame.top - readout.offsetHeight - 10}px`;
  };
  for (const drawing of figure.querySelectorAll("svg")) {
    const points = [...drawing.querySelectorAll("rect:has(title)")];
    if (points.length === 0) continue;
    drawing.tabIndex = 0;
    // The browser's own tooltip would say it a second time, and of whichever marker lies on top.
    for (const point of points) {
      point.setAttribute("data-value", point.textContent ?? "");
      point.replaceChildren();
    }
    /** @param {MouseEvent} event */
    const showNearest = ({ clientX, clientY }) => {
      const distances = points.map(centre).map(([x, y]) => Math.hypot(x - clientX, y - clientY));
      const least = Math.min(...distances);
      show(least <= REACH ? points[distances.indexOf(least)] : undefined);
    };
    drawing.addEventListener("pointermove", showNearest);
    drawing.addEventListener("click", showNearest);
    drawing.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(undefined));
    drawing.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const now = points.findIndex((point) => point.classList.contains("read"));
      show(points.at(now < 0 ? 0 : (now + step) % points.length));
    });
  }
}

/** @param {Element} after @param {...Node} children */
function addTools(after, ...children) {
  const tools = Object.assign(document.createElement("div"), { className: "tools" });
  tools.append(...children);
  after.after(tools);
}

/** On a phone, a table with more columns becomes a list. */
const MOST_ON_A_PHONE = 4;

for (const table of document.querySelectorAll("table")) {
  const frame = table.closest(".table");
  if (!frame || !table.tBodies[0]) continue;
  for (const header of table.rows.length > 2 ? table.querySelectorAll("th") : []) {
    const sorter = button("", () => sort(table, header));
    sorter.append(...header.childNodes);
    header.append(sorter);
  }
  const titles = [...table.rows[0].cells].map((it) => it.textContent ?? "");
  if (titles.length > MOST_ON_A_PHONE) {
    frame.classList.add("cards");
    for (const cell of table.querySelectorAll("td")) if (cell.textContent !== "–") cell.dataset.title = titles[cell.cellIndex];
  }
  const name = frame.getAttribute("data-file") || "table.csv";
  addTools(frame, button("Save as CSV", () => save(name, "text/csv", csv(table))));
}

for (const figure of document.querySelectorAll("figure")) {
  const last = figure.querySelector(".phone");
  if (!last) continue;
  const readout = document.createElement("output");
  readPoints(figure, readout);
  const name = `${figure.id.replace(/^figure-/, "")}.svg`;
  last.after(readout);
  addTools(readout, button("Save as SVG", () => save(name, "image/svg+xml", standalone(figure))));
}
