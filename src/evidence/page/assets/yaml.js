// Values as YAML that reads back the same, also for a reader of YAML 1.1 such as Kubernetes.
"use strict";

const PLAIN_WORDS = /^[A-Za-z_/][\w./@=+,():-]*( [\w./@=+,():-]+)*$/;
const NOT_TEXT = /^(y|n|yes|no|on|off|true|false|null)$/i;
const INVISIBLE = /[\p{C}\p{Zl}\p{Zp}]/gu;

/**
 * @param {string} text
 * @returns {string}
 */
function scalar(text) {
  if (PLAIN_WORDS.test(text) && !NOT_TEXT.test(text) && !/:( |$)/.test(text)) return text;
  return JSON.stringify(text).replace(INVISIBLE, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    return code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

/**
 * Text of several lines is a block, unless a block would need further marks to keep its spaces.
 * @param {string} text
 * @returns {string[]}
 */
function textLines(text) {
  const endsWithNewline = text.endsWith("\n");
  const lines = (endsWithNewline ? text.slice(0, -1) : text).split("\n");
  const isVisible = text.replace(/[\n\t]/g, "").search(INVISIBLE) === -1;
  if (lines.length < 2 || !isVisible || /^\s/.test(text) || /\s\n?$/.test(lines.join("\n"))) return [scalar(text)];
  return [endsWithNewline ? "|" : "|-", ...lines];
}

/**
 * @param {Json | undefined} value
 * @returns {value is Json[] | {[key: string]: Json}}
 */
function hasMembers(value) {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

/**
 * @param {Json | undefined} value
 * @returns {string[]}
 */
function yamlLines(value) {
  if (typeof value === "string") return textLines(value);
  if (typeof value === "bigint") return [String(value)];
  if (!hasMembers(value)) return [JSON.stringify(value)];
  if (Array.isArray(value)) {
    return value.flatMap((item) => yamlLines(item).map((line, index) => (index === 0 ? "- " : "  ") + line));
  }
  return Object.entries(value).flatMap(([key, inner]) => {
    const lines = yamlLines(inner);
    const head = hasMembers(inner) ? "" : ` ${lines.shift()}`;
    return [`${scalar(key)}:${head}`, ...lines.map((line) => `  ${line}`)];
  });
}
