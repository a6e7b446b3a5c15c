/** The recording as src/render/overview_html.c writes it, and sums over a part of it. */
import { count, duration } from "./format.js";

/**
 * @typedef {object} EventData
 * @property {string} name
 * @property {number} samples
 * @property {number} period
 * @property {number} merged_samples
 * @property {number} usual_period
 * @property {number | null} time_ns
 * @property {boolean} time_is_estimate
 * @property {boolean} has_stacks
 * @property {number[]} cells
 * @property {number[]} sums
 */

/**
 * @typedef {object} ProfileData
 * @property {string} trust
 * @property {number | null} duration_ns
 * @property {string} start_ns
 * @property {number} slice_ns
 * @property {number} slices
 * @property {(string | number)[]} functions
 * @property {string[]} dsos
 * @property {number} functions_left_out
 * @property {{name: string | null, tid: number | null, members: number}[]} threads
 * @property {number | null} thread_ids
 * @property {number[]} nodes
 * @property {number} first_event
 * @property {EventData[]} events
 */

/** @typedef {{id: number, name: string, dso: string, kind: string}} Frame */
/** @typedef {{frames: Frame[], self: Frame}} Path sampled function first */
/** @typedef {{path: Path, program: Frame, samples: number, period: number}} Stack */
/** @typedef {{frame: Frame, samples: number, self: number, total: number}} FunctionSum */

const KINDS = ["user", "kernel", "jit", "inlined", "mark"];
const RARE_CALLS = 0;
const RARE_FUNCTIONS = 1;

export class Profile {
  /** @param {ProfileData} data */
  constructor(data) {
    this.data = data;
    /** @type {Frame[]} */
    this.frames = [];
    for (let at = 0; at < data.functions.length; at += 3) {
      const [name, dso, kind] = data.functions.slice(at, at + 3);
      this.frames.push({ id: at / 3, name: `${name}`, dso: data.dsos[+dso], kind: KINDS[+kind] });
    }
    const names = data.threads.map(({ name }) => name);
    const programs = names.map((name, id) => ({
      id,
      name: name ?? "others",
      dso: "",
      kind: "thread",
    }));
    /** By thread. Threads of one name share theirs. */
    this.programs = names.map((name) => programs[names.indexOf(name)]);
    /** @type {(Path | undefined)[]} by node */
    this.paths = new Array(data.nodes.length / 2 + 1);

    this.event = data.events[data.first_event];
    this.from = 0;
    this.to = data.slices;
    /** @type {Set<number>} none means all */
    this.threads = new Set();
    /** @type {Stack[]} of the selection, as are the two sums */
    this.stacks = [];
    this.samples = 0;
    this.period = 0;
  }

  /** @param {number} node */
  path(node) {
    const known = this.paths[node];
    if (known) return known;
    const { nodes } = this.data;
    const frames = [];
    for (let at = node; at; at -= nodes[2 * at - 2]) frames.push(this.frames[nodes[2 * at - 1]]);
    const self = frames.find(({ id, kind }) => kind !== "inlined" && id !== RARE_CALLS);
    return (this.paths[node] = { frames, self: self ?? frames[0] });
  }

  /** @param {(thread: number, slice: number, node: number, samples: number, period: number) => void} visit */
  visitCells(visit) {
    const { cells, usual_period: usual } = this.event;
    for (let at = 0; at < cells.length; at++) {
      const thread = cells[at++];
      const slice = cells[at++];
      while (cells[at]) {
        const node = cells[at++];
        const samples = cells[at++];
        visit(thread, slice, node, Math.abs(samples), samples < 0 ? cells[at++] : samples * usual);
      }
    }
  }

  isFiltered() {
    return this.threads.size > 0 || this.to - this.from < this.data.slices;
  }

  /** Call it after a change to the event, the range or the threads. */
  select() {
    /** @type {Map<number, Stack>} */
    const stacks = new Map();
    this.samples = this.period = 0;
    this.visitCells((thread, slice, node, samples, period) => {
      if (slice < this.from || slice >= this.to) return;
      if (this.threads.size && !this.threads.has(thread)) return;
      const program = this.programs[thread];
      const key = node * this.programs.length + program.id;
      let stack = stacks.get(key);
      if (!stack)
        stacks.set(key, (stack = { path: this.path(node), program, samples: 0, period: 0 }));
      stack.samples += samples;
      stack.period += period;
      this.samples += samples;
      this.period += period;
    });
    this.stacks = [...stacks.values()];
  }

  /** Merged stacks hide some of a function's samples from a filter. */
  hasLowerBounds() {
    return (
      this.isFiltered() &&
      this.stacks.some(({ path }) => path.frames.some(({ id }) => id === RARE_CALLS))
    );
  }

  /** @returns {FunctionSum[]} */
  functionSums() {
    const rows = this.frames.map((frame) => ({ frame, samples: 0, self: 0, total: 0 }));
    const { sums } = this.event;
    if (sums.length && !this.isFiltered()) {
      rows.forEach(
        (row, id) => ([row.samples, row.self, row.total] = sums.slice(3 * id, 3 * id + 3)),
      );
    } else {
      const lastStacks = new Int32Array(rows.length).fill(-1);
      this.stacks.forEach(({ path, samples, period }, index) => {
        rows[path.self.id].samples += samples;
        rows[path.self.id].self += period;
        for (const { id } of path.frames) {
          if (lastStacks[id] !== index) rows[id].total += period;
          lastStacks[id] = index;
        }
      });
    }
    return rows.filter(
      ({ frame, samples, total }) =>
        (samples || total) && (frame.kind !== "mark" || frame.id === RARE_FUNCTIONS),
    );
  }

  /**
   * A period as time if the event measures that, and else as a count.
   * @param {number} period
   */
  amount(period) {
    const { time_ns: time, period: whole, time_is_estimate: isEstimate } = this.event;
    if (time === null) return count(period);
    return (isEstimate ? "~" : "") + duration(Math.round(period * (time / whole || 0)));
  }

  /** The selected range as a value for --time. */
  timeFlag() {
    const { start_ns: start, slice_ns: width } = this.data;
    return [BigInt(this.from) * BigInt(width), BigInt(this.to) * BigInt(width) - 1n]
      .map((offset) => `${BigInt(start) + offset}`.padStart(10, "0").replace(/\d{9}$/, ".$&"))
      .join();
  }
}

/**
 * @param {string} text in lower case
 * @returns {(frame: Frame) => boolean} whether its name or binary has the text, in any case
 */
export function matcher(text) {
  /** @type {boolean[]} */
  const known = [];
  return ({ id, name, dso, kind }) =>
    kind !== "thread" && (known[id] ??= `${name}\n${dso}`.toLowerCase().includes(text));
}
