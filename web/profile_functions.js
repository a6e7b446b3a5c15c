/** The table of functions in the selection. */
import { bar, element, searchBox } from "./dom.js";
import { count, share } from "./format.js";
import { matcher } from "./profile_data.js";
import { Table } from "./table.js";

/** @typedef {import("./profile_data.js").FunctionSum} Row */

export class FunctionView {
  /**
   * @param {import("./profile_data.js").Profile} profile
   * @param {(frame: import("./profile_data.js").Frame) => void} showCode
   */
  constructor(profile, showCode) {
    this.profile = profile;
    this.query = "";
    this.bound = "";
    /** @type {Row[]} */
    this.rows = [];
    this.found = element("span", { class: "faint", role: "status" });
    const search = searchBox("Search", (text) => {
      this.query = text;
      this.search();
    });
    this.element = element("div", {}, element("div", { class: "toolbar" }, search, this.found));
    /** @type {Table<Row>} */
    this.table = new Table(this.element, {
      columns: [
        ...this.figures("Self", (row) => row.self),
        ...this.figures("Total", (row) => row.total),
        {
          title: "Samples",
          kind: "number",
          key: (row) => row.samples,
          cell: (row) => this.bound + count(row.samples),
        },
        {
          title: "Function",
          kind: "name",
          key: ({ frame }) => frame.name,
          cell: ({ frame }) =>
            element(
              "span",
              { class: `kind ${frame.kind}` },
              frame.name,
              frame.kind === "inlined" && " (inlined)",
            ),
        },
        {
          title: "Binary",
          kind: "text",
          key: ({ frame }) => frame.dso,
          cell: ({ frame }) => frame.dso,
        },
      ],
      sortedBy: 0,
      onChoose: ({ frame }) => showCode(frame),
    });
  }

  /**
   * @param {string} title
   * @param {(row: Row) => number} key
   * @returns {import("./table.js").Column<Row>[]}
   */
  figures(title, key) {
    const { profile } = this;
    const isKnown = () => title === "Self" || profile.event.has_stacks;
    /** @param {Row} row */
    const part = (row) =>
      bar(key(row) / profile.period, this.bound + share(key(row), profile.period));
    return [
      {
        title: `${title} %`,
        kind: "number",
        key,
        cell: (row) => (isKnown() ? part(row) : share(null)),
      },
      {
        title,
        kind: "number",
        key,
        cell: (row) => (isKnown() ? this.bound + profile.amount(key(row)) : count(null)),
      },
    ];
  }

  search() {
    const matches = matcher(this.query);
    const rows = this.rows.filter(({ frame }) => matches(frame));
    const self = rows.reduce((sum, row) => sum + row.self, 0);
    this.found.textContent = `Functions: ${count(rows.length)} · self ${share(self, this.profile.period)}`;
    this.table.setRows(rows);
  }

  update() {
    this.rows = this.profile.functionSums();
    this.bound = this.profile.hasLowerBounds() ? "≥ " : "";
    this.search();
  }
}
