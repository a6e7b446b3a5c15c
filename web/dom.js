/** @typedef {Node | string | null | undefined | false} Child */

/**
 * Makes an element. Strings become text, never markup, so names are safe whatever they hold.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) {
      made.setAttribute(name, value === true ? "" : String(value));
    }
  }
  for (const child of children) {
    if (child) made.append(child);
  }
  return made;
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {Record<string, string>} [attributes]
 */
export function button(label, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/**
 * A text box that the / key leads to.
 * @param {string} label
 * @param {(text: string) => void} search gets the text in lower case, without spaces around it
 */
export function searchBox(label, search) {
  const box = element("input", { type: "search", placeholder: `${label}  /`, "aria-label": label });
  box.addEventListener("input", () => search(box.value.trim().toLowerCase()));
  return box;
}

/**
 * Text over a bar whose length is `fraction` of the room.
 * @param {number} fraction
 * @param {string} text
 */
export function bar(fraction, text) {
  const made = element("span", { class: "bar" }, text);
  made.style.setProperty("--fill", `${100 * Math.max(0, Math.min(fraction || 0, 1))}%`);
  return made;
}

/**
 * The value of one of page.css's colours, for drawing on a canvas.
 * @param {string} name
 */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
