/** The page of `takt diff --format html`. */
import { showCode } from "./diff_code.js";
import {
  ROW_LENGTH,
  SIDES,
  SIDE_TITLES,
  amount,
  changeColumns,
  delta,
  direction,
  largestChange,
  mark,
  ratio,
  readRow,
} from "./diff_data.js";
import { addFlame } from "./diff_flame.js";
import { element, searchBox } from "./dom.js";
import { count, duration } from "./format.js";
import { addTabs, readData, startPage } from "./page.js";
import { Table } from "./table.js";

/**
 * @typedef {import("./diff_data.js").Comparison} Comparison
 * @typedef {import("./diff_data.js").Row} Row
 * @typedef {import("./table.js").Column<Row>} Column
 */

const data = /** @type {import("./diff_data.js").Data} */ (readData());
const VERDICT_WORDS = {
  noise: "within sampling noise",
  unsure: "unsure, since samples are missing",
  significant: "significant",
};

/**
 * @param {string} title
 * @param {Node | string} figure
 * @param {(string | false)[]} details
 */
function card(title, figure, details) {
  return element(
    "div",
    {},
    element("div", { class: "faint" }, title),
    element("strong", {}, figure),
    element("div", { class: "faint" }, details.filter(Boolean).join(" · ")),
  );
}

/** @param {Comparison} event */
function totals(event) {
  const sides = SIDES.map((side) => {
    const { file, period, samples, time_ns, time_is_estimate, duration_ns } = event[side];
    const figure = `${amount(event, period)} ${event.is_clock ? "CPU time" : "events"}`;
    return card(`${SIDE_TITLES[side]}: ${file}`, figure, [
      time_is_estimate && `about ${duration(time_ns)} CPU time`,
      `${duration(duration_ns)} wall time`,
      `${count(samples)} samples`,
    ]);
  });
  const change = { before: event.before.period, after: event.after.period, verdict: event.verdict };
  const growth = (100 * (change.after - change.before)) / change.before;
  const figure = `${mark(change)} ${delta(event, change)}`.trim();
  const summary = card(
    `Change in ${event.event}`,
    element("span", { class: direction(change) }, figure),
    [
      change.before > 0 && `${growth < 0 ? "−" : "+"}${Math.abs(growth).toFixed(1)}%`,
      ratio(change),
      VERDICT_WORDS[event.verdict],
    ],
  );
  return element("div", { class: "totals" }, ...sides, summary);
}

/**
 * @param {HTMLElement} panel
 * @param {Comparison} event
 * @param {(name: string) => void} openCode
 */
function addFunctions(panel, event, openCode) {
  const rows = Array.from({ length: event.rows.length / ROW_LENGTH }, (_, index) =>
    readRow(data, event.rows, index * ROW_LENGTH),
  );
  const hasCode = (/** @type {Row} */ row) =>
    data.code.some(({ name, result }) => result && name === row.name);
  /** @type {Column[]} */
  const amounts = SIDES.map((side) => ({
    title: SIDE_TITLES[side],
    kind: "number",
    cell: (row) => amount(event, row[side]),
    key: (row) => row[side],
  }));
  /** @type {Column[]} */
  const names = [
    { title: "Function", kind: "name", cell: (row) => row.name, key: (row) => row.name },
    { title: "Binary", kind: "text", cell: (row) => row.dso, key: (row) => row.dso },
    { title: "Code", kind: "text", cell: (row) => hasCode(row) && element("u", {}, "compare") },
  ];
  const search = searchBox("Search functions", (text) =>
    table.setRows(rows.filter(({ name }) => name.toLowerCase().includes(text))),
  );
  const leftOut = event.rows_left_out
    ? ` The ${count(event.rows_left_out)} that changed least are left out.`
    : "";
  const note = element("span", { class: "faint" }, `Each function without its callees.${leftOut}`);
  panel.append(element("div", { class: "toolbar" }, search, note));
  /** @type {Table<Row>} */
  const table = new Table(panel.appendChild(element("div", { class: "changes" })), {
    columns: [...amounts, ...changeColumns(event, largestChange(rows)), ...names],
    onChoose: (row) => hasCode(row) && openCode(row.name),
  });
  table.setRows(rows);
}

/**
 * @param {HTMLElement} view
 * @param {Comparison} event
 */
function addEvent(view, event) {
  /** @type {ReturnType<typeof addFlame> | undefined} */
  let graph;
  /** @type {string | undefined} */
  let wanted;
  const openCode = (/** @type {string | undefined} */ name) => {
    wanted = name;
    choose(2);
    view.querySelector("select")?.focus();
  };
  view.append(totals(event));
  const choose = addTabs(view, [
    {
      label: "Flame graph",
      show: (panel) => (graph ? graph.draw() : (graph = addFlame(panel, data, event))),
    },
    {
      label: "Functions",
      show: (panel) => panel.firstChild || addFunctions(panel, event, openCode),
    },
    {
      label: "Code",
      show: (panel) => {
        if (wanted || !panel.firstChild)
          showCode(panel, data, wanted ?? data.code.find(({ result }) => result)?.name);
        wanted = undefined;
      },
    },
  ]);
  if (data.starts_with_code && event === data.events[0]) choose(2);
}

const notes = [`Before. ${data.before_trust}`, `After. ${data.after_trust}`];
const main = startPage(data.title, [], notes);
if (data.events.length === 1) {
  addEvent(main, data.events[0]);
} else {
  addTabs(
    main,
    data.events.map((event) => ({
      label: event.event,
      show: (panel) =>
        panel.firstChild ? dispatchEvent(new Event("resize")) : addEvent(panel, event),
    })),
  );
}
