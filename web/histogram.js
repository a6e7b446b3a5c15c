/** A distribution of durations, on a logarithmic axis. */
import { element } from "./dom.js";
import { count, duration } from "./format.js";

/** @typedef {{lowest: number, highest: number, count: number}} Bin */

const BRIEF = new Intl.NumberFormat("en-US", { notation: "compact" });

const MOST_COLUMNS = 48;

/**
 * @param {number} ns
 * @param {number} parts each doubling is cut into so many equal steps
 */
function stepOf(ns, parts) {
  const whole = Math.max(ns, 1);
  const doubling = whole.toString(2).length - 1;
  return doubling * parts + Math.floor((whole / 2 ** doubling - 1) * parts);
}

/**
 * @param {number} step
 * @param {number} parts
 */
function startOf(step, parts) {
  return step && 2 ** Math.floor(step / parts) * (1 + (step % parts) / parts);
}

/**
 * A column is one step wide, unless a bin is wider, as those of the shortest durations are.
 * @param {Bin[]} bins
 * @param {number} first
 * @param {number} last
 * @param {number} parts
 */
function columnsOf(bins, first, last, parts) {
  const values = new Array(last - first + 1).fill(0);
  const isJoined = values.map(() => false);
  for (const bin of bins) {
    const [from, to] = [bin.lowest, bin.highest].map((ns) => stepOf(ns, parts) - first);
    values[from] += bin.count;
    isJoined.fill(true, from + 1, to + 1);
  }
  /** @type {{step: number, width: number, value: number}[]} */
  const columns = [];
  values.forEach((value, at) => {
    if (!isJoined[at]) columns.push({ step: first + at, width: 0, value: 0 });
    columns[columns.length - 1].width++;
    columns[columns.length - 1].value += value;
  });
  return columns;
}

/**
 * The range that several histograms cover.
 * @param {Bin[][]} histograms
 * @returns {[number, number]}
 */
export function spanOf(histograms) {
  /** @type {[number, number]} */
  const span = [Infinity, 0];
  for (const { lowest, highest } of histograms.flat()) {
    span[0] = Math.min(span[0], lowest);
    span[1] = Math.max(span[1], highest);
  }
  return span;
}

/**
 * One column for each doubling or, where they fit, up to `parts`.
 * Histograms that are given the same `span` line up, and a `small` one fits a table cell.
 * @param {Bin[]} bins
 * @param {{small?: boolean, span?: [number, number], parts?: number}} [options]
 */
export function histogram(bins, { small = false, span, parts = 1 } = {}) {
  const made = element("div", { class: small ? "histogram small" : "histogram", role: "img" });
  if (!bins.length) return made;
  const ends = span ?? spanOf([bins]);
  while (parts > 1 && stepOf(ends[1], parts) - stepOf(ends[0], parts) >= MOST_COLUMNS) parts /= 2;
  const [first, last] = ends.map((ns) => stepOf(ns, parts));
  const columns = columnsOf(bins, first, last, parts);
  const most = Math.max(...columns.map(({ value }) => value));
  const labels = columns.map(({ step, width, value }, at) => {
    const [from, to] = [step, step + width].map((edge) => duration(startOf(edge, parts)));
    const label = `${from} to ${to}: ${count(value)}`;
    const fill = element("i", {}, !small && value > 0 && element("b", {}, BRIEF.format(value)));
    fill.style.height = value ? `max(2px, ${(100 * value) / most}%)` : "0";
    const axis = !small && at % Math.ceil(columns.length / 10) === 0;
    const column = element("div", { title: label }, fill, axis && element("span", {}, from));
    column.style.flexGrow = String(width);
    made.append(column);
    return value ? label : "";
  });
  made.setAttribute("aria-label", labels.filter(Boolean).join("; "));
  return made;
}
