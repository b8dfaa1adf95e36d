//! Kubernetes' CEL library of named formats, such as `format.dns1123Label()`.

use base64::Engine;
use cel::Value as Cel;

use super::addresses::read_url;
use super::convert::{as_typed, list, optional, typed};
use super::text;
use crate::expr::error::Result;

const FORMAT: &str = "kubernetes.NamedFormat";

type Rule = fn(&str) -> bool;

/// Each with what a text must be to have it.
const FORMATS: [(&str, Rule, &str); 13] = [
    (
        "dns1123Label",
        is_label,
        "a lowercase RFC 1123 label of at most 63 characters",
    ),
    (
        "dns1123Subdomain",
        is_subdomain,
        "a lowercase RFC 1123 subdomain of at most 253 characters",
    ),
    (
        "dns1035Label",
        is_1035_label,
        "a DNS-1035 label of at most 63 characters",
    ),
    (
        "qualifiedName",
        is_qualified,
        "a name of at most 63 characters, with an optional DNS prefix and `/`",
    ),
    (
        "dns1123LabelPrefix",
        |text| is_label(&completed(text)),
        "the start of an RFC 1123 label",
    ),
    (
        "dns1123SubdomainPrefix",
        |text| is_subdomain(&completed(text)),
        "the start of an RFC 1123 subdomain",
    ),
    (
        "dns1035LabelPrefix",
        |text| is_1035_label(&completed(text)),
        "the start of a DNS-1035 label",
    ),
    (
        "labelValue",
        |text| text.is_empty() || is_name(text),
        "a label's value",
    ),
    ("uri", |text| read_url(text).is_some(), "a URI"),
    ("uuid", is_uuid, "a UUID"),
    (
        "byte",
        |text| {
            base64::engine::general_purpose::STANDARD
                .decode(text)
                .is_ok()
        },
        "base64",
    ),
    (
        "date",
        |text| text.len() == 10 && text.parse::<chrono::NaiveDate>().is_ok(),
        "an RFC 3339 date",
    ),
    (
        "datetime",
        |text| chrono::DateTime::parse_from_rfc3339(text).is_ok(),
        "an RFC 3339 time",
    ),
];

/// `edge` is what it may start and end with, and `inner` what else it may hold.
fn is_made_of(text: &str, edge: fn(char) -> bool, inner: &str) -> bool {
    text.starts_with(edge)
        && text.ends_with(edge)
        && text
            .chars()
            .all(|character| edge(character) || inner.contains(character))
}

fn is_word(text: &str) -> bool {
    is_made_of(
        text,
        |character| character.is_ascii_lowercase() || character.is_ascii_digit(),
        "-",
    )
}

fn is_label(text: &str) -> bool {
    text.len() <= 63 && is_word(text)
}

fn is_1035_label(text: &str) -> bool {
    is_label(text) && !text.starts_with(|first: char| first.is_ascii_digit())
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_word)
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_made_of(text, |character| character.is_ascii_alphanumeric(), "-_.")
}

fn is_qualified(text: &str) -> bool {
    text.split_once('/').map_or_else(
        || is_name(text),
        |(prefix, name)| is_subdomain(prefix) && is_name(name),
    )
}

fn is_uuid(text: &str) -> bool {
    let lengths: Vec<usize> = text.split('-').map(str::len).collect();
    (lengths == [8, 4, 4, 4, 12] || lengths == [32])
        && text
            .chars()
            .all(|character| character == '-' || character.is_ascii_hexdigit())
}

/// A prefix may end in a dash, since more is to follow.
fn completed(text: &str) -> String {
    text.strip_suffix('-')
        .filter(|start| !start.is_empty())
        .map_or_else(|| text.to_owned(), |start| format!("{start}a"))
}

fn find(name: &str) -> Option<&'static (&'static str, Rule, &'static str)> {
    FORMATS.iter().find(|(known, ..)| *known == name)
}

pub fn has(name: &str) -> bool {
    matches!(name, "format.named" | ".validate")
        || name.strip_prefix("format.").and_then(find).is_some()
}

/// `None` if no function here takes these arguments.
pub fn call(name: &str, arguments: &[Cel]) -> Option<Result<Cel>> {
    Some(Ok(match (name, arguments) {
        ("format.named", [Cel::String(name)]) => optional(find(name).map(|_| typed(FORMAT, name))),
        (".validate", [format, Cel::String(candidate)]) => {
            let (_, holds, wanted) =
                find(&as_typed(format).filter(|typed| typed.name == FORMAT)?.text)?;
            optional((!holds(candidate)).then(|| list([text(format!("must be {wanted}"))])))
        }
        (_, []) => typed(FORMAT, find(name.strip_prefix("format.")?)?.0),
        _ => return None,
    }))
}
