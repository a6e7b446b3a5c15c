/** Two builds of a function side by side: by loop, then by source line with the instructions. */
import { SIDES, SIDE_TITLES, amount, changeBar, largestChange, mark, ratio } from "./diff_data.js";
import { bar, button, element } from "./dom.js";
import { count } from "./format.js";

/**
 * @typedef {import("./diff_data.js").Comparison} Comparison
 * @typedef {import("./diff_data.js").Verdict} Verdict
 * @typedef {{address: string, text: string, loop: number | null, period: number}} Instruction
 * @typedef {{file?: string | null, line?: number | null, text?: string | null, period: number,
 *   instructions?: Instruction[]}} Cell
 * @typedef {{before: Cell | null, after: Cell | null, verdict: Verdict | null, depth?: number}} Line
 * @typedef {{symbol: string, dso: string, kind: "own" | "inlined" | "callee", period: number,
 *   untraced_period: number}} Part
 * @typedef {{period: number, has_lines: boolean, parts: Part[]}} Build
 * @typedef {{before: Build, after: Build, verdict: Verdict | null, loops: Line[],
 *   lines: Line[]}} Result
 * @typedef {{name: string, error?: string, result?: Result, has_guessed_shifts?: boolean}} Code
 */

const PHRASES = { own: "", inlined: "inlined into ", callee: "with its calls to " };
const COLD_DIVISOR = 100;
const MOST_UNFOLDED = 6;

/** @param {Line} line */
function changeOf({ before, after, verdict }) {
  return { before: before?.period ?? 0, after: after?.period ?? 0, verdict };
}

/** @param {Line} line */
function placeOf({ before, after }) {
  const cell = after?.file ? after : before;
  if (!cell?.file) return "(no line)";
  const moved = before?.file && before.line !== cell.line ? `${before.line}→` : "";
  return `${cell.file.split("/").pop()}:${moved}${cell.line}`;
}

/** @param {Line} line */
function sourceOf({ before, after }) {
  const [old, fresh] = [before?.text?.trim(), after?.text?.trim()];
  if (!before || !after || old === fresh) return fresh ?? old ?? "";
  return [old && `before: ${old}`, fresh && `after: ${fresh}`].filter(Boolean).join("\n");
}

/**
 * @param {Comparison} event
 * @param {Build} build
 */
function describeBuild(event, { parts, has_lines }) {
  if (!parts.length) return ["No samples. If it was inlined, build with -g to find its copies."];
  const lines = parts.map(({ kind, symbol, dso, period, untraced_period }) => {
    const part = `${PHRASES[kind]}${symbol} in ${dso}: ${amount(event, period)}`;
    if (!untraced_period) return part;
    return `${part}; ${amount(event, untraced_period)} is left out, as its caller is not known`;
  });
  return has_lines ? lines : [...lines, "No debug information. Build with -g to compare by line."];
}

/**
 * Draws the items, with a button in place of each long stretch without samples.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} hasSamples
 * @param {(item: Item) => HTMLElement} draw
 * @param {string} noun
 */
function foldCold(items, hasSamples, draw, noun) {
  /** @type {HTMLElement[]} */
  const rows = [];
  for (let start = 0, end = 0; start < items.length; start = end) {
    while (end < items.length && !hasSamples(items[end])) end++;
    end = Math.max(end, start + 1);
    const stretch = items.slice(start, end);
    const fold = button(`… ${count(stretch.length)} ${noun} without samples`, () => {
      for (const item of stretch) fold.before(draw(item));
      fold.remove();
    });
    rows.push(...(stretch.length > MOST_UNFOLDED ? [fold] : stretch.map(draw)));
  }
  return rows;
}

/**
 * @param {Comparison} event
 * @param {Instruction[]} instructions
 * @param {number} hottest
 */
function listInstructions(event, instructions, hottest) {
  const draw = (/** @type {Instruction} */ { period, loop, address, text }) =>
    element(
      "div",
      { class: "instruction", title: text },
      bar(period / hottest, period ? amount(event, period) : ""),
      element("span", { class: "faint" }, loop === null ? "" : `L${loop + 1}`),
      element("span", { class: "faint" }, address.slice(2)),
      element("span", { class: period ? undefined : "faint" }, text),
    );
  const rows = foldCold(instructions, ({ period }) => period > 0, draw, "instructions");
  return element("div", { class: "code" }, ...rows);
}

/**
 * @param {Comparison} event
 * @param {Line} line
 * @param {number} largest
 * @param {string} label
 */
