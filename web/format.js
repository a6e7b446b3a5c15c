/** Numbers as the text reports show them. What is not known is a dash, never 0. */

/** @typedef {number | null | undefined} Figure */

const UNKNOWN = "–";
const COUNTS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {Figure} ns */
export function duration(ns) {
  if (ns === null || ns === undefined) return UNKNOWN;
  let value = Math.abs(ns);
  let unit = 0;
  for (; value >= 999.5 && unit < 3; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${ns < 0 ? "−" : ""}${value.toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {Figure} value */
export function count(value) {
  return value === null || value === undefined ? UNKNOWN : COUNTS.format(value);
}

/**
 * @param {Figure} part
 * @param {Figure} [whole]
 */
export function share(part, whole = 1) {
  return part === null || part === undefined || !whole
    ? UNKNOWN
    : `${(Math.round((10000 * part) / whole) / 100).toFixed(2)}%`;
}
