//! Why a comparison has no answer: it is neither a match nor a mismatch. Messages name types, never
//! values.

use crate::expr::ExprError;
use crate::source::{Diagnostic, Span};

pub struct Fault<'t> {
    pub span: &'t Span,
    pub path: String,
    pub cause: Cause,
}

pub enum Cause {
    Expression(ExprError),
    Types {
        expected: &'static str,
        found: &'static str,
        /// Advice that fits better than the usual one for these types.
        hint: Option<String>,
    },
    NotIterable {
        found: &'static str,
    },
    NotElements {
        found: &'static str,
    },
}

impl Fault<'_> {
    pub fn into_diagnostic(self) -> Diagnostic {
        let place = if self.path.is_empty() {
            "the value"
        } else {
            &self.path
        };
        let (message, help) = match self.cause {
            Cause::Expression(error) => {
                return error.diagnostic("cannot evaluate the expression", self.span);
            }
            Cause::Types {
                expected,
                found,
                ref hint,
            } => (
                format!(
                    "{place} is {}, which cannot be compared with {}",
                    with_article(found),
                    with_article(expected)
                ),
                hint.as_deref().unwrap_or(advice(expected, found)),
            ),
            Cause::NotIterable { found } => (
                format!(
                    "`~` needs an array or an object, but {place} is {}",
                    with_article(found)
                ),
                "where the field can be absent, give it a default: ~.(field || `[]`)",
            ),
            Cause::NotElements { found } => (
                format!(
                    "a `+.` key takes an array, but this expression gives {}",
                    with_article(found)
                ),
                "put square brackets around a single element",
            ),
        };
        Diagnostic::error(message).at(self.span).help(help)
    }
}

fn advice(expected: &str, found: &str) -> &'static str {
    match (expected, found) {
        ("boolean" | "number", "string") => {
            "quote the expected value; a condition goes in the key, as in `(a > b): true`"
        }
        ("string", "boolean" | "number") => "remove the quotes from the expected value",
        ("boolean", _) => "a condition goes in the key, as in `(a > b): true`",
        ("object", "array") => {
            "put `- ` before each element, or start the key with `~.` to check every element"
        }
        _ => "give the expected value the shape of the actual one",
    }
}

pub fn with_article(type_name: &str) -> String {
    match type_name {
        "null" => type_name.to_owned(),
        "array" | "object" => format!("an {type_name}"),
        _ => format!("a {type_name}"),
    }
}
