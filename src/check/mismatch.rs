//! One place at which a value is not what a tree expects, and the words for it.

use std::fmt::Write;

use crate::source::Span;
use crate::value::Value;

/// A value is shown up to this many characters.
const SHOWN_CHARACTERS: usize = 160;
/// Of long texts that start alike, this many characters are shown before the first difference.
const LEAD_CHARACTERS: usize = 30;

#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Such as `status.conditions[0].type`. Empty for the value as a whole.
    pub path: String,
    /// Where the expectation is written.
    pub span: Span,
    /// The subtree as written, or the result of its expression.
    pub expected: Value,
    /// `None` where the field is absent.
    pub actual: Option<Value>,
    /// How to write the tree so that it says what was most likely meant.
    pub hint: Option<String>,
    pub(super) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Differs,
    Length,
    /// No element of the actual list matches this element of a `+.` list.
    Lacking,
    /// Some do, but other elements of the `+.` list need them all.
    Taken,
}

impl Mismatch {
    /// One line, such as `status.phase: expected "Running", found "Pending"`.
    pub fn describe(&self) -> String {
        self.at_path(self.difference())
    }

    /// As [`Self::describe`], with no value from either side.
    pub fn describe_without_values(&self) -> String {
        self.at_path(self.difference_without_values())
    }

    /// What [`Self::describe`] says after the path.
    pub fn difference(&self) -> String {
        let expected = &self.expected;
        let Some(actual) = &self.actual else {
            return format!("expected {}, but the field is absent", wanted(expected));
        };
        match (self.reason, expected, actual) {
            (Reason::Differs, Value::Text(expected), Value::Text(actual)) => {
                differing_texts(expected, actual)
            }
            (Reason::Differs, ..) => {
                format!("expected {}, found {}", wanted(expected), shown(actual))
            }
            (Reason::Length, ..) => {
                format!("{}: {}", self.difference_without_values(), shown(actual))
            }
            (Reason::Lacking, ..) => format!(
                "no element matches {}, found {}",
                shown(expected),
                shown(actual)
            ),
            (Reason::Taken, ..) => format!(
                "no further element matches {}, found {}",
                shown(expected),
                shown(actual)
            ),
        }
    }

    /// What [`Self::describe_without_values`] says after the path.
    pub fn difference_without_values(&self) -> String {
        let Some(actual) = &self.actual else {
            return "the field is absent".to_owned();
        };
        match self.reason {
            Reason::Differs => "the value is not the expected one".to_owned(),
            Reason::Length => {
                let count = self.expected.items().len();
                let plural = if count == 1 { "" } else { "s" };
                format!(
                    "expected {count} element{plural}, found {}",
                    actual.items().len()
                )
            }
            Reason::Lacking => "no element matches".to_owned(),
            Reason::Taken => "no further element matches".to_owned(),
        }
    }

    fn at_path(&self, difference: String) -> String {
        if self.path.is_empty() {
            difference
        } else {
            format!("{}: {difference}", self.path)
        }
    }
}

fn wanted(expected: &Value) -> String {
    match expected {
        Value::Map(map) if map.is_empty() => "any value but null".to_owned(),
        _ => shown(expected),
    }
}

fn shown(value: &Value) -> String {
    let mut json = value.to_string();
    if let Some((end, _)) = json.char_indices().nth(SHOWN_CHARACTERS) {
        json.replace_range(end.., "…");
    }
    json
}

/// Long texts are shown from just before they part, or both would be cut to the same words.
fn differing_texts(expected: &str, actual: &str) -> String {
    let alike = expected
        .chars()
        .zip(actual.chars())
        .take_while(|(a, b)| a == b)
        .count();
    // Beyond ASCII, different characters can look the same: a no-break space, or an accent as a
    // character of its own.
    let codes = match (expected.chars().nth(alike), actual.chars().nth(alike)) {
        (Some(a), Some(b)) if !(a.is_ascii() && b.is_ascii()) => {
            format!(" (U+{:04X} against U+{:04X})", a as u32, b as u32)
        }
        _ => String::new(),
    };
    if alike < SHOWN_CHARACTERS / 2 {
        return format!(
            "expected {}, found {}{codes}",
            shown(&expected.into()),
            shown(&actual.into())
        );
    }
    let tail = |text: &str| {
        shown(
            &text
                .chars()
                .skip(alike - LEAD_CHARACTERS)
                .collect::<String>()
                .into(),
        )
    };
    format!(
        "expected …{}, found …{} (they differ from character {}){codes}",
        tail(expected),
        tail(actual),
        alike + 1
    )
}

/// The way from the root of a tree to a place in it. It lives on the stack, and is spelt out only
/// when needed.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a str),
    /// An expression, with its parentheses.
    Computed(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl std::fmt::Display for Path<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let is_bare = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        match *self {
            Self::Root => Ok(()),
            Self::Index(parent, index) => write!(formatter, "{parent}[{index}]"),
            Self::Field(parent, name) if !is_bare(name) => {
                write!(formatter, "{parent}[{}]", Value::from(name))
            }
            Self::Field(parent, name) | Self::Computed(parent, name) => {
                if !matches!(parent, Self::Root) {
                    parent.fmt(formatter)?;
                    formatter.write_char('.')?;
                }
                formatter.write_str(name)
            }
        }
    }
}
