//! What one expression may cost. `docs/expressions.md` states the same figures.

use std::cell::Cell;

use super::error::{ExprError, Result};
use crate::value::Value;

/// Levels of nesting in the text of an expression, and in a value that it builds.
pub const MAX_DEPTH: usize = 256;
/// Names, operators and literals in the text of a JMESPath expression.
pub const MAX_TOKENS: usize = 10_000;
/// Bytes in a string that an expression builds.
pub const MAX_TEXT: usize = 64 << 20;
const MAX_STEPS: usize = 10_000_000;

const BYTES_BUILT_PER_STEP: usize = 32;
const BYTES_READ_PER_STEP: usize = 256;

pub fn too_deep(limit: usize) -> ExprError {
    ExprError::undecided(format!(
        "the expression is nested too deeply: the limit is {limit} levels"
    ))
    .with_help("move parts of it into bindings")
}

/// Refuses a string of this length before it is built.
pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT {
        return Err(ExprError::undecided(format!(
            "the result is too large: the limit is {} MiB",
            MAX_TEXT >> 20
        )));
    }
    Ok(())
}

/// The steps that one evaluation has taken. Counting steps, not time, gives the same verdict on
/// every machine.
#[derive(Default)]
pub struct StepBudget(Cell<usize>);

impl StepBudget {
    pub fn spend(&self, steps: usize) -> Result<()> {
        self.0.set(self.0.get().saturating_add(steps));
        if self.0.get() > MAX_STEPS {
            Err(exhausted())
        } else {
            Ok(())
        }
    }

    /// Pays for one pass over a string, or over the top level of a list or map.
    pub fn read(&self, value: &Value) -> Result<()> {
        self.spend(breadth(value, BYTES_READ_PER_STEP))
    }

    /// Pays for making a string, or the top level of a list or map.
    pub fn build(&self, value: &Value) -> Result<()> {
        self.spend(breadth(value, BYTES_BUILT_PER_STEP))
    }

    pub fn build_text(&self, bytes: usize) -> Result<()> {
        check_text(bytes)?;
        self.spend(bytes / BYTES_BUILT_PER_STEP)
    }

    /// Pays for a value at every depth. Parts can be shared, so a value that was cheap to make can
    /// be vast to walk.
    pub fn walk(&self, value: &Value) -> Result<()> {
        self.walk_from(value, 0)
    }

    fn walk_from(&self, value: &Value, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(ExprError::undecided(format!(
                "a value is nested too deeply: the limit is {MAX_DEPTH} levels"
            )));
        }
        self.build(value)?;
        for item in value.items() {
            self.walk_from(item, depth + 1)?;
        }
        for (key, item) in value.entries() {
            self.spend(key.len() / BYTES_BUILT_PER_STEP)?;
            self.walk_from(item, depth + 1)?;
        }
        Ok(())
    }

    /// Compares two values, and pays for it unless their lengths already differ.
    pub fn equal(&self, left: &Value, right: &Value) -> Result<bool> {
        match (left, right) {
            (Value::List(a), Value::List(b)) if a.len() == b.len() => self.walk(left)?,
            (Value::Map(a), Value::Map(b)) if a.len() == b.len() => self.walk(left)?,
            (Value::Text(a), Value::Text(b)) if a.len() == b.len() => self.read(left)?,
            _ => {}
        }
        Ok(left == right)
    }
}

fn breadth(value: &Value, bytes_per_step: usize) -> usize {
    match value {
        Value::Text(text) => text.len() / bytes_per_step,
        Value::List(items) => items.len(),
        Value::Map(map) => map.len(),
        _ => 0,
    }
}

#[cold]
fn exhausted() -> ExprError {
    let millions = MAX_STEPS / 1_000_000;
    ExprError::undecided(format!(
        "the expression or its result is too large: the limit is {millions} million steps"
    ))
    .with_help("filter the data before combining it")
}
