/** The page of `takt sched latency`: who waited for a CPU, how long, and behind whom. */
import { bar, button, element, searchBox } from "./dom.js";
import { count, duration, share } from "./format.js";
import { histogram, spanOf } from "./histogram.js";
import { addTabs, readData, startPage } from "./page.js";
import { Table, figureColumn } from "./table.js";

/**
 * @typedef {{comm: string | null, delay_ns: number}} Holder
 * @typedef {"runtime_ns" | "switches" | "waits" | "unknown_delays" | "total_delay_ns" |
 *   "avg_delay_ns" | "p50_delay_ns" | "p99_delay_ns" | "max_delay_ns" | "wakeup_delay_ns" |
 *   "preemption_delay_ns" | "unlisted_delay_ns"} Field
 * @typedef {Record<Field, number | null> & {comm: string | null, tids: number[], threads?: Task[],
 *   waited_for: Holder[], histogram: {from_ns: number, to_ns: number, waits: number}[]}} Task
 * @typedef {{comm: string | null, tid: number, cpu: number, end_ns: number, delay_ns: number,
 *   after_preemption: boolean, is_open: boolean, waker_comm: string | null,
 *   waker_tid: number | null, waited_for: Holder[]}} Wait
 * @typedef {{tasks: Task[], total: Task, worst_waits: Wait[], has_wakeups: boolean}} Latency
 * @typedef {{title: string, trust: string, time: string | null, cpus: number[],
 *   latency: Latency}} Data
 */

const { title, trust, time, cpus, latency } = /** @type {Data} */ (readData());
const { tasks, total } = latency;
const span = spanOf([binsOf(total)]);

/** @param {{comm: string | null}} named */
function nameOf({ comm }) {
  return comm ?? "[unknown]";
}

/** @param {Task} task */
function labelOf(task) {
  if (task === total) return "All tasks";
  return `${nameOf(task)}:${task.tids.length === 1 ? task.tids[0] : `(${task.tids.length})`}`;
}

/** @param {Task} task */
function binsOf(task) {
  return task.histogram.map((bin) => ({
    lowest: bin.from_ns,
    highest: bin.to_ns,
    count: bin.waits,
  }));
}

/**
 * @param {Holder[]} holders
 * @param {number | null} whole
 * @param {number} most
 */
function firstHolders(holders, whole, most) {
  const named = holders.slice(0, most).map((by) => `${nameOf(by)} ${share(by.delay_ns, whole)}`);
  return named.join(", ") || "–";
}

/**
 * @param {Holder[]} holders
 * @param {number | null} whole
 */
function holderList(holders, whole) {
  const items = holders.map((holder) =>
    element(
      "li",
      {},
      element("span", {}, nameOf(holder)),
      element("span", {}, duration(holder.delay_ns)),
      bar(holder.delay_ns / (whole ?? 0), share(holder.delay_ns, whole)),
    ),
  );
  return element("ol", { class: "holders" }, ...items);
}

/**
 * @param {HTMLElement} box
 * @param {Task} task
 */
function showTask(box, task) {
  const heading = element("h2", {}, labelOf(task));
  if (!task.waits) {
    box.replaceChildren(heading, element("p", {}, "No wait of known length."));
    return;
  }
  const causes =
    `Waits by length: ${count(task.waits)} in all, ` +
    `${duration(task.wakeup_delay_ns)} after being woken, ` +
    `${duration(task.preemption_delay_ns)} after being preempted`;
  const unlisted = task.unlisted_delay_ns
    ? ` (${duration(task.unlisted_delay_ns)} not listed)`
    : "";
  const halves = [
    [element("p", { class: "faint" }, causes), histogram(binsOf(task), { span })],
    [
      element("p", { class: "faint" }, `Who held the CPU meanwhile${unlisted}`),
      holderList(task.waited_for, task.total_delay_ns),
    ],
  ].map((half) => element("div", {}, ...half));
  box.replaceChildren(heading, element("div", { class: "halves" }, ...halves));
}

/**
 * @param {string} heading
 * @param {Field} field
 * @param {(value: number | null) => import("./dom.js").Child} show
 */
function column(heading, field, show = duration) {
  return figureColumn(heading, (/** @type {Task} */ task) => task[field], show);
}

