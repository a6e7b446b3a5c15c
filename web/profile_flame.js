/** The flame graph of the selection. A node finds its children when it is first wide enough. */
import { button, colour, element, searchBox } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { count, share } from "./format.js";
import { matcher } from "./profile_data.js";

/** @typedef {import("./profile_data.js").Frame} Frame */
/** @typedef {import("./profile_data.js").Stack} Stack */

/**
 * @typedef {object} Call
 * @property {Frame} frame
 * @property {number} depth how many frames of its stacks lie above its children
 * @property {Stack[]} stacks
 * @property {number} samples
 * @property {number} period
 * @property {Call[]} [children]
 */

/** @type {Record<string, string>} */
const KIND_NAMES = { user: "User", kernel: "Kernel", jit: "JIT", inlined: "Inlined" };
const ALL = { id: -1, name: "all", dso: "", kind: "thread" };

export class FlameView {
  /**
   * @param {import("./profile_data.js").Profile} profile
   * @param {(frame: Frame) => void} showCode
   */
  constructor(profile, showCode) {
    this.profile = profile;
    this.isInverted = false;
    this.byProgram = new Set(profile.programs).size > 1;
    this.query = "";
    /** @type {Record<string, string>} */
    this.fills = {};
    document.addEventListener("theme", () => (this.fills = {}));

    const invert = button(
      "Invert",
      () => {
        this.isInverted = !this.isInverted;
        invert.setAttribute("aria-pressed", String(this.isInverted));
        this.graph.path = [];
        this.update();
      },
      {
        "aria-pressed": "false",
        title: "Start from the sampled functions, with their callers below",
      },
    );
    this.reset = button("Reset zoom", () => this.graph.zoom(this.graph.rows[0][0]));
    this.code = button(
      "Show code",
      () => showCode(this.graph.path[this.graph.path.length - 1].frame),
      { title: "The instructions of the function that you zoomed to" },
    );
    this.matched = element("span", { id: "matched", role: "status" });
    const legend = Object.entries(KIND_NAMES).map(([kind, name]) =>
      element("span", { class: `kind ${kind}` }, name),
    );
    const search = searchBox("Search", (text) => {
      this.query = text;
      this.search();
    });
    this.element = element(
      "div",
      {},
      element(
        "div",
        { class: "toolbar" },
        search,
        invert,
        this.reset,
        this.code,
        this.matched,
        element("span", { class: "legend" }, ...legend),
      ),
    );
    /** @type {FlameGraph<Call>} */
    this.graph = new FlameGraph(this.element, {
      weight: (call) => call.period,
      children: (call) => (call.children ??= this.split(call)),
      label: (call) => call.frame.name,
      fill: ({ frame }) => (this.fills[frame.kind] ??= colour(frame.kind)),
      describe: (call) => this.describe(call),
      onZoom: () => this.enableButtons(),
    });
  }

  enableButtons() {
    const { path } = this.graph;
    this.reset.disabled = path.length < 2;
    this.code.disabled = !["user", "kernel", "jit"].includes(path[path.length - 1].frame.kind);
  }

  /**
   * @param {Stack} stack
   * @param {number} depth
   * @returns {Frame | undefined}
   */
  frameAt({ path: { frames }, program }, depth) {
    const length = frames.length + Number(this.byProgram);
    if (depth >= length) return undefined;
    return frames[this.isInverted ? depth : length - 1 - depth] ?? program;
  }

  /** @param {Call} call */
  split({ stacks, depth }) {
    /** @type {Map<Frame, Call>} */
    const children = new Map();
    for (const stack of stacks) {
      const frame = this.frameAt(stack, depth);
      if (!frame) continue;
      let child = children.get(frame);
      if (!child)
        children.set(
          frame,
          (child = { frame, depth: depth + 1, stacks: [], samples: 0, period: 0 }),
        );
      child.stacks.push(stack);
      child.samples += stack.samples;
      child.period += stack.period;
    }
    return [...children.values()].sort(
      (a, b) => b.period - a.period || (a.frame.name < b.frame.name ? -1 : 1),
    );
  }

  /** @param {Call} call */
  describe({ frame, samples, period }) {
    const { profile } = this;
    return [
      frame.name,
      [KIND_NAMES[frame.kind], frame.dso].filter(Boolean).join(" · "),
      `${profile.amount(period)} · ${share(period, profile.period)} · ${count(samples)} samples`,
    ];
  }

  search() {
    const { stacks, period: whole, event } = this.profile;
    const matches = matcher(this.query);
    this.graph.highlight(this.query ? (call) => matches(call.frame) : null);
    this.matched.textContent = "";
    if (!this.query) return;
    const period = stacks.reduce(
      (sum, stack) => sum + (stack.path.frames.some(matches) ? stack.period : 0),
      0,
    );
    const bound = event.merged_samples ? "at least " : "";
    this.matched.textContent = `Matched: ${bound}${share(period, whole)} · ${this.profile.amount(period)}`;
  }

  /** Stays zoomed in as far as the new selection has the same calls. */
  update() {
    const { stacks, samples, period } = this.profile;
    /** @type {Call[]} */
    const path = [{ frame: ALL, depth: 0, stacks, samples, period }];
    for (const { frame } of this.graph.path.slice(1)) {
      const same = this.graph.options
        .children(path[path.length - 1])
        .find((call) => call.frame === frame);
      if (!same) break;
      path.push(same);
    }
    this.graph.path = path;
    this.enableButtons();
    this.search();
  }
}
