// What the mouse and the keyboard do to the timeline: choosing, zooming and filtering.
"use strict";

const ROWS_AT_A_TIME = 100;
const SHORTEST_VIEW = 0.005;
const MARGIN = 1.03;

const rows = allRows();
const cursor = element("div", "cursor");
/** @type {View} */
const view = { from: 0, to: 1, width: 0 };
/** @type {{row: Row, stop: Stop} | null} */
let chosen = null;
let matching = rows;
let rowLimit = ROWS_AT_A_TIME;

function draw() {
  view.width = part("times").clientWidth;
  part("times").replaceChildren(...drawTimes(view));
  part("rows").replaceChildren(...matching.slice(0, rowLimit).map((row) => drawRow(row, view)));
  part("more").hidden = matching.length <= rowLimit;
  part("more").textContent = `Show more of ${counted(matching.length - rowLimit, "other object")}`;
  drawCursor();
}

/** @returns {Element | undefined} The chosen row, if it is shown. */
function drawCursor() {
  const index = chosen ? matching.indexOf(chosen.row) : -1;
  const drawn = [...part("rows").children];
  drawn.forEach((row, n) => {
    row.id = n === index ? "chosen" : "";
    row.setAttribute("aria-selected", String(n === index));
  });
  // Assistive technology notices a new active row only if the attribute is set anew.
  part("rows").removeAttribute("aria-activedescendant");
  if (!chosen || !drawn[index]) return undefined;
  part("rows").setAttribute("aria-activedescendant", "chosen");
  cursor.style.left = `${pixel(view, chosen.stop.at)}px`;
  drawn[index].lastElementChild?.append(cursor);
  return drawn[index];
}

/**
 * @param {number} from
 * @param {number} length
 */
function look(from, length) {
  const whole = Math.max(recording.duration, recording.until, SHORTEST_VIEW) * MARGIN;
  const shown = Math.min(Math.max(length, SHORTEST_VIEW), whole);
  view.from = Math.min(Math.max(from, 0), whole - shown);
  view.to = view.from + shown;
  draw();
}

/**
 * @param {number} factor
 * @param {number} [around] The moment that stays where it is.
 */
function zoom(factor, around = chosen?.stop.at ?? view.from) {
  look(around - (around - view.from) * factor, (view.to - view.from) * factor);
}

function fit() {
  look(0, recording.until * MARGIN);
}

/**
 * @param {Row} row
 * @param {Stop | undefined} stop
 */
function choose(row, stop) {
  if (!stop) return;
  chosen = { row, stop };
  stop.inspect();
  const isBelow = matching.indexOf(row) >= rowLimit;
  if (isBelow) rowLimit += ROWS_AT_A_TIME;
  const length = view.to - view.from;
  if (stop.at < view.from || stop.at > view.to) look(stop.at - length / 2, length);
  else if (isBelow) draw();
  else drawCursor();
}

/**
 * @param {Stop[]} stops
 * @param {number} at
 * @returns {Stop | undefined}
 */
function nearest(stops, at) {
  if (stops.length === 0) return undefined;
  return stops.reduce((best, stop) => (Math.abs(stop.at - at) <= Math.abs(best.at - at) ? stop : best));
}

/**
 * @param {MouseEvent} event
 * @returns {number}
 */
function timeUnder(event) {
  return view.from + ((event.clientX - part("times").getBoundingClientRect().left) / view.width) * (view.to - view.from);
}

/** @param {MouseEvent} event */
function click(event) {
  const drawn = event.target instanceof Element ? event.target.closest(".row") : null;
  if (!drawn) return;
  const row = matching[[...part("rows").children].indexOf(drawn)];
  const at = timeUnder(event);
  const isHigh = event.clientY - drawn.getBoundingClientRect().top < 10;
  const stops = row.stops.filter((stop) => stop.shape.startsWith("mark") === isHigh);
  if (at < view.from) return choose(row, row.stops.findLast((stop) => !stop.shape.startsWith("mark")) ?? row.stops.at(-1));
  const near = nearest(stops.length > 0 ? stops : row.stops, at);
  const isClose = near?.shape && Math.abs(pixel(view, near.at) - pixel(view, at)) < 6;
  choose(row, isClose ? near : (row.spans.findLast((span) => span.at <= at && at <= span.to)?.stop ?? near));
}

