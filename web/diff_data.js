/** What src/render/diff_html.c writes, and how its amounts and changes are worded. */
import { element } from "./dom.js";
import { count, duration } from "./format.js";

/**
 * @typedef {"noise" | "unsure" | "significant"} Verdict
 * @typedef {{before: number, after: number, verdict: Verdict | null}} Change null: not comparable
 * @typedef {Change & {name: string, dso: string, samples: [number, number]}} Row
 * @typedef {{file: string, samples: number, period: number, time_ns: number | null,
 *   time_is_estimate: boolean, duration_ns: number | null}} Totals
 * @typedef {{event: string, before: Totals, after: Totals, verdict: Verdict, is_clock: boolean,
 *   has_stacks: boolean, rows: number[], nodes: number[], rows_left_out: number,
 *   nodes_left_out: number}} Comparison
 * @typedef {{title: string, before_trust: string, after_trust: string, starts_with_code: boolean,
 *   has_source: boolean, functions: (string | null)[], events: Comparison[],
 *   code: import("./diff_code.js").Code[]}} Data
 */

/** @type {Verdict[]} */
const VERDICTS = ["noise", "unsure", "significant"];
export const ROW_LENGTH = 6;
export const SIDES = /** @type {const} */ (["before", "after"]);
export const SIDE_TITLES = { before: "Before", after: "After" };

/**
 * @param {Data} data
 * @param {number[]} numbers
 * @param {number} at
 * @returns {Row}
 */
export function readRow({ functions }, numbers, at) {
  const name = 2 * (numbers[at] - 1);
  return {
    name: functions[name] ?? "All",
    dso: functions[name + 1] ?? "",
    before: numbers[at + 1],
    after: numbers[at + 3],
    samples: [numbers[at + 2], numbers[at + 4]],
    verdict: VERDICTS[numbers[at + 5]],
  };
}

/**
 * @param {Comparison} event
 * @param {number} period
 */
export function amount(event, period) {
  return event.is_clock && period ? duration(period) : count(period);
}

/**
 * @param {Comparison} event
 * @param {Change} change
 */
export function delta(event, { before, after }) {
  const sign = after > before ? "+" : after < before ? "−" : "";
  return sign + amount(event, Math.abs(after - before));
}

/** @param {Change} change */
export function ratio({ before, after }) {
  if (before && after) return `${(after / before).toFixed(2)}×`;
  return after ? "new" : before ? "gone" : "";
}

/**
 * Which way it went, if that is certain. Also a class of diff_data.css.
 * @param {Change} change
 */
export function direction({ before, after, verdict }) {
  return verdict !== "significant" ? "same" : after > before ? "grew" : "shrank";
}

/** @param {Change} change */
export function mark(change) {
  return change.verdict === "unsure"
    ? "?"
    : { same: "", grew: "▲", shrank: "▼" }[direction(change)];
}

/**
 * The change, beside a bar that goes left for less and right for more.
 * @param {Comparison} event
 * @param {Change} change
 * @param {number} largest the change that fills its half
 */
export function changeBar(event, change, largest) {
  if (!change.verdict) return element("span", { class: "change same" }, "n/a", element("i"));
  const track = element("i");
  const reach = (50 * (change.after - change.before)) / (largest || 1);
  track.style.setProperty("--from", `${50 + Math.min(reach, 0)}%`);
  track.style.setProperty("--to", `${50 + Math.max(reach, 0)}%`);
  return element("span", { class: `change ${direction(change)}` }, delta(event, change), track);
}

/** @param {Change[]} changes */
export function largestChange(changes) {
  return changes.reduce((most, { before, after }) => Math.max(most, Math.abs(after - before)), 0);
}

/**
 * The columns that every table of changes starts with.
 * @param {Comparison} event
 * @param {number} largest
 * @returns {import("./table.js").Column<Change>[]}
 */
export function changeColumns(event, largest) {
  return [
    {
      title: "Change",
      kind: "number",
      cell: (row) => changeBar(event, row, largest),
      key: (row) => (row.verdict ? row.after - row.before : null),
    },
    {
      title: "Ratio",
      kind: "number",
      cell: (row) => row.verdict && ratio(row),
      key: (row) => (row.verdict && (row.before || row.after) ? row.after / row.before : null),
    },
    {
      title: "Verdict",
      kind: "text",
      cell: (row) =>
        element("span", { class: direction(row) }, `${mark(row)} ${row.verdict ?? ""}`.trim()),
      key: (row) => (row.verdict ? -VERDICTS.indexOf(row.verdict) : null),
    },
  ];
}
