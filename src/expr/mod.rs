//! JMESPath, CEL, their functions and bindings. `docs/expressions.md` gives the rules and the
//! limits.

mod bindings;
mod cache;
mod cel;
mod error;
mod functions;
mod jmespath;
mod jsonpath;
mod limits;
mod quantity;
mod re2;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use bindings::{Bindings, ClusterReader, ReadError};
use cache::Cache;
pub use error::ExprError;
pub use jsonpath::JsonPath;
pub use quantity::Quantity;

use crate::value::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    #[default]
    JmesPath,
    Cel,
}

/// A parsed expression, cheap to clone.
#[derive(Clone, Debug)]
pub struct Expression(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    program: Program,
    facts: Facts,
}

#[derive(Debug)]
enum Program {
    JmesPath(jmespath::Program),
    Cel(cel::Program),
}

/// What is known of an expression without evaluating it.
#[derive(Debug, Default)]
struct Facts {
    reads_clock: bool,
    reads_cluster: bool,
    quoted_comparisons: Vec<String>,
    variables: Vec<String>,
}

/// A comparison that has the same outcome whatever it is meant to check.
pub struct FixedComparison {
    pub outcome: bool,
    pub reason: &'static str,
    pub fix: &'static str,
}

impl Expression {
    /// `text` has no outer parentheses and no `cel;` or `jp;` prefix. A text that was parsed before
    /// is not parsed again.
    pub fn parse(text: &str, language: Language) -> Result<Self, ExprError> {
        static JMESPATH: Cache<Expression> = Cache::new(16_384);
        static CEL: Cache<Expression> = Cache::new(16_384);
        let cache = match language {
            Language::JmesPath => &JMESPATH,
            Language::Cel => &CEL,
        };
        cache.get_or_compile(text, || {
            let mut facts = Facts::default();
            let program = match language {
                Language::JmesPath => {
                    Program::JmesPath(jmespath::Program::parse(text, &mut facts)?)
                }
                Language::Cel => Program::Cel(cel::Program::parse(text, &mut facts)?),
            };
            Ok(Self(Arc::new(Parsed { program, facts })))
        })
    }

    pub fn evaluate(&self, current: &Value, bindings: &Bindings) -> Result<Value, ExprError> {
        match &self.0.program {
            Program::JmesPath(program) => program.evaluate(current, bindings),
            Program::Cel(program) => program.evaluate(current, bindings),
        }
    }

    /// Each field of `variables` is a variable in CEL, and a field of the current value in JMESPath.
    pub fn evaluate_with_variables(
        &self,
        variables: &Value,
        bindings: &Bindings,
    ) -> Result<Value, ExprError> {
        match &self.0.program {
            Program::JmesPath(program) => program.evaluate(variables, bindings),
            Program::Cel(program) => program.evaluate_with(variables.entries(), bindings),
        }
    }

    /// The variables that a CEL expression reads and does not declare itself.
    pub fn variables(&self) -> &[String] {
        &self.facts().variables
    }

    /// Whether it reads the clock or the cluster, so that its value can change while its input does
    /// not.
    pub fn is_volatile(&self) -> bool {
        self.facts().reads_clock || self.facts().reads_cluster
    }

    pub fn reads_cluster(&self) -> bool {
        self.facts().reads_cluster
    }

    /// The double-quoted words that it compares with, as in `a == "word"`. They name fields, and
    /// are seldom meant to.
    pub fn quoted_comparisons(&self) -> Vec<String> {
        self.facts().quoted_comparisons.clone()
    }

    pub fn fixed_comparisons(&self) -> Vec<FixedComparison> {
        match &self.0.program {
            Program::JmesPath(program) => program.fixed_comparisons(),
            Program::Cel(_) => Vec::new(),
        }
    }

    fn facts(&self) -> &Facts {
        &self.0.facts
    }
}

/// Compiles a regular expression written in Go's dialect, RE2.
pub fn regex(pattern: &str) -> Result<regex::Regex, ExprError> {
    re2::compile(pattern).map(|regex| (*regex).clone())
}
