/** A sortable table whose rows may open into more rows. It draws a page of them at a time. */
import { button, element } from "./dom.js";

const PAGE_ROWS = 200;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("./dom.js").Child} cell
 * @property {(row: Row) => number | string | null} [key] what to sort by; null comes last
 * @property {"number" | "text" | "name"} kind the name column takes the spare width
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {Column<Row>[]} columns
 * @property {number} [sortedBy] the index of a column; by default rows keep their order
 * @property {(row: Row) => Row[]} [children]
 * @property {(row: Row) => void} [onChoose] for a click or Enter
 */

/**
 * A column of figures that sorts by them.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} key
 * @param {(value: number | null) => import("./dom.js").Child} show
 * @returns {Column<Row>}
 */
export function figureColumn(title, key, show) {
  return { title, kind: "number", key, cell: (row) => show(key(row)) };
}

/** @template Row */
export class Table {
  /**
   * @param {HTMLElement} parent
   * @param {TableOptions<Row>} options
   */
  constructor(parent, options) {
    this.options = options;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row[]} */
    this.drawn = [];
    /** @type {Set<Row>} */
    this.open = new Set();
    this.sortedBy = options.sortedBy ?? -1;
    this.reversed = false;
    this.limit = PAGE_ROWS;
    this.undrawn = 0;
    this.current = 0;
    this.heads = options.columns.map(({ title, kind, key }, index) =>
      element("th", { class: kind }, key ? button(title, () => this.sortBy(index)) : title),
    );
    this.body = element("tbody");
    this.body.addEventListener("keydown", (event) => this.press(event));
    this.more = button("", () => {
      this.limit *= 3;
      this.draw();
    });
    const head = element("thead", {}, element("tr", {}, ...this.heads));
    parent.append(element("table", { class: "rows" }, head, this.body), this.more);
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    this.rows = rows;
    this.limit = PAGE_ROWS;
    this.current = 0;
    this.draw();
  }

  /** @param {number} index */
  sortBy(index) {
    this.reversed = index === this.sortedBy && !this.reversed;
    this.sortedBy = index;
    this.draw();
  }

  isFalling() {
    return (this.options.columns[this.sortedBy]?.kind === "number") !== this.reversed;
  }

  /** @param {Row[]} rows */
  sorted(rows) {
    const key = this.options.columns[this.sortedBy]?.key;
    if (!key) return rows;
    const sign = this.isFalling() ? -1 : 1;
    return rows
      .map((row) => ({ row, value: key(row) }))
      .sort(({ value: a }, { value: b }) =>
        a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -sign : sign,
      )
      .map(({ row }) => row);
  }

  draw() {
    this.heads.forEach((head, index) => {
      const order = this.isFalling() ? "descending" : "ascending";
      head.setAttribute("aria-sort", index === this.sortedBy ? order : "none");
    });
    this.drawn = [];
    this.body.replaceChildren();
    this.undrawn = 0;
    this.drawRows(this.rows, 0);
    this.more.hidden = !this.undrawn;
    this.more.textContent = `Show more of the other ${this.undrawn} rows`;
  }

  /**
   * @param {Row[]} rows
   * @param {number} depth
   */
  drawRows(rows, depth) {
    this.undrawn += Math.max(0, rows.length - this.limit);
    for (const row of this.sorted(rows).slice(0, this.limit)) {
      const index = this.drawn.push(row) - 1;
      const children = this.options.children?.(row) ?? [];
      const line = element(
        "tr",
        {
          tabindex: index === this.current ? 0 : -1,
          "aria-expanded": children.length > 0 && String(this.open.has(row)),
          class: this.options.children ? "in-tree" : undefined,
        },
        ...this.options.columns.map(({ cell, kind }) => element("td", { class: kind }, cell(row))),
      );
      const name = line.querySelector(".name");
      name?.setAttribute("title", name.textContent ?? "");
      line.style.setProperty("--depth", String(depth));
      line.addEventListener("click", () => this.choose(index));
      this.body.append(line);
      if (this.open.has(row)) this.drawRows(children, depth + 1);
    }
  }

  /** @param {number} index */
  focus(index) {
    this.body.rows[this.current]?.setAttribute("tabindex", "-1");
    this.current = Math.max(0, Math.min(index, this.drawn.length - 1));
    this.body.rows[this.current]?.setAttribute("tabindex", "0");
    this.body.rows[this.current]?.focus();
  }

  /** @param {number} index */
  choose(index) {
    const row = this.drawn[index];
    if (this.options.children?.(row).length) {
      if (!this.open.delete(row)) this.open.add(row);
      this.draw();
    }
    this.focus(index);
    this.options.onChoose?.(row);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, Home: -1e9, End: 1e9 };
    const step = steps[event.key];
    if (step) this.focus(this.current + step);
    else if (event.key === "Enter" || event.key === " ") this.choose(this.current);
    else return;
    event.preventDefault();
  }
}
