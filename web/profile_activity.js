/** Activity over time, in all and by thread. It sets the profile's range and threads. */
import { button, colour, element } from "./dom.js";
import { count, duration, share } from "./format.js";

const LAYERS = ["user", "jit", "kernel"];
const SLICE_PIXELS = 6;
const TRACK_PIXELS = 48;
const MOST_TICKS = 10;

/** @param {import("./profile_data.js").ProfileData["threads"][0]} thread */
function threadNote({ tid, members }) {
  return members > 1 ? `${count(members)} threads` : `${tid ?? ""}`;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Float64Array} heights by slice, then by layer
 * @param {number} peak
 * @param {string[]} fills by layer
 */
function drawTrack(canvas, heights, peak, fills) {
  canvas.width = (heights.length / LAYERS.length) * SLICE_PIXELS;
  canvas.height = TRACK_PIXELS;
  const context = canvas.getContext("2d");
  let top = 0;
  heights.forEach((value, at) => {
    const layer = at % LAYERS.length;
    if (!layer) top = TRACK_PIXELS;
    if (!value || !context) return;
    const height = (TRACK_PIXELS * value) / peak;
    top -= height;
    context.fillStyle = fills[layer];
    context.fillRect(((at - layer) / LAYERS.length) * SLICE_PIXELS, top, SLICE_PIXELS, height);
  });
}

/** @param {Float64Array} heights */
function peakOf(heights) {
  let peak = 0;
  for (let at = 0; at < heights.length; at += LAYERS.length) {
    peak = Math.max(peak, heights[at] + heights[at + 1] + heights[at + 2]);
  }
  return peak;
}

export class ActivityView {
  /**
   * @param {import("./profile_data.js").Profile} profile
   * @param {() => void} onChange
   */
  constructor(profile, onChange) {
    this.profile = profile;
    this.onChange = onChange;
    this.all = this.addTrack("All threads", "", () => profile.threads.clear());
    this.tracks = profile.data.threads.map((thread, index) =>
      this.addTrack(thread.name ?? "others", threadNote(thread), () => {
        if (!profile.threads.delete(index)) profile.threads.add(index);
      }),
    );
    this.handles = [
      this.addHandle("from", "Start of the range"),
      this.addHandle("to", "End of the range"),
    ];
    this.axis = element("div", { class: "axis" }, ...this.ticks(), ...this.handles);
    this.list = element("div", { class: "tracks" });
    this.element = element(
      "div",
      { id: "activity" },
      element(
        "div",
        { class: "tracks" },
        element(
          "div",
          { class: "track" },
          element("span", { class: "faint" }, "Drag a range, or pick threads"),
          this.axis,
        ),
        this.all.row,
      ),
      this.list,
    );
    this.element.addEventListener("mousedown", (event) => this.drag(event));
    document.addEventListener("theme", () => this.draw());
  }

  /**
   * @param {string} name
   * @param {string} note
   * @param {() => void} pick
   */
  addTrack(name, note, pick) {
    const label = button(
      "",
      () => {
        pick();
        this.onChange();
      },
      { title: `${name} ${note}` },
    );
    const part = element("span", { class: "faint" });
    label.append(element("b", {}, name, " ", element("span", { class: "faint" }, note)), part);
    const canvas = element("canvas");
    const row = element(
      "div",
      { class: "track" },
      label,
      element("div", { class: "lane" }, canvas),
    );
    return { row, label, part, canvas };
  }

  /**
   * @param {"from" | "to"} end
   * @param {string} label
   */
  addHandle(end, label) {
    const { profile } = this;
    const { slices } = profile.data;
    const handle = element("span", {
      role: "slider",
      tabindex: 0,
      id: end,
      "aria-label": label,
      "aria-valuemin": 0,
      "aria-valuemax": slices,
    });
    handle.addEventListener("keydown", (event) => {
      /** @type {Record<string, number | undefined>} */
      const steps = {
        ArrowLeft: -1,
        ArrowRight: 1,
        PageDown: -10,
        PageUp: 10,
        Home: -slices,
        End: slices,
      };
      const step = steps[event.key];
      const [least, most] = end === "from" ? [0, profile.to - 1] : [profile.from + 1, slices];
      if (event.key === "Escape") [profile.from, profile.to] = [0, slices];
      else if (step) profile[end] = Math.max(least, Math.min(profile[end] + step, most));
      else return;
      event.preventDefault();
      this.onChange();
    });
    return handle;
  }

