/** A distribution of durations, on a logarithmic axis. */
import { element } from "./dom.js";
import { count, duration } from "./format.js";

/** @typedef {{lowest: number, highest: number, count: number}} Bin */

/** @param {number} ns */
function stepOf(ns) {
  return Math.floor(Math.log2(Math.max(ns, 1)));
}

/**
 * One column for each doubling. Histograms that are given the same `span` line up.
 * @param {Bin[]} bins in order; none may straddle a power of two
 * @param {{small?: boolean, span?: [number, number]}} [options] a small one fits a table cell
 */
export function histogram(bins, { small = false, span } = {}) {
  const made = element("div", { class: small ? "histogram small" : "histogram", role: "img" });
  if (!bins.length) return made;
  const [first, last] = (span ?? [bins[0].lowest, bins[bins.length - 1].lowest]).map(stepOf);
  const counts = new Array(last - first + 1).fill(0);
  for (const bin of bins) counts[stepOf(bin.lowest) - first] += bin.count;
  const most = Math.max(...counts);
  const labels = counts.map((value, at) => {
    const from = 2 ** (first + at);
    const label = `${duration(from)} to ${duration(2 * from)}: ${count(value)}`;
    const column = element("i");
    column.style.height = value ? `max(2px, ${(100 * value) / most}%)` : "0";
    const axis = !small && at % Math.ceil(counts.length / 8) === 0;
    made.append(
      element("div", { title: label }, column, axis && element("span", {}, duration(from))),
    );
    return value ? label : "";
  });
  made.setAttribute("aria-label", labels.filter(Boolean).join("; "));
  return made;
}
