/** One flame graph for both recordings, in which what vanished keeps its place. */
import { ROW_LENGTH, amount, delta, direction, mark, ratio, readRow } from "./diff_data.js";
import { button, colour, element, searchBox } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { count } from "./format.js";

/**
 * `both` adds up, over the stacks through a call, the larger of each one's two amounts.
 * @typedef {import("./diff_data.js").Row & {children: Call[], both: number}} Call
 * @typedef {import("./diff_data.js").Comparison} Comparison
 */

const WIDTHS = /** @type {const} */ ([
  ["both", "Both", "Each stack is as wide as the larger of its two amounts."],
  ["before", "Before", "Each stack is as wide as its amount before."],
  ["after", "After", "Each stack is as wide as its amount after."],
]);
const VERDICT_WORDS = {
  noise: "Within sampling noise",
  unsure: "Unsure: missing samples or names could explain it",
  significant: "Significant",
};
const SHADES = 4;
const TILE = 16;

/**
 * @param {import("./diff_data.js").Data} data
 * @param {number[]} numbers
 */
function readTree(data, numbers) {
  /** @type {Call[]} */
  const calls = [];
  for (let at = 0; at < numbers.length; at += ROW_LENGTH + 1) {
    const call = Object.assign(readRow(data, numbers, at), { children: [], both: 0 });
    if (at) calls[numbers[at + ROW_LENGTH]].children.push(call);
    calls.push(call);
  }
  for (const call of calls.reverse()) {
    let { before, after } = call;
    for (const child of call.children) {
      before -= child.before;
      after -= child.after;
      call.both += child.both;
    }
    call.both += Math.max(before, after);
    call.children.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  }
  return calls[calls.length - 1];
}

/**
 * Growth is striped too, so that it differs by more than its colour.
 * @param {"grew" | "shrank" | "same"} way
 * @param {number} shade from 1 to SHADES
 */
function paintTile(way, shade) {
  const tile = element("canvas", { width: TILE, height: TILE });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  context.fillStyle = colour(way === "same" ? "same-fill" : "paper");
  context.fillRect(0, 0, TILE, TILE);
  if (way !== "same") {
    context.globalAlpha = 0.2 + (0.5 * shade) / SHADES;
    context.fillStyle = colour(way === "grew" ? "warm" : "cool");
    context.fillRect(0, 0, TILE, TILE);
  }
  context.globalAlpha = 0.35;
  context.fillStyle = colour("paper");
  for (let at = 0; at < TILE * TILE && way === "grew"; at++) {
    const [x, y] = [at % TILE, Math.floor(at / TILE)];
    if ((x + y) % 8 < 2) context.fillRect(x, y, 1, 1);
  }
  return { tile, pattern: /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat")) };
}

/** @param {HTMLElement} legend is drawn again with each theme */
function makePalette(legend) {
  /** @type {Record<string, CanvasPattern[]>} */
  const patterns = {};
  const ways = /** @type {const} */ ([
    ["grew", "▲ more"],
    ["shrank", "▼ less"],
    ["same", "within noise, or unsure (?)"],
  ]);
  const paint = () =>
    legend.replaceChildren(
      ...ways.map(([way, words]) => {
        const tiles = Array.from({ length: SHADES }, (_, shade) => paintTile(way, shade + 1));
        patterns[way] = tiles.map(({ pattern }) => pattern);
        const swatches = tiles.map(({ tile }) => tile);
        return element("span", {}, ...swatches.slice(way === "same" ? -1 : 0), ` ${words}`);
      }),
    );
  paint();
  document.addEventListener("theme", paint);
  return (/** @type {Call} */ call) => {
    const size = Math.abs(call.after - call.before) / Math.max(call.before, call.after, 1);
    return patterns[direction(call)][Math.min(Math.floor(size * SHADES), SHADES - 1)];
  };
}

/**
 * @param {Comparison} event
 * @param {Call} call
 */
function describe(event, call) {
  return [
    call.name,
    call.dso,
    `Before: ${amount(event, call.before)} (${count(call.samples[0])} samples)`,
    `After: ${amount(event, call.after)} (${count(call.samples[1])} samples)`,
    `Change, with callees: ${delta(event, call)} (${ratio(call)})`,
    call.verdict ? VERDICT_WORDS[call.verdict] : "",
  ];
}

/**
 * Adds up the outermost matches, so that recursion counts once.
 * @param {Comparison} event
 * @param {Call} root
 * @param {(call: Call) => boolean} matches
 */
function describeMatches(event, root, matches) {
  const sum = { before: 0, after: 0, verdict: null };
  const pending = [...root.children];
  for (let call; (call = pending.pop()); ) {
    if (matches(call)) {
      sum.before += call.before;
      sum.after += call.after;
    } else {
      for (const child of call.children) pending.push(child);
    }
  }
  if (!sum.before && !sum.after) return "No match";
  const bound = event.nodes_left_out ? " among the calls in this page" : "";
  return `Matches${bound}: ${amount(event, sum.before)} → ${amount(event, sum.after)}`;
}

/** @param {Call} call */
function nameOf({ name, dso }) {
  return name === "[unknown]" && dso ? `${name} in ${dso}` : name;
}

/** @param {Comparison} event */
function omissions(event) {
  if (!event.has_stacks) {
    return "Callers are not shown. That takes call stacks in both recordings: takt record -g.";
  }
  const moved = "A call that was inlined or unwound differently shows as both gone and new.";
  if (!event.nodes_left_out) return moved;
  return `${moved} The ${count(event.nodes_left_out)} smallest calls are left out, but count in their callers.`;
}

/**
 * @param {HTMLElement} panel
 * @param {import("./diff_data.js").Data} data
 * @param {Comparison} event
 */
export function addFlame(panel, data, event) {
  const root = readTree(data, event.nodes);
  /** @type {"both" | "before" | "after"} */
  let width = "both";
  const legend = element("span", { class: "legend" });
  const found = element("span", { class: "found", role: "status" });
  const meaning = element("span");
  const choices = WIDTHS.map(([, label], index) => button(label, () => chooseWidth(index)));
  const search = searchBox("Search calls", (text) => {
    const matches = (/** @type {Call} */ call) => call.name.toLowerCase().includes(text);
    graph.highlight(text ? matches : null);
    found.textContent = text && describeMatches(event, root, matches);
  });
  const reset = button("Reset zoom", () => graph.setRoot(root));
  panel.append(
    element("div", { class: "toolbar" }, search, reset, "Width:", ...choices, found, legend),
    element("p", { class: "faint" }, meaning, ` Click to zoom. ${omissions(event)}`),
  );
  /** @type {FlameGraph<Call>} */
  const graph = new FlameGraph(panel, {
    weight: (call) => call[width],
    children: (call) => call.children,
    label: (call) =>
      call.verdict === "noise"
        ? nameOf(call)
        : `${mark(call)} ${nameOf(call)}   ${delta(event, call)}  (${ratio(call)})`,
    fill: makePalette(legend),
    describe: (call) => describe(event, call),
  });

  /** @param {number} index */
  function chooseWidth(index) {
    [width, , meaning.textContent] = WIDTHS[index];
    choices.forEach((choice, at) => choice.setAttribute("aria-pressed", String(at === index)));
    graph.draw();
  }

  chooseWidth(0);
  graph.setRoot(root);
  return graph;
}
