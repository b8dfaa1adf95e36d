//! Truth, comparison and arithmetic.

use std::cmp::Ordering;

use crate::expr::error::Result;
use crate::expr::functions::compare_numbers;
use crate::expr::limits::StepBudget;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
}

pub fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Int(_) | Value::Float(_) => true,
        Value::Text(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        Value::Map(map) => !map.is_empty(),
    }
}

impl Comparison {
    /// Only numbers have an order. For anything else, `<` and its like give null.
    pub fn apply(self, left: &Value, right: &Value, budget: &StepBudget) -> Result<Value> {
        let holds: fn(Ordering) -> bool = match self {
            Self::Equal => return Ok(budget.equal(left, right)?.into()),
            Self::NotEqual => return Ok((!budget.equal(left, right)?).into()),
            Self::Less => Ordering::is_lt,
            Self::LessOrEqual => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::GreaterOrEqual => Ordering::is_ge,
        };
        if left.as_f64().is_none() || right.as_f64().is_none() {
            return Ok(Value::Null);
        }
        Ok(compare_numbers(left, right).is_some_and(holds).into())
    }
}

impl Arithmetic {
    /// Null unless both are numbers. Integers stay exact for as long as they fit.
    pub fn apply(self, left: &Value, right: &Value) -> Value {
        if let (Value::Int(a), Value::Int(b)) = (left, right)
            && let Some(exact) = self.on_integers(*a, *b)
        {
            return exact.into();
        }
        let (Some(a), Some(b)) = (left.as_f64(), right.as_f64()) else {
            return Value::Null;
        };
        Value::Float(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::FloorDivide => (a / b).floor(),
            Self::Remainder => a % b,
        })
    }

    fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Remainder => a.checked_rem(b),
            Self::Divide | Self::FloorDivide => None,
        }
    }
}
