//! A function's view of its arguments. Their number and types have been checked by the time it
//! runs.

use crate::expr::Bindings;
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::StepBudget;
use crate::value::Value;

type Closure<'a> = Box<dyn Fn(&Value) -> Result<Value> + 'a>;

pub enum Argument<'a> {
    Value(Value),
    Reference(Closure<'a>),
}

static NULL: Value = Value::Null;

impl Argument<'_> {
    pub fn value(&self) -> &Value {
        if let Self::Value(value) = self {
            value
        } else {
            &NULL
        }
    }
}

pub struct Call<'a> {
    pub arguments: &'a [Argument<'a>],
    pub bindings: &'a Bindings,
    pub budget: &'a StepBudget,
}

impl Call<'_> {
    /// Null for an optional argument that was left out.
    pub fn value(&self, index: usize) -> &Value {
        self.arguments.get(index).map_or(&NULL, Argument::value)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().map(Argument::value)
    }

    pub fn text(&self, index: usize) -> &str {
        self.value(index).text()
    }

    pub fn items(&self, index: usize) -> &[Value] {
        self.value(index).items()
    }

    pub fn number(&self, index: usize) -> f64 {
        self.value(index).as_f64().unwrap_or_default()
    }

    pub fn integer(&self, index: usize) -> Result<i64> {
        self.value(index)
            .as_i64()
            .ok_or_else(|| self.invalid(index, "a whole number"))
    }

    pub fn count(&self, index: usize) -> Result<usize> {
        usize::try_from(self.integer(index)?).map_err(|_| self.invalid(index, "0 or more"))
    }

    /// The values that an `&expression` gives for these elements.
    pub fn map(&self, index: usize, elements: &[Value]) -> Result<Vec<Value>> {
        let Some(Argument::Reference(apply)) = self.arguments.get(index) else {
            return Err(self.invalid(index, "an &expression"));
        };
        let mut results = Vec::with_capacity(elements.len());
        for element in elements {
            results.push(apply(element)?);
        }
        Ok(results)
    }

    pub fn invalid(&self, index: usize, wanted: &str) -> ExprError {
        ExprError::new(format!("argument {} must be {wanted}", index + 1))
    }
}
