// The panel beside the timeline: what one version changed, or what an Event, an operation, a request
// or a line of a log said.
"use strict";

const MOST_EDITS = 200;
const LINES_BEFORE = 3;
const LINES_AFTER = 30;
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
 * @param {Edit} edit
 * @param {Json | undefined} before
 * @returns {HTMLElement}
 */
function editView([path, value], before) {
  const name = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
  const side = (/** @type {Tone} */ tone, /** @type {string} */ sign, /** @type {Json | undefined} */ shown) =>
    shown === undefined ? [] : [element("pre", tone, yamlLines(shown).map((line) => `${sign} ${line}`).join("\n"))];
  const old = path.reduce(field, before);
  return element("div", "edit", element("code", "", name.slice(1)), ...side("bad", "−", old), ...side("good", "+", value));
}

/**
 * Replaces what the panel shows, from its top.
 * @param {string} title
 * @param {HTMLElement[]} beside What stands beside the title.
 * @param {string} caption
 * @param {HTMLElement[]} body
 */
function inspect(title, beside, caption, body) {
  const head = element("div", "bar", element("h2", "", title), ...beside);
  part("inspector").replaceChildren(head, element("p", "faint", caption), ...body);
  part("inspector").scrollTop = 0;
}

/**
 * @param {Tone} tone
 * @param {string} text
 * @returns {HTMLElement}
 */
function pill(tone, text) {
  return element("span", `pill ${tone}`, text);
}

/**
 * @param {HTMLDetailsElement} details
 * @param {HTMLElement} text Within `details`.
 * @returns {HTMLElement}
 */
function copyButton(details, text) {
  const button = element("button", "push", "Copy YAML");
  button.id = "copy";
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from a page that is served over plain HTTP.
      details.open = true;
      getSelection()?.selectAllChildren(text);
      button.textContent = "Selected: press Ctrl-C";
    }
  });
  return button;
}

/**
 * @param {Version} version
 * @returns {string}
 */
function describeChange(version) {
  const verb = { listed: "found", added: "created", modified: "changed", deleted: "deleted" }[version.change];
  const change = `${verb} ${version.between ? "" : "at "}${when(version)}`;
  if (!version.writer) return change;
  return version.change === "listed" ? `${change}, last written by ${version.writer}` : `${change} by ${version.writer}`;
}

/**
 * @param {Lane} lane
 * @param {number} index
 */
function inspectVersion(lane, index) {
  const version = lane.versions[index];
  const [state, tone] = recording.states[version.state];
  const edits = index === 0 ? [] : version.edits.filter(([path]) => path.join(".") !== "metadata.resourceVersion");
  const body = edits.slice(0, MOST_EDITS).map((edit) => editView(edit, objectAt(lane, index - 1)));
  if (index > 0 && edits.length === 0 && version.change !== "deleted") {
    body.push(element("p", "faint", "No field changed."));
  }
  if (edits.length > MOST_EDITS) {
    body.push(element("p", "faint", `${counted(edits.length - MOST_EDITS, "more field")} changed.`));
  }

  const summary = element("summary", "faint", "Whole object");
  const yaml = element("pre", "text", `${yamlLines(objectAt(lane, index)).join("\n")}\n`);
  const whole = document.createElement("details");
  whole.append(summary, yaml);
  whole.open = wholeObjectIsOpen || index === 0;
  summary.addEventListener("click", () => {
    wholeObjectIsOpen = !whole.open;
  });

  const beside = [pill(tone, state)];
  if (version.culprit) beside.push(pill("bad", "broke the check"));
  beside.push(copyButton(whole, yaml));
  const caption = `Version ${index + 1} of ${lane.versions.length}, ${describeChange(version)}`;
  inspect(`${lane.kind} ${lane.name}`, beside, caption, [...body, whole]);
}

/** @param {ClusterEvent} event */
function inspectEvent(event) {
  const beside = [event.warning ? pill("bad", "Warning") : pill("plain", "Event")];
  if (event.culprit) beside.push(pill("bad", "broke the check"));
  const repeats = event.count > 1 ? `, seen ${event.count} times` : "";
  inspect(event.reason, beside, `${event.about}, ${when(event)}${repeats}`, [element("pre", "text", event.message)]);
}

/** @param {Work} work */
function inspectWork(work) {
  const body = [];
  if (work.failure) body.push(element("h3", "", work.failure.message));
  if (work.failure?.place) body.push(element("code", "faint", work.failure.place));
  if (work.failure?.excerpt) body.push(element("pre", "text excerpt", work.failure.excerpt));
  if (work.failure?.details) body.push(element("pre", "text", work.failure.details));
  if (work.text) body.push(element("pre", "text", work.text));
  const caption = work.to > work.at ? `From ${offset(work.at)} to ${offset(work.to)}` : `At ${offset(work.at)}`;
  inspect(work.title, [pill(work.tone, work.note)], caption, body);
  part("inspector").querySelectorAll(".excerpt").forEach(showMarks);
}

/**
 * @param {Operator} operator
 * @param {ApiRequest} request
 */
function inspectRequest(operator, request) {
  const caption = `A request of operator ${operator.name}, at ${offset(request.at)}`;
  const yaml = element("pre", "text", yamlLines(request.object).join("\n"));
  inspect(request.title, [pill(request.tone, request.answer)], caption, [yaml]);
}

/**
 * @param {Operator} operator
 * @param {number} index
 */
function inspectLogLine({ name, lines }, index) {
  const text = (/** @type {number} */ from, /** @type {number} */ to) =>
    lines.slice(Math.max(0, from), to).map((line) => line.text).join("\n");
  const line = lines[index];
  inspect(`Log of operator ${name}`, [], `Line ${index + 1} of ${lines.length}, at ${offset(line.at ?? 0)}`, [
    element("pre", "faint", text(index - LINES_BEFORE, index)),
    element("pre", line.tone, line.text),
    element("pre", "faint", text(index + 1, index + 1 + LINES_AFTER)),
  ]);
}
