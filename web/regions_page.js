/** The page of `takt regions`: each region's times, counters and threads. */
import { bar, element, searchBox } from "./dom.js";
import { count, duration } from "./format.js";
import { histogram, spanOf } from "./histogram.js";
import { readData, startPage } from "./page.js";
import { Table, figureColumn } from "./table.js";

/**
 * @typedef {"calls" | "unfinished" | "wall_ns" | "self_ns" | "cpu_ns" | "p50_ns" | "p99_ns" |
 *   "max_ns"} Field
 * @typedef {Record<Field, number | null> & {counters: Record<string, number | null>,
 *   name?: string, comm?: string, tid?: number, threads?: Row[],
 *   histogram?: {from_ns: number, to_ns: number, calls: number}[] | null}} Row
 *   a region, or one thread's part of it
 * @typedef {{elapsed_ns: number, units: Record<string, string>, regions: Row[]}} Result
 */

const BINS_PER_DOUBLING = 8;

const { title, notes, result } = /** @type {{title: string, notes: string[], result: Result}} */ (
  readData()
);
const { regions } = result;

/** @param {Row} row */
function labelOf(row) {
  return row.name ?? `${row.comm}:${row.tid}`;
}

/** @param {Row} row */
function binsOf(row) {
  return (row.histogram ?? []).map((bin) => ({
    lowest: bin.from_ns,
    highest: bin.to_ns,
    count: bin.calls,
  }));
}

/** @param {string} event */
function counterColumn(event) {
  const unit = Object.hasOwn(result.units, event) ? ` (${result.units[event]})` : "";
  return figureColumn(
    event + unit,
    (/** @type {Row} */ row) => row.counters[event],
    (value) => (value && value < 1000 ? String(Number(value.toPrecision(4))) : count(value)),
  );
}

/** @returns {import("./table.js").Column<Row>[]} */
function columns() {
  const span = spanOf(regions.map(binsOf));
  const longest = regions.reduce((most, row) => Math.max(most, row.wall_ns ?? 0), 0);
  /** @param {number | null} ns */
  const timeBar = (ns) => bar((ns ?? 0) / longest, duration(ns));
  /** @type {[string, Field, (value: number | null) => import("./dom.js").Child][]} */
  const figures = [
    ["Calls", "calls", count],
    ["Unfinished", "unfinished", count],
    ["Wall", "wall_ns", timeBar],
    ["Self", "self_ns", timeBar],
    ["CPU", "cpu_ns", duration],
    ["p50", "p50_ns", duration],
    ["p99", "p99_ns", duration],
    ["Max", "max_ns", duration],
  ];
  return [
    { title: "Region", kind: "name", cell: labelOf, key: labelOf },
    ...figures
      .filter(([, field]) => field !== "unfinished" || regions.some((row) => row.unfinished))
      .map(([name, field, show]) =>
        figureColumn(name, (/** @type {Row} */ row) => row[field], show),
      ),
    ...Object.keys(regions[0].counters).map(counterColumn),
    {
      title: "Calls by length",
      kind: "text",
      cell: (row) =>
        row.histogram ? histogram(binsOf(row), { small: true, span }) : row.threads && "–",
    },
  ];
}

/** @param {HTMLElement} main */
function showRegions(main) {
  const chosen = element("div", { class: "chosen" });
  /** @param {Row} row */
  function showDistribution(row) {
    const region = row.threads ? row : (regions.find((r) => r.threads?.includes(row)) ?? row);
    const bins = binsOf(region);
    const [first, last] = spanOf([bins]);
    chosen.replaceChildren(
      element("h2", {}, labelOf(region)),
      element(
        "div",
        { class: "faint" },
        bins.length ? "Calls by length, in all threads" : "The lengths of its calls are not known.",
      ),
      bins.length
        ? histogram(bins, { span: [Math.floor(first / 2), last * 2], parts: BINS_PER_DOUBLING })
        : "",
    );
  }
  const search = searchBox("Find a region", (text) =>
    table.setRows(regions.filter((row) => labelOf(row).toLowerCase().includes(text))),
  );
  const hint = "Self leaves out the regions inside. Choose a row for its threads and distribution.";
  main.append(
    element("div", { class: "toolbar" }, search, element("span", { class: "faint" }, hint)),
  );
  const table = new Table(main, {
    columns: columns(),
    children: (row) => row.threads ?? [],
    onChoose: showDistribution,
  });
  table.setRows(regions);
  main.append(chosen);
  showDistribution(regions[0]);
}

const main = startPage(
  title,
  [
    ["Elapsed", duration(result.elapsed_ns)],
    ["Regions", count(regions.length)],
  ],
  notes.map((note) => note[0].toUpperCase() + note.slice(1).replace("\n", ". ")),
);
if (regions.length) showRegions(main);