  ticks() {
    const { slices, slice_ns: width } = this.profile.data;
    const step = [1, 2, 5, 10, 20, 25].find((each) => slices / each <= MOST_TICKS + 1) ?? slices;
    const ticks = [];
    for (let slice = 0; slices > 1 && slice < slices * 0.96; slice += step) {
      const tick = element("i", {}, slice ? duration(slice * width) : "0");
      tick.style.left = `${(100 * slice) / slices}%`;
      ticks.push(tick);
    }
    return ticks;
  }

  /**
   * A click without a drag selects all time again.
   * @param {MouseEvent} start
   */
  drag(start) {
    const { profile } = this;
    const { slices } = profile.data;
    const { target } = start;
    if (start.button || !(target instanceof Element) || !target.closest(".lane, .axis")) return;
    const { left, width } = this.axis.getBoundingClientRect();
    /** @param {MouseEvent} event */
    const sliceAt = ({ clientX }) =>
      Math.max(0, Math.min(Math.floor(((clientX - left) / width) * slices), slices - 1));
    const anchor = { from: profile.to - 1, to: profile.from }[target.id];
    /** @param {MouseEvent} event */
    const move = (event) => {
      const isClick = Math.abs(event.clientX - start.clientX) < 3;
      const ends = [anchor ?? sliceAt(start), sliceAt(event)];
      if (!isClick) [profile.from, profile.to] = [Math.min(...ends), Math.max(...ends) + 1];
      else if (anchor === undefined) [profile.from, profile.to] = [0, slices];
      this.showSelection();
    };
    addEventListener("mousemove", move);
    addEventListener(
      "mouseup",
      (event) => {
        removeEventListener("mousemove", move);
        move(event);
        this.onChange();
      },
      { once: true },
    );
  }

  showSelection() {
    const { from, to, threads, data } = this.profile;
    this.element.style.setProperty("--from", `${(100 * from) / data.slices}%`);
    this.element.style.setProperty("--to", `${(100 * to) / data.slices}%`);
    [from, to].forEach((slice, index) => {
      this.handles[index].setAttribute("aria-valuenow", String(slice));
      this.handles[index].setAttribute("aria-valuetext", duration(slice * data.slice_ns));
    });
    this.list.classList.toggle("picked", threads.size > 0);
    this.tracks.forEach(({ label }, index) =>
      label.setAttribute("aria-pressed", String(threads.has(index))),
    );
  }

  /** Single threads share one scale, so they can be compared. */
  draw() {
    const { profile, tracks } = this;
    const { slices, threads } = profile.data;
    const all = new Float64Array(slices * LAYERS.length);
    const rows = tracks.map((track, index) => ({
      ...track,
      isGroup: threads[index].members > 1,
      heights: all.slice(),
      period: 0,
    }));
    profile.visitCells((thread, slice, node, _samples, period) => {
      const at = slice * LAYERS.length + Math.max(LAYERS.indexOf(profile.path(node).self.kind), 0);
      all[at] += period;
      rows[thread].heights[at] += period;
      rows[thread].period += period;
    });
    const fills = LAYERS.map((layer) => colour(`${layer}-strong`));
    const peak = Math.max(...rows.map((row) => (row.isGroup ? 0 : peakOf(row.heights))));
    const busy = rows.filter((row) => row.period).sort((a, b) => b.period - a.period);
    for (const { canvas, heights, part, period } of busy) {
      drawTrack(canvas, heights, Math.max(peak, peakOf(heights)), fills);
      part.textContent = share(period, profile.event.period);
    }
    drawTrack(this.all.canvas, all, peakOf(all), fills);
    this.all.part.textContent = profile.amount(profile.event.period);
    this.list.replaceChildren(...busy.map(({ row }) => row));
    this.list.hidden = tracks.length < 2;
  }
}
