//! JMESPath, CEL, their functions and bindings.

mod bindings;
mod error;

use std::sync::Arc;

pub use bindings::{Bindings, ClusterReader, ReadError};
pub use error::ExprError;

use crate::value::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    #[default]
    JmesPath,
    Cel,
}

/// A parsed expression, cheap to clone.
#[derive(Clone, Debug)]
pub struct Expression(Arc<str>);

impl Expression {
    /// `text` has no outer parentheses and no `cel;` or `jp;` prefix.
    pub fn parse(text: &str, _language: Language) -> Result<Self, ExprError> {
        Ok(Self(text.into()))
    }

    pub fn evaluate(&self, _current: &Value, _bindings: &Bindings) -> Result<Value, ExprError> {
        Err(ExprError::undecided("expressions cannot be evaluated yet"))
    }

    /// Whether it reads the clock or the cluster, so that its value can change while its input does not.
    pub fn is_volatile(&self) -> bool {
        true
    }

    pub fn reads_cluster(&self) -> bool {
        true
    }

    /// Whether it may read the binding of this name, given without `$`.
    pub fn uses_binding(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// The double-quoted words that it compares with, as in `a == "word"`. They name fields, and are seldom meant to.
    pub fn quoted_comparisons(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Compiles a regular expression written in Go's dialect, RE2.
pub fn regex(pattern: &str) -> Result<regex::Regex, ExprError> {
    regex::Regex::new(pattern).map_err(|error| ExprError::new(error.to_string()))
}
