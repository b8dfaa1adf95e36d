// How a row of the timeline is drawn. A row never has more elements than it has room for.
"use strict";

/** @typedef {{from: number, to: number, width: number}} View The seconds that are shown, and over how many pixels. */

/** Generated names differ at their ends, so a name that is too long loses its middle. */
const KEPT_END_OF_A_NAME = 7;

const faultTimes = recording.operators.flatMap(({ faults }) => faults.map((fault) => fault.at));

/**
 * @param {View} view
 * @param {number} seconds
 * @returns {number}
 */
function pixel({ from, to, width }, seconds) {
  return ((seconds - from) / (to - from)) * width;
}

/**
 * @param {View} view
 * @param {string} className
 * @param {number} from
 * @param {number} [to]
 * @returns {HTMLElement}
 */
function placed(view, className, from, to) {
  const made = element("div", className);
  if (to === undefined) {
    made.style.left = `${pixel(view, from)}px`;
  } else {
    const left = Math.max(0, pixel(view, from));
    made.style.left = `${left}px`;
    made.style.width = `${Math.max(0, Math.min(view.width, pixel(view, to)) - left)}px`;
  }
  return made;
}

/**
 * @param {Row} row
 * @param {View} view
 * @returns {HTMLElement}
 */
function drawTrack(row, view) {
  const track = element("div", "track");
  const drawn = new Set();
  const hasRoom = (/** @type {string} */ look, /** @type {number} */ at) => {
    const key = `${look} ${Math.floor(pixel(view, at) / 3)}`;
    const isFree = !drawn.has(key);
    drawn.add(key);
    return isFree;
  };
  for (const { at, to, sureFrom, text, tone } of row.spans) {
    const isSliver = pixel(view, to) - pixel(view, at) < 3;
    if (to < view.from || at > view.to || (isSliver && !hasRoom(tone, at))) continue;
    const span = track.appendChild(placed(view, `span ${tone}`, at, to));
    span.title = text;
    const guessed = pixel(view, sureFrom) - Math.max(0, pixel(view, at));
    if (guessed >= 1) {
      span.classList.add("guess");
      span.style.backgroundSize = `${Math.min(guessed, view.width)}px 100%`;
      span.title = `${text}, from some time before ${offset(sureFrom)}`;
    }
    if (parseFloat(span.style.width) > 24) span.append(text);
  }
  const unrecorded = { from: recording.until, to: Infinity, reason: "the evidence was collected before this" };
  for (const { from, to, reason } of row.lane ? [...row.lane.gaps, unrecorded] : []) {
    if (to > view.from && from < view.to) track.appendChild(placed(view, "unknown", from, to)).title = `Not recorded: ${reason}`;
  }
  for (const { at, shape } of row.stops) {
    if (shape && at >= view.from && at <= view.to && hasRoom(shape, at)) track.append(placed(view, shape, at));
  }
  for (const at of recording.failures) if (hasRoom("failure", at)) track.append(placed(view, "failed-at", at));
  for (const at of faultTimes) if (hasRoom("fault", at)) track.append(placed(view, "fault-at", at));
  return track;
}

/**
 * @param {Row} row
 * @param {View} view
 * @returns {HTMLElement}
 */
function drawRow(row, view) {
  const start = element("span", "start", row.name.slice(0, -KEPT_END_OF_A_NAME));
  const name = element("span", "name", start, element("span", "", row.name.slice(-KEPT_END_OF_A_NAME)));
  const kind = element("span", "kind faint", row.kind);
  if (row.lane?.differs) kind.append(element("span", "differs", " differs"));
  const label = element("div", "label", kind, name);
  label.title = `${row.kind} ${row.name} ${row.lane?.place ?? ""}`.trim();
  label.style.setProperty("--depth", String(Math.min(row.depth, 5)));
  const drawn = element("div", "row", label, drawTrack(row, view));
  drawn.classList.toggle("blamed", row.lane?.blamed ?? false);
  drawn.classList.toggle("divider", !row.lane && row.kind === "Operations");
  drawn.setAttribute("role", "option");
  drawn.setAttribute("aria-label", `${label.title}: ${row.spans.at(-1)?.text ?? ""}`);
  return drawn;
}

/**
 * @param {View} view
 * @returns {HTMLElement[]}
 */
function drawTimes(view) {
  const least = ((view.to - view.from) * 80) / Math.max(view.width, 80);
  const power = 10 ** Math.floor(Math.log10(least));
  const steps = least > 10 ? [15, 30, 60, 120, 300, 600, 1800, 3600] : [power, 2 * power, 5 * power, 10 * power];
  const step = steps.find((size) => size >= least) ?? Math.ceil(least / 3600) * 3600;
  const times = [];
  for (let count = Math.ceil(view.from / step); count * step < view.to; count++) {
    const time = placed(view, "time", count * step);
    time.append(offset(count * step, Math.max(0, -Math.floor(Math.log10(step)))));
    times.push(time);
  }
  return times;
}
