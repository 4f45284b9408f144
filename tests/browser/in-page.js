// These run inside the page, so each must be whole: no imports and no shared helpers.

/** @returns {string[]} */
export function sidewaysScroll() {
  const { scrollWidth, clientWidth } = document.documentElement;
  return scrollWidth > clientWidth ? [`the page is ${scrollWidth} px wide in a window of ${clientWidth}`] : [];
}

/** @returns {string[]} */
export function brokenAnchors() {
  const faults = [];
  const ids = new Set();
  for (const { id } of document.querySelectorAll("[id]")) {
    if (ids.has(id)) faults.push(`#${id} names two places`);
    ids.add(id);
  }
  for (const link of document.querySelectorAll("a[href^='#']")) {
    const id = decodeURIComponent(link.getAttribute("href")?.slice(1) ?? "");
    if (!ids.has(id)) faults.push(`#${id} leads nowhere`);
  }
  for (const part of document.querySelectorAll("section:not([id]), figure:not([id])")) {
    faults.push(`a ${part.localName} has no anchor`);
  }
  return faults;
}

/** @returns {{clipped: string[], overlap: string[]}} */
export function figureText() {
  /** @type {{clipped: string[], overlap: string[]}} */
  const faults = { clipped: [], overlap: [] };
  // A text box is taller than its letters.
  const slack = 1;
  for (const figure of document.querySelectorAll("figure")) {
    const drawing = [...figure.querySelectorAll("svg")].find((svg) => svg.checkVisibility());
    const texts = [...(drawing?.querySelectorAll("text") ?? [])].map((text) => ({
      words: text.textContent?.trim(),
      box: text.getBoundingClientRect(),
    }));
    if (!drawing || !texts.some(({ box }) => box.width > 0)) {
      faults.clipped.push(`#${figure.id} shows no text`);
      continue;
    }
    const frame = drawing.getBoundingClientRect();
    texts.forEach(({ words, box: a }, index) => {
      const beyond = Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom);
      if (beyond > slack) faults.clipped.push(`#${figure.id}: "${words}"`);
      for (const { words: other, box: b } of texts.slice(index + 1)) {
        if (a.left < b.right && b.left < a.right && a.top + slack < b.bottom && b.top + slack < a.bottom) {
          faults.overlap.push(`#${figure.id}: "${words}" meets "${other}"`);
        }
      }
    });
  }
  return faults;
}

export function openFolds() {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
}

/**
 * Needs axe-core's source to have run in the page.
 * @param {boolean} withContrast
 * @returns {Promise<string[]>}
 */
export async function accessibility(withContrast) {
  const axe = /** @type {typeof import("axe-core")} */ (Reflect.get(window, "axe"));
  const rules = { "color-contrast": { enabled: withContrast } };
  const { violations } = await axe.run(document, { resultTypes: ["violations"], selectors: false, rules });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id} at ${nodes[0]?.html.slice(0, 100)} (${nodes.length} in all)`);
}
