//! JMESPath with the community's additions (`$`, `let`, arithmetic, slices of strings), evaluated
//! directly on values.

mod ast;
mod comparisons;
mod eval;
mod lexer;
mod operators;
mod parser;

use super::error::Result;
use super::limits::StepBudget;
use super::{Bindings, Facts, FixedComparison};
use crate::value::Value;

#[derive(Debug)]
pub struct Program {
    root: ast::Node,
    /// Whether the result can be larger than the data from which it is made.
    builds: bool,
}

impl Program {
    pub(super) fn parse(text: &str, facts: &mut Facts) -> Result<Self> {
        let root = parser::parse(text, facts)?;
        Ok(Self {
            builds: !root.is_path(),
            root,
        })
    }

    pub fn fixed_comparisons(&self) -> Vec<FixedComparison> {
        let mut found = Vec::new();
        comparisons::find(&self.root, &mut found);
        found
    }

    pub fn evaluate(&self, current: &Value, bindings: &Bindings) -> Result<Value> {
        let evaluator = eval::Evaluator {
            root: current,
            bindings,
            budget: &StepBudget::default(),
        };
        let result = evaluator.evaluate(&self.root, current)?;
        // A result whose parts are shared is cheap to build, and can be vast for the caller to walk.
        if self.builds {
            StepBudget::default().walk(&result)?;
        }
        Ok(result)
    }
}
