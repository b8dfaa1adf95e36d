// The table of Events and the logs, with one search over both.
"use strict";

const MOST_EVENTS = 500;
const MOST_MATCHES = 1000;
const MOST_MARKS_IN_A_LINE = 100;
const LINES_AROUND = 10;
const LOGS_OPEN_AT_FIRST = 3;

/** @type {Log[]} */
const logs = [
  ...recording.operators
    .filter(({ lines }) => lines.length > 0)
    .map(({ name, lines }) => ({ title: `Operator ${name}`, text: lines.map((line) => line.text).join("\n") })),
  ...recording.logs,
];

/**
 * The text, with its matches marked.
 * @param {string} text
 * @param {RegExp | null} pattern
 * @returns {(Node | string)[]}
 */
function marked(text, pattern) {
  if (!pattern) return [text];
  // The pattern has one group, so the matches are the pieces with odd indices.
  const pieces = text.split(pattern);
  const first = pieces.splice(0, 2 * MOST_MARKS_IN_A_LINE);
  return [...first.map((piece, index) => (index % 2 ? element("mark", "", piece) : piece)), pieces.join("")];
}

/**
 * @param {ClusterEvent} event
 * @param {RegExp | null} pattern
 * @returns {HTMLElement}
 */
function eventView(event, pattern) {
  const time = element("span", "faint", event.between ? `by ${offset(event.between[1])}` : offset(event.at));
  const reason = element("span", event.warning ? "pill bad" : "", ...marked(event.reason, pattern));
  const repeats = event.count > 1 ? ` (${event.count} times)` : "";
  const cells = [[time], [reason], marked(event.about, pattern), [...marked(event.message, pattern), repeats]];
  const row = element("tr", "", ...cells.map((cell) => element("td", "", ...cell)));
  row.title = "Show it on the timeline";
  onActivation(row, () => revealEvent(event));
  return row;
}

/**
 * @param {RegExp | null} pattern
 * @returns {number} How many match.
 */
function listEvents(pattern) {
  const events = recording.events.filter(
    ({ reason, about, message }) => !pattern || [reason, about, message].some((text) => pattern.test(text)),
  );
  const warnings = events.filter((event) => event.warning).slice(-MOST_EVENTS);
  const others = events.filter((event) => !event.warning);
  const shown = [...warnings, ...others.slice(Math.max(0, others.length + warnings.length - MOST_EVENTS))];
  shown.sort((a, b) => a.at - b.at);
  part("events").hidden = events.length === 0;
  part("event-rows").replaceChildren(...shown.map((event) => eventView(event, pattern)));
  part("event-tally").textContent =
    shown.length < events.length ? `${shown.length} of ${events.length}: the newest, and warnings before others` : "";
  return events.length;
}

/**
 * @param {string} title
 * @param {string} note
 * @param {boolean} open
 * @param {() => (Node | string)[]} content Called when it is first opened.
 * @returns {HTMLElement}
 */
function logView(title, note, open, content) {
  const details = document.createElement("details");
  details.append(element("summary", "", `${title} `, element("span", "faint", note)));
  const fill = () => {
    const text = element("pre", "", ...content());
    text.tabIndex = 0;
    details.append(text);
  };
  details.open = open;
  if (open) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

/**
 * A line that matches. A click shows the lines around it, and another hides them.
 * @param {string[]} lines
 * @param {number} index
 * @param {RegExp} pattern
 * @returns {HTMLElement}
 */
function hitView(lines, index, pattern) {
  const lineView = (/** @type {number} */ number) =>
    element("div", "", element("span", "number", String(number + 1)), ...marked(lines[number], pattern));
  const hit = lineView(index);
  const view = element("div", "hit", hit);
  hit.className = "found";
  hit.title = "Show the lines around it";
  onActivation(hit, () => {
    if (view.classList.toggle("open")) {
      for (let distance = 1; distance <= LINES_AROUND; distance++) {
        if (index - distance >= 0) view.prepend(lineView(index - distance));
        if (index + distance < lines.length) view.append(lineView(index + distance));
      }
    } else {
      [...view.children].filter((line) => line !== hit).forEach((line) => line.remove());
    }
    hit.scrollIntoView({ block: "nearest" });
  });
  return view;
}

function listWholeLogs() {
  const views = logs.map(({ title, text }, index) => {
    const length = text.trimEnd().split("\n").length;
    return logView(title, counted(length, "line"), index < LOGS_OPEN_AT_FIRST, () => [text]);
  });
  part("log-list").replaceChildren(...views);
  // The end of a log is where a program says why it stopped.
  for (const log of part("log-list").querySelectorAll("pre")) log.scrollTop = log.scrollHeight;
}

/**
 * @param {RegExp} pattern
 * @returns {number} How many lines match.
 */
function listHits(pattern) {
  let found = 0;
  const views = [];
  for (const { title, text } of logs) {
    const lines = text.trimEnd().split("\n");
    const hits = lines.flatMap((line, index) => (pattern.test(line) ? [index] : []));
    if (hits.length === 0) continue;
    const note = counted(hits.length, "line") + (hits.length > MOST_MATCHES ? `, the last ${MOST_MATCHES} shown` : "");
    const content = () => hits.slice(-MOST_MATCHES).map((index) => hitView(lines, index, pattern));
    views.push(logView(title, note, found < MOST_MATCHES, content));
    found += hits.length;
  }
  part("log-list").replaceChildren(...views);
  return found;
}

/** @param {string} query */
function search(query) {
  if (!query) {
    listWholeLogs();
    listEvents(null);
    part("log-tally").textContent = "";
    return;
  }
  const pattern = new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")})`, "i");
  const lines = listHits(pattern);
  const events = listEvents(pattern);
  part("log-tally").textContent = `${counted(lines, "line")} and ${counted(events, "Event")} found`;
}

part("search").addEventListener("input", ({ target }) => search(/** @type {HTMLInputElement} */ (target).value));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || part("logs").hidden) return;
  event.preventDefault();
  part("search").focus();
});

part("logs").hidden = logs.length === 0 && recording.events.length === 0;
search("");
