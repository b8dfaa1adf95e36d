// The rows of the timeline: steps, operations, operators, objects, and the Events that have no object.
"use strict";

/**
 * Something on a row that can be chosen.
 * @typedef {object} Stop
 * @property {number} at
 * @property {string} shape The classes of its mark, if it has one.
 * @property {boolean} notable Whether Shift and an arrow key stop at it.
 * @property {() => void} inspect
 * @property {Version | ClusterEvent} [source]
 */

/**
 * A stretch in one state. Until `sureFrom`, it is a guess that the state had begun.
 * @typedef {{at: number, to: number, sureFrom: number, text: string, tone: Tone, stop: Stop}} Span
 */

/**
 * @typedef {object} Row
 * @property {string} kind
 * @property {string} name
 * @property {number} depth
 * @property {Lane | null} lane
 * @property {Stop[]} stops In order of time.
 * @property {Span[]} spans
 */

/**
 * @param {string} kind
 * @param {string} [name]
 * @param {number} [depth]
 * @returns {Row}
 */
function emptyRow(kind, name = "", depth = 0) {
  return { kind, name, depth, lane: null, stops: [], spans: [] };
}

/**
 * @param {Row} row
 * @param {Work[]} works
 * @returns {Row}
 */
function withWorks(row, works) {
  for (const work of works) {
    const stop = { at: work.at, shape: "", notable: work.tone === "bad", inspect: () => inspectWork(work) };
    row.stops.push(stop);
    row.spans.push({ at: work.at, to: work.to, sureFrom: work.at, text: work.title, tone: work.tone, stop });
  }
  row.spans.sort((a, b) => a.at - b.at);
  return row;
}

/**
 * @param {Operator} operator
 * @returns {Row[]}
 */
function operatorRows(operator) {
  const faults = withWorks(emptyRow("faults", operator.name, 1), operator.faults);
  for (const stop of faults.stops) stop.shape = "pin fault";

  const requests = emptyRow("requests", operator.name, 1);
  for (const request of operator.requests) {
    const { at, tone, write } = request;
    const shape = `pin ${tone} ${write || tone === "bad" ? "tall" : ""}`;
    requests.stops.push({ at, shape, notable: write || tone === "bad", inspect: () => inspectRequest(operator, request) });
  }

  const log = emptyRow("log", operator.name, 1);
  operator.lines.forEach(({ at, tone }, index) => {
    if (at === null) return;
    const notable = tone !== "plain";
    log.stops.push({ at, shape: `pin ${tone} ${notable ? "tall" : ""}`, notable, inspect: () => inspectLogLine(operator, index) });
  });
  return [withWorks(emptyRow("Operator", operator.name), operator.states), faults, requests, log];
}

/**
 * @param {Lane} lane
 * @returns {Row}
 */
function objectRow(lane) {
  /** @type {Row} */
  const row = { ...emptyRow(lane.kind, lane.name, lane.depth), lane };
  lane.versions.forEach((version, index) => {
    const { at, between, change, state } = version;
    const isDeletion = change === "deleted";
    const notable = isDeletion || state !== lane.versions[index - 1]?.state;
    const shape = `tick ${isDeletion ? "deleted" : ""} ${between ? "late" : ""}`;
    const stop = { at, shape, notable, inspect: () => inspectVersion(lane, index), source: version };
    row.stops.push(stop);
    if (!notable) return;
    const last = row.spans.at(-1);
    if (last) last.to = at;
    if (isDeletion) return;
    const [text, tone] = recording.states[state];
    row.spans.push({ at, to: Math.max(at, recording.until), sureFrom: between?.[1] ?? at, text, tone, stop });
  });
  return row;
}

/** @returns {Row[]} */
function allRows() {
  const objects = recording.lanes.map(objectRow);
  const strays = emptyRow("Other Events");
  for (const event of recording.events) {
    const shape = event.warning ? "mark warning" : "mark";
    const row = event.lane === null ? strays : objects[event.lane];
    row.stops.push({ at: event.at, shape, notable: event.warning, inspect: () => inspectEvent(event), source: event });
  }
  const rows = [
    withWorks(emptyRow("Steps"), recording.steps),
    withWorks(emptyRow("Operations"), recording.operations),
    ...recording.operators.flatMap(operatorRows),
    ...objects,
    strays,
  ];
  for (const row of rows) row.stops.sort((a, b) => a.at - b.at);
  return rows.filter((row) => row.stops.length > 0);
}

/**
 * Whether an object's row fits one word of the filter: a part of its kind or name, or `KIND/NAME` as kubectl takes it.
 * @param {Row} row
 * @param {string} word In lower case.
 * @returns {boolean}
 */
function fitsWord(row, word) {
  const kind = row.kind.toLowerCase();
  const name = row.name.toLowerCase();
  const slash = word.indexOf("/");
  if (slash === -1) return kind.includes(word) || name.includes(word);
  const [wantedKind] = word.slice(0, slash).split(".");
  const spellings = [`${kind}s`, `${kind}es`, kind.replace(/y$/, "ies"), SHORT_NAMES.get(kind) ?? kind];
  return spellings.some((spelling) => spelling.startsWith(wantedKind)) && name.includes(word.slice(slash + 1));
}

/** Those of kubectl's short names that are not the start of the kind's own. */
const SHORT_NAMES = new Map([
  ["configmap", "cm"],
  ["cronjob", "cj"],
  ["daemonset", "ds"],
  ["namespace", "ns"],
  ["persistentvolumeclaim", "pvc"],
  ["replicaset", "rs"],
  ["service", "svc"],
  ["serviceaccount", "sa"],
  ["statefulset", "sts"],
]);
