//! The ways in which one secret value may be spelt in a log, a script's output or an error.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::names::names_a_credential;
use crate::value::Value;

const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
/// A shorter line of a file is more likely its syntax than its secret.
const SHORTEST_LINE: usize = 6;
/// A longer value is a file, which nobody puts in a URL, a header or a shell's quotes.
const LONGEST_PASSWORD: usize = 256;
/// A shorter stretch of base64 could be found by chance in any certificate.
const SHORTEST_BASE64: usize = 8;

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
        let lines = value.lines().map(str::trim);
        parts.extend(lines.filter(|line| holds_a_value(line)).map(str::to_owned));
    }
    match serde_json::from_str(value) {
        Ok(json) => credentials_in_json(&json, &mut parts),
        Err(_) => parts.extend(value.lines().filter_map(credential_in_line)),
    }
    let mut spellings = vec![STANDARD.encode(value), STANDARD.encode(value.trim())];
    for part in parts {
        add_json_forms(&part, &mut spellings);
        if part.len() <= LONGEST_PASSWORD {
            add_quoted_forms(&part, &mut spellings);
            add_base64_forms(&part, &mut spellings);
        }
        spellings.push(part);
    }
    spellings
}

fn in_json(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn add_json_forms(value: &str, spellings: &mut Vec<String>) {
    let escaped = in_json(value);
    // Go's JSON encoder, and so kubectl's, also escapes these.
    let as_go = escaped
        .replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026");
    if as_go != value {
        // JSON within JSON, as `last-applied-configuration` is, is escaped twice.
        spellings.extend([in_json(&as_go), in_json(&escaped), as_go, escaped]);
    }
}

fn add_quoted_forms(value: &str, spellings: &mut Vec<String>) {
    if value.chars().all(char::is_alphanumeric) {
        return;
    }
    // YAML and SQL, and the two ways of shells.
    for apostrophe in ["''", r"'\''", r#"'"'"'"#] {
        spellings.push(value.replace('\'', apostrophe));
    }
    let in_url = utf8_percent_encode(value, ESCAPED_IN_URLS).to_string();
    spellings.extend([in_url.replace("%20", "+"), in_url]);
    // As `--set` takes it.
    spellings.push(value.replace(',', "\\,"));
    let in_xml = value
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    spellings.extend([in_xml.replace('"', "&quot;"), in_xml]);
}

/// The value within a longer text that was encoded, such as `user:password`. It may start at any of
/// the three places in a group of bytes, and only the groups that it fills are the same each time.
fn add_base64_forms(value: &str, spellings: &mut Vec<String>) {
    for skipped in 0..3 {
        let bytes = value.as_bytes().get(skipped..).unwrap_or_default();
        let encoded = STANDARD.encode(&bytes[..bytes.len() - bytes.len() % 3]);
        if encoded.len() >= SHORTEST_BASE64 {
            spellings.push(encoded);
        }
    }
}

fn holds_a_value(line: &str) -> bool {
    let boilerplate = ["-----BEGIN ", "-----END ", "apiVersion: ", "kind: "];
    line.len() >= SHORTEST_LINE
        && !line.ends_with([':', '{', '['])
        && !boilerplate.iter().any(|start| line.starts_with(start))
}

/// The password in a Docker configuration, and its like.
fn credentials_in_json(json: &Value, found: &mut Vec<String>) {
    for (key, value) in json.entries() {
        match value {
            Value::Text(text) if names_a_credential(key) => found.push(text.to_string()),
            Value::Int(number) if names_a_credential(key) => found.push(number.to_string()),
            _ => credentials_in_json(value, found),
        }
    }
    for item in json.items() {
        credentials_in_json(item, found);
    }
}

/// The password in `password: x`, `PASSWORD=x` or `postgres://user:x@host`.
fn credential_in_line(line: &str) -> Option<String> {
    if let Some(password) = password_in_url(line.trim()) {
        return Some(password);
    }
    let (key, value) = line.split_once([':', '='])?;
    names_a_credential(key).then(|| value.trim().trim_matches(['"', '\'']).to_owned())
}

pub fn password_in_url(text: &str) -> Option<String> {
    let url = url::Url::parse(text).ok()?;
    let password = percent_decode_str(url.password()?).decode_utf8_lossy();
    Some(password.into_owned())
}
