//! Decoding of the values that have no fields.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::{Decode, Shape, listed, mismatch};
use crate::clock::{parse_duration, parse_nanos};
use crate::expr::Language;
use crate::source::{Diagnostic, Span};
use crate::value::Value;
use crate::yaml::{Node, NodeKind};

/// Text that is used as it is written, with its place.
#[derive(Clone, Debug)]
pub struct Text {
    pub value: String,
    pub span: Span,
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

macro_rules! scalars {
    ($($type:ty: $shape:expr, $read:expr $(, absent $absent:expr)?;)*) => {$(
        impl Decode for $type {
            fn decode(node: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self> {
                let read: fn(&Node) -> Result<Self, Diagnostic> = $read;
                read(node).map_err(|problem| problems.push(problem)).ok()
            }

            fn shape() -> Shape {
                $shape
            }

            $(fn absent() -> Option<Self> {
                Some($absent)
            })?
        }
    )*};
}

scalars! {
    Node: Shape::Any, |node| Ok(node.clone());
    String: Shape::Text, |node| string(node).map(str::to_owned);
    Text: Shape::Text, |node| Ok(Text { value: string(node)?.to_owned(), span: node.span.clone() });
    bool: Shape::Boolean, boolean, absent false;
    i64: Shape::Integer { minimum: None }, integer;
    usize: Shape::Integer { minimum: Some(0) }, |node| usize::try_from(integer(node)?).map_err(|_| too_small(node, 0));
    NonZeroUsize: Shape::Integer { minimum: Some(1) }, positive;
    Duration: Shape::Duration, duration;
    Language: Shape::Words(&LANGUAGES), |node| word(node, &LANGUAGES, &[Language::JmesPath, Language::Cel]);
}

const LANGUAGES: [&str; 2] = ["jp", "cel"];

pub(super) fn string(node: &Node) -> Result<&str, Diagnostic> {
    node.as_str().ok_or_else(|| mismatch(node, "text"))
}

fn boolean(node: &Node) -> Result<bool, Diagnostic> {
    match node.kind {
        NodeKind::Scalar(Value::Bool(flag)) => Ok(flag),
        _ => Err(mismatch(node, "`true` or `false`")),
    }
}

fn integer(node: &Node) -> Result<i64, Diagnostic> {
    let number = node.to_value().as_i64();
    number.ok_or_else(|| mismatch(node, "a whole number"))
}

fn positive(node: &Node) -> Result<NonZeroUsize, Diagnostic> {
    usize::try_from(integer(node)?)
        .ok()
        .and_then(NonZeroUsize::new)
        .ok_or_else(|| too_small(node, 1))
}

fn too_small(node: &Node, minimum: usize) -> Diagnostic {
    Diagnostic::error("this number is too small")
        .at(&node.span)
        .help(format!("write {minimum} or more"))
}

fn duration(node: &Node) -> Result<Duration, Diagnostic> {
    let text = node
        .as_str()
        .ok_or_else(|| mismatch(node, "a duration such as `30s`"))?;
    // Chainsaw takes a negative duration as one that is over already.
    if parse_nanos(text).is_some_and(i64::is_negative) {
        return Ok(Duration::ZERO);
    }
    parse_duration(text).map_err(|error| Diagnostic::error(error.to_string()).at(&node.span))
}

/// The value that stands at the same position as the word that was written.
pub fn word<T: Copy>(node: &Node, words: &[&str], values: &[T]) -> Result<T, Diagnostic> {
    let text = string(node)?;
    words
        .iter()
        .zip(values)
        .find(|(word, _)| **word == text)
        .map(|(_, value)| *value)
        .ok_or_else(|| {
            Diagnostic::error(format!("`{text}` is not allowed here"))
                .at(&node.span)
                .help(format!("write {}", listed(words.iter().copied(), "or")))
                .suggest(text, words.iter().copied())
        })
}

/// Defines an enum that is written as one of a few words.
macro_rules! words {
    ($(#[$attribute:meta])* pub enum $name:ident { $($(#[$mark:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$mark])* $variant,)*
        }

        impl $crate::spec::field::Decode for $name {
            fn decode(node: &$crate::yaml::Node, problems: &mut Vec<$crate::source::Diagnostic>) -> Option<Self> {
                let word = $crate::spec::field::word(node, &[$($word),*], &[$(Self::$variant),*]);
                word.map_err(|problem| problems.push(problem)).ok()
            }

            fn shape() -> $crate::spec::field::Shape {
                $crate::spec::field::Shape::Words(&[$($word),*])
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    };
}
pub(in crate::spec) use words;