/** @param {MouseEvent} press */
function drag(press) {
  if (press.button !== 0) return;
  const start = timeUnder(press);
  const range = element("div", "range");
  const listening = new AbortController();
  const ends = (/** @type {MouseEvent} */ event) => [start, timeUnder(event)].sort((a, b) => a - b);
  const move = (/** @type {MouseEvent} */ event) => {
    const [from, to] = ends(event);
    range.style.cssText = placed(view, "", from, to).style.cssText;
    part("times").append(range);
  };
  const release = (/** @type {MouseEvent} */ event) => {
    listening.abort();
    range.remove();
    const [from, to] = ends(event);
    if (Math.abs(event.clientX - press.clientX) < 8) click(press);
    else look(from, to - from);
  };
  addEventListener("mousemove", move, { signal: listening.signal });
  addEventListener("mouseup", release, { signal: listening.signal });
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (!chosen || event.ctrlKey || event.metaKey || event.altKey) return;
  const { row, stop } = chosen;
  const index = row.stops.indexOf(stop);
  const wanted = (/** @type {Stop} */ other) => other.notable || !event.shiftKey;
  const across = (/** @type {number} */ distance) => {
    const next = matching[Math.min(Math.max(matching.indexOf(row) + distance, 0), matching.length - 1)];
    if (next && next !== row) choose(next, nearest(next.stops, stop.at));
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => choose(row, row.stops.slice(0, index).findLast(wanted)),
    ArrowRight: () => choose(row, row.stops.slice(index + 1).find(wanted)),
    Home: () => choose(row, row.stops[0]),
    End: () => choose(row, row.stops.at(-1)),
    ArrowUp: () => across(-1),
    ArrowDown: () => across(1),
    PageUp: () => across(-10),
    PageDown: () => across(10),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: fit,
  };
  if (!actions[event.key]) return;
  event.preventDefault();
  actions[event.key]?.();
  drawCursor()?.scrollIntoView({ block: "nearest" });
}

/** Starts at the last thing that went wrong with an object that the failure is about. */
function chooseTheFailure() {
  const objects = rows.filter((row) => row.lane);
  const troubled = objects.filter((row) => row.spans.some((span) => span.tone === "bad"));
  const row = troubled.find((row) => row.lane?.blamed) ?? troubled[0] ?? objects[0] ?? rows.at(-1);
  if (row) choose(row, (row.spans.findLast((span) => span.tone === "bad") ?? row.spans.at(-1))?.stop ?? row.stops[0]);
}

part("chart").addEventListener("mousedown", drag);
part("rows").addEventListener("keydown", press);
part("chart").addEventListener("wheel", (event) => {
  const length = view.to - view.from;
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY / 200), timeUnder(event));
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) look(view.from + (event.deltaX / view.width) * length, length);
  else return;
  event.preventDefault();
}, { passive: false });
part("zoom-in").addEventListener("click", () => zoom(0.5));
part("zoom-out").addEventListener("click", () => zoom(2));
part("zoom-fit").addEventListener("click", fit);
part("more").addEventListener("click", () => {
  rowLimit += 5 * ROWS_AT_A_TIME;
  draw();
});
part("filter").addEventListener("input", ({ target }) => {
  const words = /** @type {HTMLInputElement} */ (target).value.toLowerCase().split(/\s+/);
  const fits = (/** @type {Row} */ row) => words.every((word) => `${row.kind} ${row.name}`.toLowerCase().includes(word));
  matching = rows.filter((row) => !row.lane || fits(row));
  rowLimit = ROWS_AT_A_TIME;
  draw();
});
new ResizeObserver(() => part("times").clientWidth !== view.width && draw()).observe(part("times"));

const versionCount = recording.lanes.reduce((sum, lane) => sum + lane.versions.length, 0);
part("tally").textContent = `${counted(recording.lanes.length, "object")}, ${counted(versionCount, "version")}`;
fit();
chooseTheFailure();
