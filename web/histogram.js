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
 * The shortest and longest bin of several histograms.
 * @param {Bin[][]} histograms
 * @returns {[number, number]}
 */
export function spanOf(histograms) {
  /** @type {[number, number]} */
  const span = [Infinity, 0];
  for (const { lowest } of histograms.flat()) {
    span[0] = Math.min(span[0], lowest);
    span[1] = Math.max(span[1], lowest);
  }
  return span;
}

/**
 * One column for each doubling or, where they fit, up to `parts`, which the bins must allow.
 * Histograms that are given the same `span` line up, and a `small` one fits a table cell.
 * @param {Bin[]} bins in order; none may straddle a power of two
 * @param {{small?: boolean, span?: [number, number], parts?: number}} [options]
 */
export function histogram(bins, { small = false, span, parts = 1 } = {}) {
  const made = element("div", { class: small ? "histogram small" : "histogram", role: "img" });
  if (!bins.length) return made;
  const ends = span ?? spanOf([bins]);
  while (parts > 1 && stepOf(ends[1], parts) - stepOf(ends[0], parts) >= MOST_COLUMNS) parts /= 2;
  const [first, last] = ends.map((ns) => stepOf(ns, parts));
  const counts = new Array(last - first + 1).fill(0);
  for (const bin of bins) counts[stepOf(bin.lowest, parts) - first] += bin.count;
  const most = Math.max(...counts);
  const labels = counts.map((value, at) => {
    const [from, to] = [at, at + 1].map((step) => startOf(first + step, parts));
    const label = `${duration(from)} to ${duration(to)}: ${count(value)}`;
    const column = element("i", {}, !small && value > 0 && element("b", {}, BRIEF.format(value)));
    column.style.height = value ? `max(2px, ${(100 * value) / most}%)` : "0";
    const axis = !small && at % Math.ceil(counts.length / 10) === 0;
    made.append(
      element("div", { title: label }, column, axis && element("span", {}, duration(from))),
    );
    return value ? label : "";
  });
  made.setAttribute("aria-label", labels.filter(Boolean).join("; "));
  return made;
}
