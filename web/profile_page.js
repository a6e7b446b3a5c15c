/** The page of `takt export --format html`. */
import { showCode } from "./code.js";
import { button, element } from "./dom.js";
import { count, duration, share } from "./format.js";
import { addTabs, readData, startPage } from "./page.js";
import { ActivityView } from "./profile_activity.js";
import { Profile } from "./profile_data.js";
import { FlameView } from "./profile_flame.js";
import { FunctionView } from "./profile_functions.js";

/** @typedef {import("./profile_data.js").ProfileData} ProfileData */

/** @param {ProfileData} data */
function listOmissions({ events, threads, functions_left_out: functions }) {
  const grouped = threads.reduce((sum, { members }) => sum + (members > 1 ? members : 0), 0);
  const merged = [
    ...events
      .filter((event) => event.merged_samples)
      .map(
        (event) =>
          `the rarest stacks of ${event.name} (${share(event.merged_samples, event.samples)} of its samples) are shortened to [rare calls]`,
      ),
    functions && `${count(functions)} rare functions are not named`,
    grouped && `${count(grouped)} quiet threads are grouped`,
  ].filter(Boolean);
  return [
    ...(merged.length
      ? [`To keep this page small, ${merged.join("; ")}. Every sample still counts.`]
      : []),
    ...(events.some((event) => event.has_stacks)
      ? []
      : ["The recording has no call chains. Record with -g to see callers."]),
  ];
}

const page =
  /** @type {{title: string, profile: ProfileData, code: import("./code.js").CodeData}} */ (
    readData()
  );
const data = page.profile;
const profile = new Profile(data);
const main = startPage(
  page.title,
  [
    ["Duration", duration(data.duration_ns)],
    ["Samples", count(data.events.reduce((sum, event) => sum + event.samples, 0))],
    ["Threads", count(data.thread_ids)],
  ],
  [data.trust, ...listOmissions(data)],
);

const events = element(
  "select",
  { "aria-label": "Event" },
  ...data.events.map(({ name }) => element("option", {}, name)),
);
const selection = element("span", { id: "selection", role: "status" });
const flag = element("span", { id: "flag", class: "code faint", title: "For takt report" });
const clear = button("Clear selection", () => {
  profile.threads.clear();
  [profile.from, profile.to] = [0, data.slices];
  refresh();
});
const activity = new ActivityView(profile, refresh);
const views = [new FlameView(profile, openCode), new FunctionView(profile, openCode)];
/** The views that show the present selection. */
const upToDate = new Set();
let shown = 0;
/** @type {import("./profile_data.js").Frame | undefined} */
let chosenFrame;
const codePanel = element("div");

/** @param {import("./profile_data.js").Frame} frame */
function openCode(frame) {
  chosenFrame = frame;
  chooseTab(views.length);
  /** @type {HTMLElement | null} */ (main.querySelector("[aria-selected=true]"))?.focus();
}

function describeSelection() {
  const { from, to, period, samples, event } = profile;
  const hasRange = to - from < data.slices;
  selection.textContent = [
    hasRange && `${duration(from * data.slice_ns)} to ${duration(to * data.slice_ns)}`,
    `${profile.amount(period)} in ${count(samples)} samples`,
    profile.isFiltered() && `${share(period, event.period)} of all`,
  ]
    .filter(Boolean)
    .join(" · ");
  flag.textContent = hasRange ? `--time ${profile.timeFlag()}` : "";
  clear.style.visibility = profile.isFiltered() ? "" : "hidden";
}

function updateView() {
  const view = views[shown];
  if (!view) {
    showCode(
      codePanel,
      page.code,
      chosenFrame?.name,
      chosenFrame?.dso,
      page.code.events[events.selectedIndex].name,
    );
  } else if (!upToDate.has(view)) {
    upToDate.add(view);
    view.update();
  } else if (view instanceof FlameView) {
    view.graph.draw();
  }
}

function refresh() {
  profile.select();
  activity.showSelection();
  describeSelection();
  upToDate.clear();
  updateView();
}

events.selectedIndex = data.first_event;
events.addEventListener("change", () => {
  profile.event = data.events[events.selectedIndex];
  activity.draw();
  refresh();
});
main.append(element("div", { class: "toolbar" }, events, selection, clear, flag), activity.element);
activity.draw();
refresh();
const chooseTab = addTabs(
  main,
  ["Flame graph", "Functions", "Code"].map((label, index) => ({
    label,
    /** @param {HTMLElement} panel */
    show(panel) {
      if (!panel.firstChild) panel.append(views[index]?.element ?? codePanel);
      shown = index;
      updateView();
    },
  })),
);
