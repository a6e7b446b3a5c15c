/** What every page has: its data, a heading with facts, a choice of theme, and tabs. */
import { button, element } from "./dom.js";

/** @returns {unknown} */
export function readData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "null");
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  document.dispatchEvent(new Event("theme"));
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  const boxes = [...document.querySelectorAll("input")];
  boxes.find((box) => box.type === "search" && box.offsetParent)?.focus();
  event.preventDefault();
}

/**
 * Draws the frame, and returns the element for the content.
 * @param {string} title
 * @param {[label: string, value: string][]} facts
 * @param {string[]} notes how far to trust the page, and what it leaves out
 */
export function startPage(title, facts, notes) {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setTheme(prefersDark.matches);
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  document.addEventListener("keydown", focusSearch);
  document.title = `${title} · takt`;

  const toggle = () => setTheme(document.documentElement.dataset.theme !== "dark");
  const main = element("main");
  document.body.append(
    element(
      "header",
      {},
      element("span", { class: "brand" }, "takt"),
      element("h1", { title }, title),
      element(
        "dl",
        {},
        ...facts.map(([label, value]) =>
          element("div", {}, element("dt", {}, label), element("dd", {}, value)),
        ),
      ),
      button("Light / dark", toggle, { id: "theme" }),
    ),
    element("div", { id: "notes" }, ...notes.map((note) => element("p", {}, note))),
    main,
  );
  return main;
}

/**
 * `show` is called with the tab's own panel each time that the tab is chosen.
 * @param {HTMLElement} parent
 * @param {{label: string, show: (panel: HTMLElement) => void}[]} tabs
 * @returns {(index: number) => void} chooses a tab
 */
export function addTabs(parent, tabs) {
  const panels = tabs.map(({ label }) =>
    element("section", { role: "tabpanel", "aria-label": label }),
  );
  const buttons = tabs.map(({ label }, index) =>
    button(label, () => choose(index), { role: "tab" }),
  );
  let chosen = 0;

  /** @param {number} index */
  function choose(index) {
    chosen = index;
    buttons.forEach((tab, at) => {
      tab.setAttribute("aria-selected", String(at === index));
      tab.tabIndex = at === index ? 0 : -1;
      panels[at].hidden = at !== index;
    });
    tabs[index].show(panels[index]);
  }

  const list = element("nav", { role: "tablist" }, ...buttons);
  list.addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    choose((chosen + (key === "ArrowLeft" ? tabs.length - 1 : 1)) % tabs.length);
    buttons[chosen].focus();
  });
  parent.append(list, ...panels);
  choose(0);
  return choose;
}
