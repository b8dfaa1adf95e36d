// The data that kerf puts into the page, and what every part of the page needs.
// Text reaches the document only through `element`, as text nodes.
"use strict";

/** @typedef {"plain" | "good" | "waiting" | "bad"} Tone */
/** @typedef {null | boolean | number | string | Json[] | {[key: string]: Json}} Json */
/** @typedef {(string | number)[]} Path */
/** @typedef {[Path, Json] | [Path]} Edit A field and its new value, or a field that went. */

/**
 * Times are in seconds from the start.
 * @typedef {object} Version
 * @property {number} at
 * @property {[number, number]} [between] Set if it was replayed late, so that `at` shows only its order.
 * @property {"listed" | "added" | "modified" | "deleted"} change
 * @property {number} state An index into `states`.
 * @property {string} [writer]
 * @property {Edit[]} edits From the version before it.
 */

/**
 * @typedef {object} Lane
 * @property {string} kind
 * @property {string} name
 * @property {string} place Its cluster and namespace.
 * @property {number} depth How many owners stand above it.
 * @property {boolean} blamed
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
 */

/** @typedef {{title: string, at: number, to: number, tone: Tone, note: string, text: string}} Work A step or an operation. */
/** @typedef {{title: string, text: string}} Log */

/**
 * @typedef {object} Recording
 * @property {number} duration
 * @property {number} until Nothing is known of objects after this.
 * @property {number | null} failedAt
 * @property {Work[]} steps
 * @property {Work[]} operations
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

/** @type {Recording} */
const recording = JSON.parse(part("recording").textContent ?? "");

part("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
