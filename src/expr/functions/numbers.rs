//! Functions of plain numbers.

use std::cmp::Ordering;

use super::call::Call;
use super::signature::Type::{ListOf, Number};
use super::signature::{Function, function};
use crate::expr::error::Result;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    function("abs", &[Number], |call| {
        Ok(exact_or(call.value(0), i64::checked_abs, f64::abs))
    }),
    function("avg", &[ListOf(&Number)], average),
    function("ceil", &[Number], |call| {
        Ok(exact_or(call.value(0), Some, f64::ceil))
    }),
    function("floor", &[Number], |call| {
        Ok(exact_or(call.value(0), Some, f64::floor))
    }),
    function("round", &[Number, Number], round),
];

/// `None` unless both are numbers, and neither is NaN.
pub fn compare_numbers(left: &Value, right: &Value) -> Option<Ordering> {
    match (left.as_i64(), right.as_i64()) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}

fn exact_or(number: &Value, on_integer: fn(i64) -> Option<i64>, on_float: fn(f64) -> f64) -> Value {
    number
        .as_i64()
        .and_then(on_integer)
        .map_or_else(|| number.as_f64().map(on_float).into(), Value::Int)
}

fn average(call: &Call) -> Result<Value> {
    let numbers = call.items(0);
    if numbers.is_empty() {
        return Ok(Value::Null);
    }
    let total: f64 = numbers.iter().filter_map(Value::as_f64).sum();
    Ok((total / numbers.len() as f64).into())
}

fn round(call: &Call) -> Result<Value> {
    let scale = 10_f64.powf(call.count(1)? as f64);
    let rounded = (call.number(0) * scale).round() / scale;
    Ok(if rounded.is_finite() {
        rounded.into()
    } else {
        call.value(0).clone()
    })
}
