//! Why an expression cannot be parsed or evaluated. Messages name types and never quote values,
//! which may be secret.

use std::fmt;

use crate::source::{Diagnostic, Span, closest};

pub(super) type Result<T> = std::result::Result<T, ExprError>;

/// Boxed, so that a `Result` that holds one stays small in the evaluator's frames.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExprError(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    cause: Cause,
    message: String,
    help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    /// The expression does not suit the data.
    Invalid,
    /// The answer is out of reach: a limit was met, a binding is unusable, or the cluster gave
    /// none.
    Undecided,
}

impl ExprError {
    fn of(cause: Cause, message: String) -> Self {
        Self(Box::new(Parts {
            cause,
            message,
            help: None,
        }))
    }

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self::of(Cause::Invalid, message.into())
    }

    /// An error that says nothing about the data, so that no operator may turn it into a value.
    pub(super) fn undecided(message: impl Into<String>) -> Self {
        Self::of(Cause::Undecided, message.into())
    }

    pub(super) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds "did you mean" if one of the candidates is close to `word`.
    pub(super) fn suggest<'a>(
        self,
        sigil: &str,
        word: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        match closest(&shortened(word), candidates) {
            Some(candidate) => self.with_help(format!("did you mean `{sigil}{candidate}`?")),
            None => self,
        }
    }

    /// Says where it is in the expression's `text`, given an offset in bytes.
    pub(super) fn at(mut self, text: &str, offset: usize) -> Self {
        self.0.message = match text.split_at_checked(offset) {
            Some((before, after)) if !after.is_empty() => {
                format!(
                    "{}, at character {}",
                    self.0.message,
                    before.chars().count() + 1
                )
            }
            _ => format!("{}, at the end of the expression", self.0.message),
        };
        self
    }

    /// Says in which function it happened.
    pub(super) fn within(mut self, function: &str) -> Self {
        self.0.message = format!("{function}(): {}", self.0.message);
        self
    }

    /// `title` says what could not be done.
    pub fn diagnostic(&self, title: &str, span: &Span) -> Diagnostic {
        let mut problem = Diagnostic::error(format!("{title}: {self}")).at(span);
        problem.help = self.0.help.clone();
        problem
    }

    /// Whether the value is unknown, as opposed to the expression not suiting the data. It is never
    /// a mismatch.
    pub fn is_undecided(&self) -> bool {
        self.0.cause == Cause::Undecided
    }
}

impl fmt::Display for ExprError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.message.replace(['\r', '\n'], " "))
    }
}

impl std::error::Error for ExprError {}

/// A name from the expression's own text, cut to a length that suits a message.
pub(super) fn shortened(word: &str) -> String {
    match word.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &word[..end]),
        None => word.to_owned(),
    }
}
