/** The hot functions' instructions, by source line or in address order. */
import { bar, button, element } from "./dom.js";
import { count, duration, share } from "./format.js";

/**
 * Each `periods` has one for each event, and `skipped` counts cold instructions left out before.
 * @typedef {{file: string | null, line: number, periods: number[]}} Place
 * @typedef {Place & {text: string | null}} Line
 * @typedef {Place & {address: string, depth: number}} Loop
 * @typedef {{address: string, text: string, line?: number, periods?: number[], skipped?: number}} Instruction
 * @typedef {{symbol: string, dso: string, periods: number[], absence?: string, lines: Line[],
 *   loops: Loop[], instructions: Instruction[], skipped: number}} HotFunction
 * @typedef {{name: string, ns_per_period: number, is_estimate: boolean, has_skid: boolean}} CodeEvent
 * @typedef {{events: CodeEvent[], functions: HotFunction[]}} CodeData
 */

const MOST_LOOPS = 8;

/** @param {Place} place */
function placeName({ file, line }) {
  return file ? `${file}:${line || "?"}` : "";
}

class Listing {
  /**
   * @param {HotFunction} shown
   * @param {CodeEvent} event
   * @param {number} index of the event
   */
  constructor(shown, event, index) {
    this.shown = shown;
    this.event = event;
    this.index = index;
    this.whole = shown.periods[index];
  }

  /** @param {{periods?: number[]}} part */
  period(part) {
    return part.periods?.[this.index] ?? 0;
  }

  /** @param {number} period */
  amount(period) {
    const { ns_per_period, is_estimate } = this.event;
    return ns_per_period
      ? (is_estimate ? "~" : "") + duration(period * ns_per_period)
      : count(period);
  }

  /**
   * @param {string} kind
   * @param {number} period
   * @param {string} place
   * @param {string} text
   */
  row(kind, period, place, text) {
    return element(
      "div",
      { class: `listing-row ${kind}`, "data-period": period },
      element("span", {}, period > 0 && bar(period / this.whole, share(period, this.whole))),
      element("span", {}, period > 0 && this.amount(period)),
      element("span", { class: "faint", title: place }, place),
      element("span", { class: "code" }, text),
    );
  }

  /** @param {Instruction} instruction */
  instructionRow(instruction) {
    return this.row("instruction", this.period(instruction), instruction.address, instruction.text);
  }

  byLine() {
    const { lines, instructions } = this.shown;
    /** @type {Instruction[][]} the last is for code without a line */
    const groups = Array.from({ length: lines.length + 1 }, () => []);
    for (const instruction of instructions)
      groups[instruction.line ?? lines.length].push(instruction);
    return groups.flatMap((group, at) => {
      const line = lines[at];
      if (line ? !this.period(line) : !group.length) return [];
      const head = line
        ? this.row("line", this.period(line), placeName(line), line.text ?? "")
        : this.row("line", 0, "no line", "");
      return [head, ...group.map((instruction) => this.instructionRow(instruction))];
    });
  }

  byAddress() {
    const { lines, instructions, skipped } = this.shown;
    /** @param {number | undefined} cold */
    const gap = (cold) =>
      cold ? [this.row("gap faint", 0, "", `… ${count(cold)} without samples`)] : [];
    const rows = instructions.flatMap((instruction, at) => {
      const line =
        instruction.line === instructions[at - 1]?.line ? null : lines[instruction.line ?? -1];
      const head = line ? [this.row("line", 0, placeName(line), line.text ?? "")] : [];
      return [...gap(instruction.skipped), ...head, this.instructionRow(instruction)];
    });
    return [...rows, ...gap(skipped)];
  }

  loops() {
    return this.shown.loops
      .filter((loop) => this.period(loop))
      .sort((a, b) => this.period(b) - this.period(a))
      .slice(0, MOST_LOOPS)
      .map((loop) =>
        this.row(
          "loop",
          this.period(loop),
          placeName(loop),
          `loop at ${loop.address}, depth ${loop.depth}`,
        ),
      );
  }

  /** @param {HTMLElement} parent */
  draw(parent) {
    const { symbol, dso, absence } = this.shown;
    const title = element("h2", {}, symbol, element("span", { class: "faint" }, ` in ${dso}`));
    if (absence) return parent.replaceChildren(title, element("p", { class: "faint" }, absence));
    const rows = element("div", { class: "listing", tabindex: 0, "aria-label": "Instructions" });
    const hottest = button("Hottest instruction", () => {
      /** @type {HTMLElement[]} */
      const all = Array.from(rows.querySelectorAll(".instruction"));
      const row = all.sort((a, b) => Number(b.dataset.period) - Number(a.dataset.period))[0];
      row?.classList.add("hottest");
      if (row) rows.scrollTop = row.offsetTop - rows.clientHeight / 2;
    });
    const orders = [button("By source line", () => order(0)), button("By address", () => order(1))];
    /** @param {number} chosen */
    const order = (chosen) => {
      orders.forEach((choice, at) => choice.setAttribute("aria-pressed", String(at === chosen)));
      rows.replaceChildren(...(chosen ? this.byAddress() : this.byLine()));
      hottest.click();
    };
    orders[0].disabled = !this.shown.lines.length;
    const skid = this.event.has_skid
      ? " Samples were not precise, and may land a little late."
      : "";
    const note = element("span", { class: "faint" }, `Over the whole recording.${skid}`);
    const toolbar = element("div", { class: "toolbar" }, ...orders, hottest, note);
    parent.replaceChildren(
      title,
      toolbar,
      element("div", { class: "loops" }, ...this.loops()),
      rows,
    );
    order(this.shown.lines.length ? 0 : 1);
  }
}

/**
 * Fills the panel, which must be visible. Without a symbol, it shows the hottest function.
 * @param {HTMLElement} panel
 * @param {CodeData} data
 * @param {string} [symbol]
 * @param {string | null} [dso]
 * @param {string} [eventName]
 */
export function showCode(panel, data, symbol, dso, eventName) {
  const index = Math.max(
    data.events.findIndex(({ name }) => name === eventName),
    0,
  );
  const listings = data.functions
    .map((shown) => new Listing(shown, data.events[index], index))
    .filter(({ whole }) => whole)
    .sort((a, b) => b.whole - a.whole);
  const detail = element("div", { class: "code-detail" });
  const choices = listings.map((listing) => {
    const choice = button(listing.shown.symbol, () => choose(listing), {
      title: listing.shown.symbol,
    });
    choice.prepend(element("span", { class: "faint" }, listing.amount(listing.whole)));
    return choice;
  });
  /** @param {Listing | undefined} chosen */
  function choose(chosen) {
    choices.forEach((choice, at) =>
      choice.setAttribute("aria-pressed", String(listings[at] === chosen)),
    );
    const lack = `This page has the code of only the hottest functions. For ${symbol ?? "others"}, use takt annotate.`;
    if (chosen) chosen.draw(detail);
    else detail.replaceChildren(element("p", { class: "faint" }, lack));
  }
  const list = element("nav", { class: "code-list", "aria-label": "Hot functions" }, ...choices);
  panel.replaceChildren(element("div", { class: "code-view" }, list, detail));
  choose(
    listings.find(({ shown }) =>
      symbol ? shown.symbol === symbol && shown.dso === dso : !shown.absence,
    ),
  );
}
