//! Which fields the key of a tree reads, as far as that can be told without evaluating it.

use std::sync::LazyLock;

use regex::Regex;

use super::syntax::{Body, Spelling, Spread};
use crate::expr::Language;

pub struct KeyPath<'a> {
    /// The way down from the value that the key stands under. Empty where it cannot be told.
    pub fields: Vec<&'a str>,
    pub is_expression: bool,
    pub subject: Subject,
}

/// What the tree under a key is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The value at the end of the path.
    Field,
    /// Each of that value's elements.
    Elements,
    /// Something that an expression works out.
    Computed,
}

/// A dotted path that is a whole JMESPath expression, or that starts a comparison or a filter.
static LEADING_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\s*($|[=!<>\[])")
        .expect("the pattern is valid")
});

impl<'a> KeyPath<'a> {
    /// `language` is that of expressions with no prefix.
    pub fn of(key: &'a str, language: Language) -> Self {
        let Spelling { spread, body, .. } = Spelling::of_key(key);
        let subject = match spread {
            Spread::Each(_) => Subject::Elements,
            Spread::Whole | Spread::AnyOrder => Subject::Field,
        };
        let code = match body {
            Body::Literal(name) => {
                return Self {
                    fields: vec![name],
                    is_expression: false,
                    subject,
                };
            }
            Body::Expression(code) => code,
        };
        let is_jmespath = code
            .prefix
            .map_or(language == Language::JmesPath, |prefix| prefix == "jp");
        // With `||`, a field that is not there may be meant to give way to another.
        let found = if is_jmespath && !code.text.contains("||") {
            LEADING_PATH.captures(code.text)
        } else {
            None
        };
        let Some((_, [path, next])) = found.map(|found| found.extract()) else {
            return Self {
                fields: Vec::new(),
                is_expression: true,
                subject: Subject::Computed,
            };
        };
        Self {
            fields: path.split('.').collect(),
            is_expression: true,
            subject: if next.is_empty() {
                subject
            } else {
                Subject::Computed
            },
        }
    }
}
