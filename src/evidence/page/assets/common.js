// The data that kerf puts into the page, and what every part of the page needs.
// Text reaches the document only through `element`, as text nodes.
"use strict";

/** @typedef {"plain" | "good" | "waiting" | "bad"} Tone */
/** @typedef {null | boolean | number | bigint | string | Json[] | {[key: string]: Json}} Json */
/** @typedef {(string | number)[]} Path */
/** @typedef {[Path, Json] | [Path]} Edit A field and its new value, or a field that went. */

/**
 * Times are in seconds from the start.
 * @typedef {object} Version
 * @property {number} at
 * @property {[number, number]} [between] Set if it was replayed late, so that `at` is a guess within this range.
 * @property {"listed" | "added" | "modified" | "deleted"} change
 * @property {number} state An index into `states`.
 * @property {string} [writer]
 * @property {boolean} [culprit] It broke the check that failed.
 * @property {Edit[]} edits From the version before it.
 */

/**
 * @typedef {object} Lane
 * @property {string} kind
 * @property {string} name
 * @property {string} place Its cluster and namespace.
 * @property {number} depth How many owners stand above it.
 * @property {boolean} blamed
 * @property {boolean} differs From the undisturbed run.
 * @property {Version[]} versions
 * @property {{from: number, to: number, reason: string}[]} gaps
 */

/**
 * @typedef {object} ClusterEvent
 * @property {number} at
 * @property {[number, number]} [between]
 * @property {number | null} lane
 * @property {string} about
 * @property {boolean} warning
 * @property {string} reason
 * @property {string} message
 * @property {number} count
 * @property {boolean} culprit
 */

/**
 * Something that lasted: a step, an operation, an operator's state or a fault.
 * @typedef {object} Work
 * @property {string} title
 * @property {number} at
 * @property {number} to
 * @property {Tone} tone
 * @property {string} note
 * @property {{message: string, place: string, excerpt: string, details: string} | null} failure
 * @property {string} text
 */

/** @typedef {{at: number, title: string, answer: string, tone: Tone, write: boolean, object: Json}} ApiRequest */
/** @typedef {{at: number | null, tone: Tone, text: string}} LogLine One from before the start has no time. */
/** @typedef {{name: string, states: Work[], faults: Work[], requests: ApiRequest[], lines: LogLine[]}} Operator */
/** @typedef {{title: string, text: string}} Log */

/**
 * @typedef {object} Recording
 * @property {number} duration
 * @property {number} until Nothing is known of objects after this.
 * @property {number[]} failures
 * @property {Work[]} steps
 * @property {Work[]} operations
 * @property {Operator[]} operators
 * @property {[string, Tone][]} states
 * @property {Lane[]} lanes
 * @property {ClusterEvent[]} events
 * @property {Log[]} logs
 */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function part(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {number} seconds
 * @param {number} [digits]
 * @returns {string}
 */
function offset(seconds, digits = 2) {
  const rounded = Number(seconds.toFixed(digits));
  if (rounded < 60) return `+${rounded.toFixed(digits)}s`;
  return `+${Math.floor(rounded / 60)}m${(rounded % 60).toFixed(digits)}s`;
}

/**
 * @param {{at: number, between?: [number, number]}} thing
 * @returns {string}
 */
function when({ at, between }) {
  return between ? `between ${offset(between[0])} and ${offset(between[1])}` : offset(at);
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Has a click or Enter on an element call `action`, as on a button.
 * @param {HTMLElement} target
 * @param {() => void} action
 */
function onActivation(target, action) {
  target.tabIndex = 0;
  // A drag that selects text ends with a click too.
  target.addEventListener("click", () => getSelection()?.isCollapsed !== false && action());
  target.addEventListener("keydown", (event) => event.key === "Enter" && action());
}

/**
 * Scrolls an excerpt of a test sideways to the marks under its line.
 * @param {Element} excerpt
 */
function showMarks(excerpt) {
  const lines = (excerpt.textContent ?? "").split("\n");
  const marks = lines.at(-1) ?? "";
  const columnWidth = excerpt.scrollWidth / Math.max(...lines.map((line) => line.length));
  const overflow = (marks.length + 1) * columnWidth - excerpt.clientWidth;
  excerpt.scrollLeft = Math.min(overflow, marks.indexOf("^") * columnWidth);
}

/**
 * Keeps whole numbers exact that are too large for a `number`.
 * @param {string} text
 */
function parseExactly(text) {
  // A reviver slows the parser several times over, and few pages need it.
  if (!/[:,[]-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, /** @type {{source?: string} | undefined} */ context = undefined) => {
    const source = context?.source ?? "";
    return /^-?\d{16,}$/.test(source) ? BigInt(source) : value;
  });
}

/** @type {Recording} */
const recording = parseExactly(part("recording").textContent ?? "");

const THEME_KEY = "kerf-theme";
const root = document.documentElement;

part("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  try {
    localStorage.setItem(THEME_KEY, root.dataset.theme);
  } catch {
    // A viewer of CI artifacts may forbid storage. The choice then lasts until the page is left.
  }
});

try {
  root.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
} catch {
  // With no storage, the system's colours apply.
}

for (const excerpt of document.querySelectorAll("#verdict .excerpt")) {
  new ResizeObserver(() => showMarks(excerpt)).observe(excerpt);
}
