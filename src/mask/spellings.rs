//! The ways in which one secret value may be spelt in a log, a script's output or an error.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::value::Value;

const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
/// A shorter line of a file is more likely its syntax than its secret.
const SHORTEST_LINE: usize = 6;
/// A longer value is a file, which nobody puts in a URL.
const LONGEST_IN_URLS: usize = 256;

/// For a value of a Secret's `data`.
pub fn of_encoded(encoded: &str) -> Vec<String> {
    let decoded = STANDARD
        .decode(encoded.replace(['\r', '\n'], ""))
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let mut spellings = decoded.as_deref().map(of_plain).unwrap_or_default();
    spellings.push(encoded.trim().to_owned());
    spellings
}

pub fn of_plain(value: &str) -> Vec<String> {
    let mut parts = vec![value.trim().to_owned()];
    if value.trim().contains('\n') {
        parts.extend(
            value
                .lines()
                .map(str::trim)
                .filter(|line| holds_a_value(line))
                .map(str::to_owned),
        );
    }
    match serde_json::from_str(value) {
        Ok(json) => credentials_in_json(&json, &mut parts),
        Err(_) => parts.extend(value.lines().filter_map(credential_in_line)),
    }
    let mut spellings = vec![STANDARD.encode(value), STANDARD.encode(value.trim())];
    for part in parts {
        let quoted = Value::from(part.as_str()).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        // Go's JSON encoder, and so kubectl's, also escapes these.
        spellings.push(
            escaped
                .replace('<', "\\u003c")
                .replace('>', "\\u003e")
                .replace('&', "\\u0026"),
        );
        spellings.push(escaped.to_owned());
        if part.len() <= LONGEST_IN_URLS {
            spellings.push(utf8_percent_encode(&part, ESCAPED_IN_URLS).to_string());
        }
        spellings.push(part);
    }
    spellings
}

fn holds_a_value(line: &str) -> bool {
    let boilerplate = ["-----BEGIN ", "-----END ", "apiVersion: ", "kind: "];
    line.len() >= SHORTEST_LINE
        && !line.ends_with([':', '{', '['])
        && !boilerplate.iter().any(|start| line.starts_with(start))
}

fn names_a_credential(key: &str) -> bool {
    let key = key.to_lowercase();
    [
        "pass",
        "pwd",
        "token",
        "secret",
        "auth",
        "key",
        "credential",
    ]
    .iter()
    .any(|word| key.contains(word))
}

/// The password in a Docker configuration, and its like.
fn credentials_in_json(json: &Value, found: &mut Vec<String>) {
    for (key, value) in json.entries() {
        match value.as_str() {
            Some(text) if names_a_credential(key) => found.push(text.to_owned()),
            _ => credentials_in_json(value, found),
        }
    }
    json.items()
        .iter()
        .for_each(|item| credentials_in_json(item, found));
}

/// The password in `password: x`, `PASSWORD=x` or `postgres://user:x@host`.
fn credential_in_line(line: &str) -> Option<String> {
    if let Some(password) = url::Url::parse(line.trim())
        .ok()
        .as_ref()
        .and_then(url::Url::password)
    {
        return Some(password.to_owned());
    }
    let (key, value) = line.split_once([':', '='])?;
    names_a_credential(key).then(|| value.trim().trim_matches(['"', '\'']).to_owned())
}
