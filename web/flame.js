/** A flame graph on a canvas, with its root at the top. Click or Enter zooms, and arrows move. */
import { colour, element } from "./dom.js";

const ROW = 18;
const NARROWEST = 0.5;
const TALLEST_CANVAS = 16000;

/**
 * @template Item
 * @typedef {object} FlameOptions
 * @property {(node: Item) => number} weight at least that of its children together
 * @property {(node: Item) => Item[]} children in drawing order; asked only for nodes wide enough
 * @property {(node: Item) => string} label
 * @property {(node: Item) => string | CanvasPattern} fill one on which the page's ink can be read
 * @property {(node: Item) => string[]} describe the lines of its tooltip
 * @property {(node: Item) => void} [onZoom]
 */

/**
 * @template Item
 * @typedef {{node: Item, x: number, width: number, depth: number, parent: Box<Item> | null}} Box
 */

/** @template Item */
export class FlameGraph {
  /**
   * @param {HTMLElement} parent
   * @param {FlameOptions<Item>} options
   */
  constructor(parent, options) {
    this.options = options;
    /** @type {Item[]} from the root to the node that fills the width */
    this.path = [];
    /** @type {Box<Item>[][]} by depth, from left to right */
    this.rows = [];
    /** @type {Box<Item> | null} */
    this.cursor = null;
    /** @type {((node: Item) => boolean) | null} */
    this.matches = null;
    /** @type {{x: number, width: number, depth: number}[]} runs of nodes too narrow to draw */
    this.crowds = [];
    this.canvas = element("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph. Arrow keys move, Enter zooms in, and Escape zooms out.",
    });
    this.outline = element("div", { class: "flame-cursor", hidden: true });
    this.tip = element("div", { class: "flame-tip", role: "status", hidden: true });
    this.frame = element("div", { class: "flame" }, this.canvas, this.outline);
    parent.append(this.frame, this.tip);

