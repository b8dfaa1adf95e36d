//! How a key or a value is spelt: plain, escaped or an expression, with the modifiers around it.

use crate::expr::{Expression, Language};
use crate::source::{Diagnostic, Span};

/// A key or a value, less its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body<'a> {
    /// With the backslashes of an escape taken off.
    Literal(&'a str),
    Expression(Code<'a>),
}

/// What stands between an expression's parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code<'a> {
    /// The word before `;`.
    pub prefix: Option<&'a str>,
    pub text: &'a str,
}

/// How a key's subtree applies to the value that the key selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread<'a> {
    Whole,
    /// `~.`, or `~name.` with a name for the index.
    Each(Option<&'a str>),
    /// `+.`
    AnyOrder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling<'a> {
    pub spread: Spread<'a>,
    pub body: Body<'a>,
    /// The name after `->`.
    pub binding: Option<&'a str>,
}

impl<'a> Spelling<'a> {
    pub fn of_key(text: &'a str) -> Self {
        match text.strip_prefix("+.") {
            Some(rest) => Self::with_spread(Spread::AnyOrder, rest),
            None => Self::of_value(text),
        }
    }

    /// In a value `+.` is only text, as it is to Chainsaw.
    pub fn of_value(text: &'a str) -> Self {
        match text
            .strip_prefix('~')
            .and_then(|rest| word_before(rest, '.'))
        {
            Some((name, rest)) => Self::with_spread(
                Spread::Each(Some(name).filter(|name| !name.is_empty())),
                rest,
            ),
            None => Self::with_spread(Spread::Whole, text),
        }
    }

    fn with_spread(spread: Spread<'a>, text: &'a str) -> Self {
        let before_name = text.trim_end_matches(is_word_character);
        let name = &text[before_name.len()..];
        match before_name.trim_ascii_end().strip_suffix("->") {
            Some(rest) if !name.is_empty() => Self {
                spread,
                body: Body::of(rest),
                binding: Some(name),
            },
            _ => Self {
                spread,
                body: Body::of(text),
                binding: None,
            },
        }
    }
}

impl<'a> Body<'a> {
    fn of(text: &'a str) -> Self {
        match Code::of(text) {
            Some(code) => Self::Expression(code),
            None => Self::Literal(enclosed(text, '\\', '\\').unwrap_or(text)),
        }
    }
}

impl<'a> Code<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let inside = enclosed(text, '(', ')')?;
        Some(match word_before(inside, ';') {
            Some((prefix, text)) if !prefix.is_empty() && !text.is_empty() => Self {
                prefix: Some(prefix),
                text,
            },
            _ => Self {
                prefix: None,
                text: inside,
            },
        })
    }

    pub fn parse(self, default: Language, span: &Span) -> Result<Expression, Diagnostic> {
        let language = match self.prefix {
            None | Some("default") => default,
            Some("jp") => Language::JmesPath,
            Some("cel") => Language::Cel,
            Some(other) => {
                return Err(
                    Diagnostic::error(format!("`{other};` names no expression language"))
                        .at(span)
                        .help("write `jp;` for JMESPath or `cel;` for CEL"),
                );
            }
        };
        Expression::parse(self.text, language)
            .map_err(|error| error.diagnostic("invalid expression", span))
    }
}

/// Whether the whole of `text` is an expression: in parentheses, and on one line.
pub fn is_expression(text: &str) -> bool {
    Code::of(text).is_some()
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The word, maybe empty, that `text` starts with, and what follows the `separator` after it.
fn word_before(text: &str, separator: char) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(is_word_character);
    Some((
        &text[..text.len() - rest.len()],
        rest.strip_prefix(separator)?,
    ))
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?
        .strip_suffix(close)
        .filter(|inside| !inside.is_empty() && !inside.contains('\n'))
}
