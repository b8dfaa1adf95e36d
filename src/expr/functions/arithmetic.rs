//! Arithmetic on numbers, Kubernetes quantities and durations.

use super::call::Call;
use super::layout::format_duration;
use super::signature::Type::{Any, List};
use super::signature::{Function, function};
use crate::clock::parse_nanos;
use crate::expr::error::{ExprError, Result};
use crate::expr::quantity::Quantity;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    function("add", &[Any, Any], |call| add(call.value(0), call.value(1))),
    function("divide", &[Any, Any], divide),
    function("modulo", &[Any, Any], modulo),
    function("multiply", &[Any, Any], multiply),
    function("subtract", &[Any, Any], subtract),
    function("sum", &[List], sum),
];

#[derive(Clone, Copy)]
enum Operand {
    Number(f64),
    Quantity(Quantity),
    /// In nanoseconds.
    Duration(i64),
}

impl Operand {
    /// A text that can be read either way, such as `30m`, is a quantity.
    fn read(value: &Value) -> Result<Self> {
        if let Some(number) = value.as_f64() {
            return Ok(Self::Number(number));
        }
        if let Some(quantity) = Quantity::parse(value.text()) {
            return Ok(Self::Quantity(quantity));
        }
        if let Some(nanos) = parse_nanos(value.text()) {
            return Ok(Self::Duration(nanos));
        }
        let found = value.type_name();
        Err(ExprError::new(format!(
            "expected a number, a quantity or a duration, found another {found}"
        )))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Number(_) => "a number",
            Self::Quantity(_) => "a quantity",
            Self::Duration(_) => "a duration",
        }
    }

    fn is_zero(self) -> bool {
        match self {
            Self::Number(number) => number == 0.0,
            Self::Quantity(quantity) => quantity.nanos == 0,
            Self::Duration(nanos) => nanos == 0,
        }
    }
}

fn operands(left: &Value, right: &Value) -> Result<(Operand, Operand)> {
    Ok((Operand::read(left)?, Operand::read(right)?))
}

fn division_operands(call: &Call) -> Result<(Operand, Operand)> {
    let (dividend, divisor) = operands(call.value(0), call.value(1))?;
    if divisor.is_zero() {
        Err(ExprError::new("division by zero"))
    } else {
        Ok((dividend, divisor))
    }
}

fn mismatch((left, right): (Operand, Operand)) -> ExprError {
    let error = ExprError::new(format!(
        "it does not take {} and {}",
        left.name(),
        right.name()
    ));
    match (left, right) {
        (Operand::Quantity(_), Operand::Duration(_))
        | (Operand::Duration(_), Operand::Quantity(_)) => {
            error.with_help("'30m' is a quantity: write '30m0s' for a duration")
        }
        _ => error,
    }
}

/// The exact result where both are integers and it fits, or else the approximate one.
fn number(
    left: &Value,
    right: &Value,
    exact: fn(i64, i64) -> Option<i64>,
    approximate: f64,
) -> Result<Value> {
    Ok(left
        .as_i64()
        .zip(right.as_i64())
        .and_then(|(a, b)| exact(a, b))
        .map_or(Value::Float(approximate), Value::Int))
}

fn quantity(result: Result<Quantity>) -> Result<Value> {
    Ok(result?.to_string().into())
}

fn duration(nanos: Option<i64>) -> Result<Value> {
    Ok(format_duration(nanos.ok_or_else(|| ExprError::new("the duration is too long"))?).into())
}

fn seconds(nanos: i64) -> f64 {
    nanos as f64 / 1e9
}

fn from_seconds(seconds: f64) -> Result<Value> {
    duration(Value::Float((seconds * 1e9).trunc()).as_i64())
}

fn factor(number: f64) -> Result<Quantity> {
    Quantity::parse(&number.to_string())
        .ok_or_else(|| ExprError::new("the number is too large for a quantity"))
}

fn add(left: &Value, right: &Value) -> Result<Value> {
    match operands(left, right)? {
        (Operand::Number(a), Operand::Number(b)) => number(left, right, i64::checked_add, a + b),
        (Operand::Quantity(a), Operand::Quantity(b)) => quantity(a.plus(b)),
        (Operand::Duration(a), Operand::Duration(b)) => duration(a.checked_add(b)),
        other => Err(mismatch(other)),
    }
}

fn sum(call: &Call) -> Result<Value> {
    let Some((first, rest)) = call.items(0).split_first() else {
        return Err(call.invalid(0, "an array with at least one element"));
    };
    rest.iter()
        .try_fold(first.clone(), |total, next| add(&total, next))
}

fn subtract(call: &Call) -> Result<Value> {
    let left = call.value(0);
    let right = call.value(1);
    match operands(left, right)? {
        (Operand::Number(a), Operand::Number(b)) => number(left, right, i64::checked_sub, a - b),
        (Operand::Quantity(a), Operand::Quantity(b)) => quantity(a.minus(b)),
        (Operand::Duration(a), Operand::Duration(b)) => duration(a.checked_sub(b)),
        other => Err(mismatch(other)),
    }
}

fn multiply(call: &Call) -> Result<Value> {
    let left = call.value(0);
    let right = call.value(1);
    match operands(left, right)? {
        (Operand::Number(a), Operand::Number(b)) => number(left, right, i64::checked_mul, a * b),
        (Operand::Quantity(a), Operand::Number(b)) | (Operand::Number(b), Operand::Quantity(a)) => {
            quantity(a.times(factor(b)?))
        }
        (Operand::Duration(a), Operand::Number(b)) | (Operand::Number(b), Operand::Duration(a)) => {
            from_seconds(seconds(a) * b)
        }
        other => Err(mismatch(other)),
    }
}

fn divide(call: &Call) -> Result<Value> {
    match division_operands(call)? {
        (Operand::Number(a), Operand::Number(b)) => Ok((a / b).into()),
        (Operand::Quantity(a), Operand::Quantity(b)) => Ok((a.as_f64() / b.as_f64()).into()),
        (Operand::Duration(a), Operand::Duration(b)) => Ok((seconds(a) / seconds(b)).into()),
        (Operand::Quantity(a), Operand::Number(b)) => quantity(a.over(factor(b)?)),
        (Operand::Duration(a), Operand::Number(b)) => from_seconds(seconds(a) / b),
        other => Err(mismatch(other)),
    }
}

fn modulo(call: &Call) -> Result<Value> {
    match division_operands(call)? {
        (Operand::Number(_), Operand::Number(_)) => {
            Ok(call.integer(0)?.wrapping_rem(call.integer(1)?).into())
        }
        (Operand::Quantity(a), Operand::Quantity(b)) => quantity(
            a.remainder(b)
                .ok_or_else(|| ExprError::new("both quantities must be whole numbers")),
        ),
        (Operand::Duration(a), Operand::Duration(b)) => duration(a.checked_rem(b)),
        other => Err(mismatch(other)),
    }
}