/** @param {HTMLElement} panel */
function showTasks(panel) {
  if (panel.firstChild) return;
  const chosen = element("div", { class: "chosen" });
  const search = searchBox("Find a task", (text) => {
    /** @type {(task: Task) => boolean} */
    const matches = (task) =>
      labelOf(task).toLowerCase().includes(text) || !!task.threads?.some(matches);
    table.setRows(tasks.filter(matches));
  });
  const all = button("All tasks", () => showTask(chosen, total));
  const hint = "A delay lasts from being able to run until getting a CPU. Choose a row for more.";
  panel.append(
    element("div", { class: "toolbar" }, search, all, element("span", { class: "faint" }, hint)),
  );
  /** @type {Table<Task>} */
  const table = new Table(panel, {
    columns: [
      { title: "Task", kind: "name", cell: labelOf, key: labelOf },
      column("Run time", "runtime_ns"),
      column("Switches", "switches", count),
      column("Total delay", "total_delay_ns", (ns) =>
        bar((ns ?? 0) / (total.total_delay_ns ?? 0), duration(ns)),
      ),
      column("Average", "avg_delay_ns"),
      column("p50", "p50_delay_ns"),
      column("p99", "p99_delay_ns"),
      column("Max", "max_delay_ns"),
      column("Unknown", "unknown_delays", count),
      {
        title: "Delays",
        kind: "text",
        cell: (task) => (task.waits ? histogram(binsOf(task), { small: true, span }) : "–"),
      },
      {
        title: "Waited most for",
        kind: "text",
        cell: (task) => firstHolders(task.waited_for, task.total_delay_ns, 1),
      },
    ],
    children: (task) => task.threads ?? [],
    onChoose: (task) => showTask(chosen, task),
  });
  table.setRows(tasks);
  panel.append(chosen);
  showTask(chosen, total);
}

/** @param {HTMLElement} panel */
function showPairs(panel) {
  if (panel.firstChild) return;
  const pairs = tasks.flatMap((task) => task.waited_for.map((holder) => ({ task, holder })));
  /** @typedef {(typeof pairs)[number]} Pair */
  /** @type {Table<Pair>} */
  const table = new Table(panel, {
    columns: [
      { title: "Task", kind: "text", cell: (p) => labelOf(p.task), key: (p) => labelOf(p.task) },
      figureColumn(
        "Waited",
        (pair) => pair.holder.delay_ns,
        (ns) => bar((ns ?? 0) / (total.total_delay_ns ?? 0), duration(ns)),
      ),
      figureColumn(
        "Of its delay",
        ({ task, holder }) => task.total_delay_ns && holder.delay_ns / task.total_delay_ns,
        share,
      ),
      {
        title: "Behind",
        kind: "name",
        cell: (p) => nameOf(p.holder),
        key: (p) => nameOf(p.holder),
      },
    ],
    sortedBy: 1,
  });
  table.setRows(pairs);
}

/** @param {Wait} wait */
function causeOf(wait) {
  if (wait.after_preemption) return "preempted";
  if (wait.waker_tid === null) return "woken by an interrupt";
  return `woken by ${nameOf({ comm: wait.waker_comm })}:${wait.waker_tid}`;
}

/** @param {HTMLElement} panel */
function showWaits(panel) {
  if (panel.firstChild) return;
  const chosen = element("div", { class: "chosen", hidden: true });
  /** @param {Wait} wait */
  const thread = (wait) => `${nameOf(wait)}:${wait.tid}`;
  /** @param {Wait} wait */
  const until = (wait) =>
    wait.is_open ? "the end" : (Math.floor(wait.end_ns / 1e3) / 1e6).toFixed(6);
  /** @type {Table<Wait>} */
  const table = new Table(panel, {
    columns: [
      figureColumn("Delay", (wait) => wait.delay_ns, duration),
      { title: "Thread", kind: "text", cell: thread, key: thread },
      figureColumn("CPU", (wait) => wait.cpu, count),
      { title: "Until", kind: "number", cell: until, key: (wait) => wait.end_ns },
      { title: "Cause", kind: "text", cell: causeOf, key: causeOf },
      { title: "Behind", kind: "name", cell: (w) => firstHolders(w.waited_for, w.delay_ns, 3) },
    ],
    sortedBy: 0,
    onChoose: (wait) => {
      chosen.hidden = false;
      chosen.replaceChildren(
        element("h2", {}, `Who held the CPU while ${thread(wait)} waited`),
        holderList(wait.waited_for, wait.delay_ns),
      );
    },
  });
  table.setRows(latency.worst_waits);
  panel.append(chosen, element("p", { class: "faint" }, "To list more, add --worst N."));
}

const main = startPage(
  title,
  [
    ["Threads", count(total.tids.length)],
    ["Switches", count(total.switches)],
    ["Total delay", duration(total.total_delay_ns)],
    ["p50", duration(total.p50_delay_ns)],
    ["p99", duration(total.p99_delay_ns)],
    ["Max", duration(total.max_delay_ns)],
  ],
  [
    latency.has_wakeups ? "" : "These delays are only those after preemption.",
    cpus.length ? `Only these CPUs: ${cpus.join(", ")}.` : "",
    time ? `Only these times: ${time}.` : "",
    trust,
  ].filter(Boolean),
);
if (tasks.length) {
  addTabs(main, [
    { label: "Tasks", show: showTasks },
    { label: "Who waited for whom", show: showPairs },
    { label: "Longest waits", show: showWaits },
  ]);
} else {
  main.append(element("p", {}, "No task ran or waited at these times and CPUs."));
}