    this.canvas.addEventListener("mousemove", (event) => this.point(this.boxAt(event), event));
    this.canvas.addEventListener("mouseleave", () => this.point(null));
    this.canvas.addEventListener("blur", () => this.point(null));
    this.canvas.addEventListener("click", (event) => this.zoom(this.boxAt(event)));
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    document.addEventListener("theme", () => this.draw());
    addEventListener("resize", () => this.draw());
  }

  /** @param {Item} root */
  setRoot(root) {
    this.path = [root];
    this.draw();
  }

  /** @param {((node: Item) => boolean) | null} matches the nodes to stress; the others fade */
  highlight(matches) {
    this.matches = matches;
    this.draw();
  }

  /** @param {number} width */
  layOut(width) {
    /** @type {Box<Item> | null} */
    let parent = null;
    this.rows = this.path.map((node, depth) => [(parent = { node, x: 0, width, depth, parent })]);
    this.crowds = [];
    const scale = width / (this.options.weight(this.path[this.path.length - 1]) || 1);
    for (let depth = this.rows.length; ; depth++) {
      /** @type {Box<Item>[]} */
      const row = [];
      for (const above of this.rows[depth - 1]) {
        let x = above.x;
        let crowd = null;
        for (const node of this.options.children(above.node)) {
          const own = this.options.weight(node) * scale;
          if (own >= NARROWEST) {
            row.push({ node, x, width: own, depth, parent: above });
            crowd = null;
          } else if (crowd) {
            crowd.width += own;
          } else {
            this.crowds.push((crowd = { x, width: own, depth }));
          }
          x += own;
        }
      }
      if (!row.length) return;
      this.rows.push(row);
    }
  }

  /** Draws nothing while it is hidden, so call it when it comes into view. */
  draw() {
    const width = this.frame.clientWidth;
    const context = this.canvas.getContext("2d");
    if (!width || !this.path.length || !context) return;
    this.layOut(width);
    this.point(null);
    const height = (this.rows.length + 1) * ROW;
    const density = Math.min(devicePixelRatio, TALLEST_CANVAS / height);
    this.canvas.width = width * density;
    this.canvas.height = height * density;
    this.canvas.style.height = `${height}px`;
    context.scale(density, density);
    context.font = "11px system-ui, sans-serif";
    context.textBaseline = "middle";
    const ink = colour("ink");
    // A gap would read as the parent's own time.
    context.fillStyle = colour("rule");
    for (const crowd of this.crowds) {
      if (crowd.width >= 1) context.fillRect(crowd.x, crowd.depth * ROW + 5, crowd.width, ROW - 11);
    }
    for (const box of this.rows.flat()) this.drawBox(context, box, ink);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box<Item>} box
   * @param {string} ink
   */
  drawBox(context, { node, x, width, depth }, ink) {
    const isMatch = this.matches?.(node);
    const inner = width > 2 ? width - 1 : width;
    context.globalAlpha = isMatch === false ? 0.3 : depth < this.path.length - 1 ? 0.55 : 1;
    context.fillStyle = this.options.fill(node);
    context.fillRect(x, depth * ROW, inner, ROW - 1);
    context.fillStyle = ink;
    if (isMatch) context.fillRect(x, depth * ROW + ROW - 3, inner, 2);
    if (width < 28) return;
    context.globalAlpha = Math.max(context.globalAlpha, 0.65);
    let label = this.options.label(node).slice(0, width / 3);
    for (
      let over;
      label.length > 1 && (over = context.measureText(label).width / (width - 8)) > 1;

    ) {
      label = `${label.slice(0, Math.max(Math.min(label.length / over, label.length - 1) - 1, 0))}…`;
    }
    context.fillText(label, x + 4, depth * ROW + ROW / 2);
  }

  /**
   * @param {number} depth
   * @param {number} x
   */
  find(depth, x) {
    return this.rows[depth]?.find((box) => x >= box.x && x < box.x + box.width) ?? null;
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    return this.find(Math.floor(event.offsetY / ROW), event.offsetX);
  }

  /**
   * @param {Box<Item> | null} box
   * @param {MouseEvent} [mouse]
   */
  point(box, mouse) {
    this.cursor = box;
    this.outline.hidden = this.tip.hidden = !box;
    if (!box) return;
    const place = { left: `${box.x}px`, top: `${box.depth * ROW}px`, width: `${box.width}px` };
    Object.assign(this.outline.style, place, { height: `${ROW - 1}px` });
    if (!mouse) this.outline.scrollIntoView({ block: "nearest" });
    this.tip.replaceChildren(
      ...this.options.describe(box.node).map((line) => element("p", {}, line)),
    );
    const { left, top, bottom } = this.outline.getBoundingClientRect();
    const fitsBelow = bottom + this.tip.offsetHeight + 8 < innerHeight;
    const x = Math.min(mouse?.clientX ?? left, innerWidth - this.tip.offsetWidth - 24);
    this.tip.style.left = `${Math.max(x, 0)}px`;
    this.tip.style.top = `${fitsBelow ? bottom + 6 : top - this.tip.offsetHeight - 6}px`;
  }

  /** @param {Box<Item> | null} box */
  zoom(box) {
    if (!box) return;
    this.path = [];
    for (let at = /** @type {Box<Item> | null} */ (box); at; at = at.parent)
      this.path.push(at.node);
    this.path.reverse();
    this.draw();
    this.options.onZoom?.(box.node);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.rows.length) return;
    const at = this.cursor ?? this.rows[this.path.length - 1][0];
    const row = this.rows[at.depth];
    const below = (this.rows[at.depth + 1] ?? []).filter((box) => box.parent === at);
    /** @type {Record<string, Box<Item> | null | undefined>} */
    const moves = {
      ArrowLeft: row[row.indexOf(at) - 1],
      ArrowRight: row[row.indexOf(at) + 1],
      ArrowUp: at.parent,
      ArrowDown: below.sort((a, b) => b.width - a.width)[0],
    };
    if (event.key in moves) {
      this.point(moves[event.key] ?? at);
    } else if (event.key === "Enter" || event.key === "Escape") {
      this.zoom(event.key === "Enter" ? at : this.rows[0][0]);
      this.point(this.rows[this.path.length - 1][0]);
    } else {
      return;
    }
    event.preventDefault();
  }
}
