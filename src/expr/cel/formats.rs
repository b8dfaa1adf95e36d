//! Kubernetes' CEL library of named formats, such as `format.dns1123Label()`.

use base64::Engine;
use cel::Value as Cel;

use super::addresses::read_url;
use super::convert::{as_typed, list, optional, typed};
use super::text;
use crate::expr::error::Result;

const FORMAT: &str = "kubernetes.NamedFormat";

struct Format {
    name: &'static str,
    holds: fn(&str) -> bool,
    /// What a text must be to have this format.
    wanted: &'static str,
}

static FORMATS: [Format; 13] = [
    Format {
        name: "dns1123Label",
        holds: is_label,
        wanted: "a lowercase RFC 1123 label of at most 63 characters",
    },
    Format {
        name: "dns1123Subdomain",
        holds: is_subdomain,
        wanted: "a lowercase RFC 1123 subdomain of at most 253 characters",
    },
    Format {
        name: "dns1035Label",
        holds: is_1035_label,
        wanted: "a DNS-1035 label of at most 63 characters",
    },
    Format {
        name: "qualifiedName",
        holds: is_qualified,
        wanted: "a name of at most 63 characters, with an optional DNS prefix and `/`",
    },
    Format {
        name: "dns1123LabelPrefix",
        holds: |text| is_label(&completed(text)),
        wanted: "the start of an RFC 1123 label",
    },
    Format {
        name: "dns1123SubdomainPrefix",
        holds: |text| is_subdomain(&completed(text)),
        wanted: "the start of an RFC 1123 subdomain",
    },
    Format {
        name: "dns1035LabelPrefix",
        holds: |text| is_1035_label(&completed(text)),
        wanted: "the start of a DNS-1035 label",
    },
    Format {
        name: "labelValue",
        holds: |text| text.is_empty() || is_name(text),
        wanted: "a label's value",
    },
    Format {
        name: "uri",
        holds: |text| read_url(text).is_some(),
        wanted: "a URI",
    },
    Format {
        name: "uuid",
        holds: is_uuid,
        wanted: "a UUID",
    },
    Format {
        name: "byte",
        holds: |text| {
            base64::engine::general_purpose::STANDARD
                .decode(text)
                .is_ok()
        },
        wanted: "base64",
    },
    Format {
        name: "date",
        holds: |text| text.len() == 10 && text.parse::<chrono::NaiveDate>().is_ok(),
        wanted: "an RFC 3339 date",
    },
    Format {
        name: "datetime",
        holds: |text| chrono::DateTime::parse_from_rfc3339(text).is_ok(),
        wanted: "an RFC 3339 time",
    },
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
    match text.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_name(name),
        None => is_name(text),
    }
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
    match text.strip_suffix('-') {
        Some(start) if !start.is_empty() => format!("{start}a"),
        _ => text.to_owned(),
    }
}

fn find(name: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.name == name)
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
            let Format { holds, wanted, .. } =
                find(&as_typed(format).filter(|typed| typed.name == FORMAT)?.text)?;
            if holds(candidate) {
                optional(None)
            } else {
                optional(Some(list([text(format!("must be {wanted}"))])))
            }
        }
        (_, []) => typed(FORMAT, find(name.strip_prefix("format.")?)?.name),
        _ => return None,
    }))
}
