// The table of Events, and the logs with their search.
"use strict";

const MOST_EVENTS = 500;
const MOST_MATCHES = 1000;
const LOGS_OPEN_AT_FIRST = 3;

function listEvents() {
  const { events } = recording;
  const warnings = events.filter((event) => event.warning).slice(-MOST_EVENTS);
  const others = events.filter((event) => !event.warning);
  const shown = [...warnings, ...others.slice(Math.max(0, others.length + warnings.length - MOST_EVENTS))];
  const row = (/** @type {ClusterEvent} */ event) => {
    const reason = element("span", event.warning ? "pill bad" : "", event.reason);
    const time = element("span", "faint", event.between ? `by ${offset(event.between[1])}` : offset(event.at));
    const message = event.count > 1 ? `${event.message} (${event.count} times)` : event.message;
    return element("tr", "", ...[time, reason, event.about, message].map((cell) => element("td", "", cell)));
  };
  part("events").hidden = events.length === 0;
  part("event-rows").replaceChildren(...shown.sort((a, b) => a.at - b.at).map(row));
  part("event-tally").textContent =
    shown.length < events.length ? `${shown.length} of ${events.length}: the newest, and warnings before others` : "";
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
  const fill = () => (details.appendChild(element("pre", "", ...content())).tabIndex = 0);
  details.open = open;
  if (open) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

/** @param {string} query */
function listLogs(query) {
  const pattern = new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")})`, "i");
  let found = 0;
  const views = recording.logs.flatMap(({ title, text }, index) => {
    const lines = text.trimEnd().split("\n");
    if (!query) return [logView(title, counted(lines.length, "line"), index < LOGS_OPEN_AT_FIRST, () => [text])];
    const numbers = lines.flatMap((line, number) => (pattern.test(line) ? [number] : []));
    const marked = (/** @type {number} */ number) => {
      const pieces = lines[number].split(pattern, 200).map((piece, n) => (n % 2 ? element("mark", "", piece) : piece));
      return element("div", "", element("span", "number", String(number + 1)), ...pieces);
    };
    const note = counted(numbers.length, "line") + (numbers.length > MOST_MATCHES ? `, the last ${MOST_MATCHES} shown` : "");
    const open = found < MOST_MATCHES;
    found += numbers.length;
    return numbers.length > 0 ? [logView(title, note, open, () => numbers.slice(-MOST_MATCHES).map(marked))] : [];
  });
  part("log-list").replaceChildren(...views);
  part("log-tally").textContent = query ? `${counted(found, "line")} found` : "";
  // The end of a log is where a program says why it stopped.
  if (!query) part("log-list").querySelectorAll("pre").forEach((log) => (log.scrollTop = log.scrollHeight));
}

part("search").addEventListener("input", ({ target }) => listLogs(/** @type {HTMLInputElement} */ (target).value));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || part("logs").hidden) return;
  event.preventDefault();
  part("search").focus();
});

part("logs").hidden = recording.logs.length === 0;
listEvents();
listLogs("");
