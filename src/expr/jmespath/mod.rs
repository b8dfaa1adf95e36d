//! JMESPath with the community's additions (`$`, `let`, arithmetic, slices of strings), evaluated
//! directly on values.

mod ast;
mod eval;
mod lexer;
mod operators;
mod parser;

use super::error::Result;
use super::limits::Budget;
use super::{Bindings, Facts};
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

    pub fn evaluate(&self, current: &Value, bindings: &Bindings) -> Result<Value> {
        let result = eval::Variables {
            root: current,
            bindings,
            budget: &Budget::default(),
        }
        .evaluate(&self.root, current)?;
        if self.builds {
            Budget::default().walk(&result)?;
        }
        Ok(result)
    }
}
