// What the mouse and the keyboard do to the timeline: choosing, zooming and filtering.
"use strict";

const ROWS_AT_A_TIME = 100;
const SHORTEST_VIEW = 0.005;
const MARGIN = 1.03;

const WHOLE_TIME = Math.max(recording.duration, recording.until, ...recording.failures, SHORTEST_VIEW) * MARGIN;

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
  const shown = Math.min(Math.max(length, SHORTEST_VIEW), WHOLE_TIME);
  view.from = Math.min(Math.max(from, 0), WHOLE_TIME - shown);
  view.to = view.from + shown;
  draw();
}

/** @returns {number} The chosen moment if it is in view, and otherwise the middle of the view. */
function focalMoment() {
  const at = chosen?.stop.at;
  return at !== undefined && at >= view.from && at <= view.to ? at : (view.from + view.to) / 2;
}

/**
 * @param {number} factor
 * @param {number} [around] The moment that stays where it is.
 */
function zoom(factor, around = focalMoment()) {
  look(around - (around - view.from) * factor, (view.to - view.from) * factor);
}

function fit() {
  look(0, WHOLE_TIME);
}

/**
 * Shows a stop in the inspector, and brings its time into view.
 * @param {Row} row
 * @param {Stop} stop
 */
function show(row, stop) {
  chosen = { row, stop };
  stop.inspect();
  const index = matching.indexOf(row);
  const isBelow = index >= rowLimit;
  if (isBelow) rowLimit = index + ROWS_AT_A_TIME;
  const length = view.to - view.from;
  if (stop.at < view.from || stop.at > view.to) look(stop.at - length / 2, length);
  else if (isBelow) draw();
  else drawCursor();
}

/**
 * Shows what the reader chose, and puts it into the address, which can then be sent or reloaded.
 * @param {Row} row
 * @param {Stop | undefined} stop
 */
function choose(row, stop) {
  if (!stop) return;
  show(row, stop);
  location.replace(`#row=${rows.indexOf(row)}&stop=${row.stops.indexOf(stop)}`);
}

/** Scrolls the chosen row into view within the chart, and leaves the page where it is. */
function scrollChartToChoice() {
  const row = drawCursor()?.getBoundingClientRect();
  const chart = part("chart").getBoundingClientRect();
  if (row && (row.top < chart.top + part("axis").offsetHeight || row.bottom > chart.bottom)) {
    part("chart").scrollTop += row.top - chart.top - chart.height / 2;
  }
}

/** @returns {boolean} Whether the address names a stop. */
function showAddressed() {
  const [, rowIndex, stopIndex] = /^#row=(\d+)&stop=(\d+)$/.exec(location.hash) ?? [];
  const row = rows[Number(rowIndex)];
  const stop = row?.stops[Number(stopIndex)];
  if (!stop) return false;
  if (stop !== chosen?.stop) {
    unhide(row);
    show(row, stop);
    scrollChartToChoice();
  }
  return true;
}

/**
 * @param {(source: Version | ClusterEvent) => boolean | undefined} isWanted
 * @returns {{row: Row, stop: Stop} | undefined}
 */
function findStop(isWanted) {
  for (const row of rows) {
    const stop = row.stops.find(({ source }) => source && isWanted(source));
    if (stop) return { row, stop };
  }
  return undefined;
}

/** @param {ClusterEvent} event */
function revealEvent(event) {
  const found = findStop((source) => source === event);
  if (!found) return;
  unhide(found.row);
  choose(found.row, found.stop);
  part("workbench").scrollIntoView({ block: "start" });
  scrollChartToChoice();
  part("rows").focus({ preventScroll: true });
}

/**
 * Clears the filter if it hides this row.
 * @param {Row} row
 */
function unhide(row) {
  if (matching.includes(row)) return;
  /** @type {HTMLInputElement} */ (part("filter")).value = "";
  filter("");
}

/** @param {string} text */
function filter(text) {
  const words = text.toLowerCase().split(/\s+/);
  const objects = rows.filter((row) => row.lane && words.every((word) => fitsWord(row, word)));
  const fitting = new Set(objects);
  matching = rows.filter((row) => !row.lane || fitting.has(row));
  rowLimit = ROWS_AT_A_TIME;
  draw();

  const total = counted(recording.lanes.length, "object");
  const versions = objects.reduce((sum, row) => sum + (row.lane?.versions.length ?? 0), 0);
  const isFiltered = objects.length < recording.lanes.length;
  part("tally").textContent = `${isFiltered ? `${objects.length} of ${total}` : total}, ${counted(versions, "version")}`;
  part("no-match").hidden = !isFiltered || objects.length > 0;
  part("no-match").textContent = `No object's kind or name matches “${text}”.`;

  // The keys move from the chosen row, so it must be one that is shown.
  const replacement = objects[0] ?? matching[0];
  if (chosen && replacement && !matching.includes(chosen.row)) {
    choose(replacement, nearest(replacement.stops, chosen.stop.at));
  }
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
  const isOnLabel = at < view.from;
  if (isOnLabel) {
    choose(row, row.stops.findLast((stop) => !stop.shape.startsWith("mark")) ?? row.stops.at(-1));
    return;
  }
  const isClose = (/** @type {Stop} */ stop) => stop.shape && Math.abs(pixel(view, stop.at) - pixel(view, at)) < 6;
  const close = (stops.length > 0 ? stops : row.stops).filter(isClose);
  // A tall pin is drawn over the short ones around it, so it is the one that was meant.
  const tall = close.filter((stop) => stop.shape.includes("tall"));
  const span = row.spans.findLast((span) => span.at <= at && at <= span.to);
  choose(row, nearest(tall, at) ?? nearest(close, at) ?? span?.stop ?? nearest(row.stops, at));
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

/** Starts at the version that broke a check, or else at the last thing that went wrong before the failure. */
function showTheFailure() {
  const culprit = findStop((source) => source.culprit);
  if (culprit) {
    show(culprit.row, culprit.stop);
    return;
  }
  const failedAt = recording.failures[0] ?? Infinity;
  const earliest = (/** @type {Stop} */ stop) => stop.source?.between?.[0] ?? stop.at;
  const lastTrouble = (/** @type {Row} */ row) =>
    row.spans.findLast(({ tone, stop }) => tone === "bad" && earliest(stop) <= failedAt)?.stop;
  const objects = rows.filter((row) => row.lane);
  const troubled = objects.filter(lastTrouble);
  const row = troubled.find((row) => row.lane?.blamed) ?? troubled[0] ?? objects[0] ?? rows.at(-1);
  if (!row) return;
  const lastState = row.spans.findLast(({ stop }) => earliest(stop) <= failedAt)?.stop;
  show(row, lastTrouble(row) ?? lastState ?? row.stops[0]);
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
part("filter").addEventListener("input", ({ target }) => filter(/** @type {HTMLInputElement} */ (target).value));
addEventListener("hashchange", showAddressed);
new ResizeObserver(() => {
  if (part("times").clientWidth !== view.width) draw();
}).observe(part("times"));

part("fault-key").hidden = faultTimes.length === 0;
filter("");
// Cleanup can take far longer than the test, so the first view leaves it out unless it failed.
look(0, Math.max(recording.until, ...recording.failures) * MARGIN);
if (!showAddressed()) showTheFailure();
scrollChartToChoice();
