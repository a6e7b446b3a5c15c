/** The page of `takt stalls`: the tree of causes, as bars that lie under their parents. */
import { element } from "./dom.js";
import { count, duration } from "./format.js";
import { readData, startPage } from "./page.js";

/**
 * @typedef {{name: string, parent: string | null, label: string, meaning: string | null,
 *   depth: number, share: number | null, missing: string[]}} Category
 * @typedef {{cpu: string | null, cpu_title: string, pmu: string | null, unit: string,
 *   largest: string | null, explanation: string | null, categories: Category[]}} Tree
 * @typedef {Tree & {other_cores: Tree[], notes: string[], times: string[],
 *   software: Record<string, number | null>}} Stalls
 */

const { title, stalls } = /** @type {{title: string, stalls: Stalls}} */ (readData());

/**
 * @param {Category} category
 * @param {number} start where its bar begins, from 0 to 1
 */
function track({ share, missing, meaning }, start) {
  if (share === null) {
    const reason = missing.length ? `needs ${missing.join(", ")}` : "its events counted nothing";
    return element("div", { class: "track missing" }, reason);
  }
  const fill = element("i", { class: meaning ? undefined : "useful" });
  fill.style.width = `${100 * share}%`;
  fill.style.marginLeft = `${100 * Math.min(start, 1 - share)}%`;
  return element("div", { class: "track" }, fill);
}

/** @param {Tree} tree */
function treeRows(tree) {
  /** Where the next child of each category begins. @type {Map<string | null, number>} */
  const next = new Map();
  return tree.categories.map((category) => {
    const { name, parent, share, meaning } = category;
    const start = next.get(parent) ?? 0;
    next.set(parent, start + (share ?? 0)).set(name, start);
    const isLargest = name === tree.largest;
    const row = element(
      "tr",
      { class: `${category.depth ? "" : "top"} ${isLargest ? "largest" : ""}` },
      element("th", { scope: "row" }, category.label),
      element("td", { class: "share" }, share === null ? "–" : `${(100 * share).toFixed(1)}%`),
      element("td", {}, track(category, start)),
      element(
        "td",
        { class: "faint" },
        isLargest && element("strong", {}, "◀ Largest cause: "),
        meaning,
      ),
    );
    row.style.setProperty("--depth", String(category.depth));
    return row;
  });
}

/** @param {Tree} tree */
function treeSection(tree) {
  const core = tree.pmu ? ` (${tree.pmu})` : "";
  return element(
    "section",
    {},
    element("h2", {}, `Where the ${tree.unit} went on ${tree.cpu_title}${core}`),
    element("p", { class: "verdict" }, tree.explanation ?? "These counts show no largest cause."),
    element("table", { class: "causes" }, ...treeRows(tree)),
  );
}

function softwareSection() {
  const rows = Object.entries(stalls.software).map(([name, value]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      element("td", { class: "share" }, (stalls.times.includes(name) ? duration : count)(value)),
    ),
  );
  return element(
    "section",
    {},
    ...stalls.notes.map((note) => element("p", { class: "verdict" }, note)),
    element("table", { class: "causes software" }, ...rows),
  );
}

if (stalls.cpu === null) startPage(title, [], []).append(softwareSection());
else startPage(title, [], stalls.notes).append(...[stalls, ...stalls.other_cores].map(treeSection));