function figures(event, line, largest, label) {
  const change = changeOf(line);
  const hasSamples = change.before || change.after;
  return [
    ...SIDES.map((side) => element("span", {}, line[side] ? amount(event, change[side]) : "–")),
    hasSamples ? changeBar(event, change, largest) : element("span"),
    element("span", {}, mark(change) && `${ratio(change)} ${mark(change)}`),
    element("span", { class: "place" }, label),
    element("span", { class: "code" }, sourceOf(line)),
  ];
}

/** @param {string} title */
function titles(title) {
  const cells = ["Before", "After", "Change", "Ratio"].map((text) => element("span", {}, text));
  const last = element("span", { class: "place" }, title);
  return element("div", { class: "figures titles" }, ...cells, last);
}

/**
 * @param {HTMLElement} view
 * @param {Comparison} event
 * @param {Result} result
 */
function drawResult(view, event, result) {
  const largest = largestChange([result, ...result.loops, ...result.lines].map(changeOf));
  const least = Math.max(result.before.period, result.after.period) / COLD_DIVISOR;
  const hottest = result.lines
    .flatMap((line) => SIDES.flatMap((side) => line[side]?.instructions ?? []))
    .reduce((most, { period }) => Math.max(most, period), 1);
  const builds = SIDES.map((side) =>
    element(
      "div",
      {},
      element("b", {}, `${SIDE_TITLES[side]}: ${event[side].file}`),
      ...describeBuild(event, result[side]).map((text) => element("div", {}, text)),
    ),
  );
  const addRow = (/** @type {Line} */ line, /** @type {string} */ label) =>
    view.append(element("div", { class: "figures" }, ...figures(event, line, largest, label)));
  view.append(element("div", { class: "pair builds" }, ...builds), titles("Total and loops"));
  addRow(result, "Total");
  result.loops.forEach((loop, index) => {
    const indent = "  ".repeat(Math.min((loop.depth ?? 1) - 1, 8));
    if (loop.before?.period || loop.after?.period) {
      addRow(loop, `${indent}L${index + 1} ${placeOf(loop)}`);
    }
  });
  view.append(titles("Lines, with instructions before (left) and after (right)"));
  const drawLine = (/** @type {Line} */ line) => {
    const { before, after, verdict } = changeOf(line);
    const cells = figures(event, line, largest, placeOf(line));
    const row = element("details", {}, element("summary", { class: "figures" }, ...cells));
    const fill = () => {
      if (!row.open || row.children.length > 1) return;
      const lists = SIDES.map((side) =>
        listInstructions(event, line[side]?.instructions ?? [], hottest),
      );
      row.append(element("div", { class: "pair" }, ...lists));
    };
    row.open = verdict === "significant" || Math.max(before, after) > least;
    fill();
    row.addEventListener("toggle", fill);
    return row;
  };
  const hasSamples = (/** @type {Line} */ line) => SIDES.some((side) => line[side]?.period);
  view.append(...foldCold(result.lines, hasSamples, drawLine, "lines"));
}

/**
 * @param {HTMLElement} panel
 * @param {import("./diff_data.js").Data} data
 * @param {string} [name] the function to start with
 */
export function showCode(panel, data, name) {
  const view = element("div", { class: "sides" });
  const choice = element(
    "select",
    { "aria-label": "Function" },
    ...data.code.map((code) => element("option", { selected: code.name === name }, code.name)),
  );
  const notes = [
    `By ${data.events[0].event}.`,
    "For any other function, write the page with --symbol. Kernel code is never included.",
    data.has_source ? "" : "Source text is included only with --source.",
  ];
  const draw = () => {
    const code = data.code[choice.selectedIndex];
    view.replaceChildren();
    if (!code?.result) {
      view.append(element("p", { class: "refusal" }, code?.error ?? "No code is in this page."));
      return;
    }
    drawResult(view, data.events[0], code.result);
    const legend = [
      "▲▼ beyond sampling noise",
      "? missing samples or code without a line could explain it",
      "– no such code",
      "n/a not the same work",
      code.has_guessed_shifts && "lines that moved are paired by their instructions",
    ];
    view.append(element("p", { class: "faint" }, legend.filter(Boolean).join("  ·  ")));
  };
  choice.addEventListener("change", draw);
  choice.hidden = !data.code.length;
  const hint = element("span", { class: "faint" }, notes.join(" "));
  panel.replaceChildren(element("div", { class: "toolbar" }, choice, hint), view);
  draw();
}
