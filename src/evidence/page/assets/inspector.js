// The panel beside the timeline: what one version changed, or what an Event or an operation said.
"use strict";

const MOST_EDITS = 200;
let wholeObjectIsOpen = false;

/**
 * @param {Json | undefined} value
 * @param {string | number} key
 * @returns {Json | undefined}
 */
function field(value, key) {
  if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
  return Array.isArray(value) ? value[Number(key)] : value[key];
}

/**
 * A copy with the edit made. What the edit does not reach is shared.
 * @param {Json | undefined} value
 * @param {Path} path
 * @param {Json | undefined} replacement
 * @returns {Json | undefined}
 */
function edited(value, path, replacement) {
  if (path.length === 0) return replacement;
  const inner = edited(field(value, path[0]), path.slice(1), replacement);
  if (Array.isArray(value)) return Object.assign([...value], { [path[0]]: inner });
  const copy = { ...Object(value), [path[0]]: inner };
  if (inner === undefined) delete copy[path[0]];
  return copy;
}

/** @type {Map<Lane, (Json | undefined)[]>} */
const rebuilt = new Map();

/**
 * @param {Lane} lane
 * @param {number} index
 * @returns {Json | undefined}
 */
function objectAt(lane, index) {
  const objects = rebuilt.get(lane) ?? [];
  rebuilt.set(lane, objects);
  for (const { edits } of lane.versions.slice(objects.length, index + 1)) {
    objects.push(edits.reduce((object, [path, value]) => edited(object, path, value), objects.at(-1)));
  }
  return objects[index];
}

/**
 * @param {string} text
 * @returns {string}
 */
function quotedIfNeeded(text) {
  if (/^[A-Za-z/[][\w./\-[\]:@= ]*[\w./\]]$/.test(text) && !/^(true|false|null)$|: /i.test(text)) return text;
  const escape = (/** @type {string} */ odd) => `\\u${odd.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escape);
}

/**
 * The lines of a value, laid out as YAML.
 * @param {Json | undefined} value
 * @returns {string[]}
 */
function outline(value) {
  if (typeof value === "string") {
    const lines = value.trimEnd().split("\n");
    const isBlock = lines.length > 1 && !/[^\P{C}\n\t]/u.test(value);
    return isBlock ? ["|", ...lines] : [quotedIfNeeded(value)];
  }
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0) return [JSON.stringify(value)];
  if (Array.isArray(value)) return value.flatMap((item) => outline(item).map((line, n) => (n ? "  " : "- ") + line));
  return Object.entries(value).flatMap(([key, inner]) => {
    const lines = outline(inner);
    const nested = typeof inner === "object" && inner !== null && Object.keys(inner).length > 0;
    const head = nested ? "" : ` ${lines.shift()}`;
    return [`${quotedIfNeeded(key)}:${head}`, ...lines.map((line) => `  ${line}`)];
  });
}

/**
 * @param {Edit} edit
 * @param {Json | undefined} before
 * @returns {HTMLElement}
 */
function editView([path, value], before) {
  const name = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
  const side = (/** @type {Tone} */ tone, /** @type {string} */ sign, /** @type {Json | undefined} */ shown) =>
    shown === undefined ? [] : [element("pre", tone, outline(shown).map((line) => `${sign} ${line}`).join("\n"))];
  const old = path.reduce(field, before);
  return element("div", "edit", element("code", "", name.slice(1)), ...side("bad", "−", old), ...side("good", "+", value));
}

/**
 * @param {Lane} lane
 * @param {number} index
 */
function inspectVersion(lane, index) {
  const version = lane.versions[index];
  const [state, tone] = recording.states[version.state];
  const verb = { listed: "found", added: "created", modified: "changed", deleted: "deleted" }[version.change];
  const by = version.writer && version.change !== "deleted" ? `, last written by ${version.writer}` : "";
  const edits = index === 0 ? [] : version.edits.filter(([path]) => path.join(".") !== "metadata.resourceVersion");
  const notes = [];
  if (index > 0 && edits.length === 0 && version.change !== "deleted") notes.push("No field changed.");
  if (edits.length > MOST_EDITS) notes.push(`${counted(edits.length - MOST_EDITS, "more field")} changed.`);

  const whole = document.createElement("details");
  whole.append(element("summary", "faint", "Whole object"), element("pre", "text", outline(objectAt(lane, index)).join("\n")));
  whole.open = wholeObjectIsOpen || index === 0;
  whole.firstChild?.addEventListener("click", () => (wholeObjectIsOpen = !whole.open));
  part("inspector").replaceChildren(
    element("div", "bar", element("h2", "", `${lane.kind} ${lane.name}`), element("span", `pill ${tone}`, state)),
    element("p", "faint", `Version ${index + 1} of ${lane.versions.length}, ${verb} ${when(version)}${by}`),
    ...edits.slice(0, MOST_EDITS).map((edit) => editView(edit, objectAt(lane, index - 1))),
    ...notes.map((note) => element("p", "faint", note)),
    whole,
  );
}

/** @param {ClusterEvent} event */
function inspectEvent(event) {
  const pill = element("span", `pill ${event.warning ? "bad" : "plain"}`, event.warning ? "Warning" : "Event");
  part("inspector").replaceChildren(
    element("div", "bar", element("h2", "", event.reason), pill),
    element("p", "faint", `${event.about}, ${when(event)}${event.count > 1 ? `, seen ${event.count} times` : ""}`),
    element("pre", "text", event.message),
  );
}

/** @param {Work} work */
function inspectWork(work) {
  part("inspector").replaceChildren(
    element("div", "bar", element("h2", "", work.title), element("span", `pill ${work.tone}`, work.note)),
    element("p", "faint", `From ${offset(work.at)} to ${offset(work.to)}`),
    ...(work.text ? [element("pre", "text", work.text)] : []),
  );
}
