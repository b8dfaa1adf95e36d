// The rows of the timeline, and how one is drawn. A row never has more elements than it has room for.
"use strict";

/**
 * Something on a row that can be chosen.
 * @typedef {object} Stop
 * @property {number} at
 * @property {string} shape The classes of its mark, if it has one.
 * @property {boolean} notable Whether Shift and an arrow key stop at it.
 * @property {() => void} inspect
 */

/** @typedef {{at: number, to: number, text: string, tone: Tone, stop: Stop}} Span */
/** @typedef {{from: number, to: number, width: number}} View The seconds that are shown, and over how many pixels. */

/**
 * @typedef {object} Row
 * @property {string} kind
 * @property {string} name
 * @property {Lane | null} lane
 * @property {Stop[]} stops In order of time.
 * @property {Span[]} spans
 */

/**
 * @param {string} name
 * @param {Work[]} works
 * @returns {Row}
 */
function workRow(name, works) {
  const spans = works.map((work) => {
    const stop = { at: work.at, shape: "", notable: work.tone === "bad", inspect: () => inspectWork(work) };
    return { at: work.at, to: work.to, text: work.title, tone: work.tone, stop };
  });
  spans.sort((a, b) => a.at - b.at);
  return { kind: name, name: "", lane: null, stops: spans.map((span) => span.stop), spans };
}

/**
 * @param {Lane} lane
 * @returns {Row}
 */
function objectRow(lane) {
  /** @type {Row} */
  const row = { kind: lane.kind, name: lane.name, lane, stops: [], spans: [] };
  lane.versions.forEach(({ at, between, change, state }, index) => {
    const notable = change === "deleted" || state !== lane.versions[index - 1]?.state;
    const shape = change === "deleted" ? "tick deleted" : between ? "tick late" : "tick";
    const stop = { at, shape, notable, inspect: () => inspectVersion(lane, index) };
    row.stops.push(stop);
    if (!notable) return;
    const last = row.spans.at(-1);
    if (last) last.to = at;
    const [text, tone] = recording.states[state];
    if (change !== "deleted") row.spans.push({ at, to: Math.max(at, recording.until), text, tone, stop });
  });
  return row;
}

/** @returns {Row[]} */
function allRows() {
  const objects = recording.lanes.map(objectRow);
  /** @type {Row} */
  const strays = { kind: "Other Events", name: "", lane: null, stops: [], spans: [] };
  for (const event of recording.events) {
    const shape = event.warning ? "mark warning" : "mark";
    const row = event.lane === null ? strays : objects[event.lane];
    row.stops.push({ at: event.at, shape, notable: event.warning, inspect: () => inspectEvent(event) });
  }
  const rows = [workRow("Steps", recording.steps), workRow("Operations", recording.operations), ...objects, strays];
  rows.forEach((row) => row.stops.sort((a, b) => a.at - b.at));
  return rows.filter((row) => row.stops.length > 0);
}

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
    return !drawn.has(key) && drawn.add(key);
  };
  for (const { at, to, text, tone } of row.spans) {
    const isSliver = pixel(view, to) - pixel(view, at) < 3;
    if (to < view.from || at > view.to || (isSliver && !hasRoom(tone, at))) continue;
    const span = track.appendChild(placed(view, `span ${tone}`, at, to));
    span.title = text;
    if (parseFloat(span.style.width) > 24) span.append(text);
  }
  const unrecorded = { from: recording.until, to: Infinity, reason: "the evidence was collected before this" };
  for (const { from, to, reason } of row.lane ? [...row.lane.gaps, unrecorded] : []) {
    if (to > view.from && from < view.to) track.appendChild(placed(view, "unknown", from, to)).title = `Not recorded: ${reason}`;
  }
  for (const { at, shape } of row.stops) {
    if (shape && at >= view.from && at <= view.to && hasRoom(shape, at)) track.append(placed(view, shape, at));
  }
  if (recording.failedAt !== null) track.append(placed(view, "failed-at", recording.failedAt));
  return track;
}

/**
 * @param {Row} row
 * @param {View} view
 * @returns {HTMLElement}
 */
function drawRow(row, view) {
  const label = element("div", "label", element("span", "faint", row.kind), row.name);
  label.title = `${row.kind} ${row.name} ${row.lane?.place ?? ""}`.trim();
  label.style.setProperty("--depth", String(Math.min(row.lane?.depth ?? 0, 5)));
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
