//! Functions that search, order, group and combine arrays.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::call::Call;
use super::numbers::compare_numbers;
use super::signature::Type::{Any, List, ListOf, Number, Object, OneOf, Reference, Text};
use super::signature::{Function, Type, function};
use crate::expr::error::{ExprError, Result};
use crate::value::Value;

const SORTABLE: Type = OneOf(&[ListOf(&Number), ListOf(&Text)]);

pub const FUNCTIONS: &[Function] = &[
    function("at", &[List, Number], at).in_constant_time(),
    function("contains", &[OneOf(&[List, Text]), Any], contains),
    function("group_by", &[List, Reference], group_by),
    function("join", &[Text, ListOf(&Text)], join),
    function("length", &[OneOf(&[Text, List, Object])], length).in_constant_time(),
    function("map", &[Reference, List], |call| {
        Ok(call.map(0, call.items(1))?.into())
    }),
    function("max", &[SORTABLE], |call| {
        extreme(call, call.items(0), Ordering::Greater)
    }),
    function("max_by", &[List, Reference], |call| {
        extreme(call, &sort_keys(call)?, Ordering::Greater)
    }),
    function("min", &[SORTABLE], |call| {
        extreme(call, call.items(0), Ordering::Less)
    }),
    function("min_by", &[List, Reference], |call| {
        extreme(call, &sort_keys(call)?, Ordering::Less)
    }),
    function("not_null", &[Any], not_null)
        .repeating()
        .in_constant_time(),
    function("reverse", &[OneOf(&[List, Text])], reverse),
    function("sort", &[SORTABLE], |call| sorted(call, call.items(0))),
    function("sort_by", &[List, Reference], |call| {
        sorted(call, &sort_keys(call)?)
    }),
    function("zip", &[List, List], zip).repeating(),
];

fn at(call: &Call) -> Result<Value> {
    let items = call.items(0);
    let index = call.number(1) as i64;
    let element = usize::try_from(index)
        .ok()
        .and_then(|index| items.get(index));
    element.cloned().ok_or_else(|| {
        ExprError::new(format!(
            "the index is out of range for an array of {}",
            items.len()
        ))
    })
}

fn contains(call: &Call) -> Result<Value> {
    let wanted = call.value(1);
    if let Some(text) = call.value(0).as_str() {
        return Ok(wanted
            .as_str()
            .is_some_and(|part| text.contains(part))
            .into());
    }
    for item in call.items(0) {
        if call.budget.equal(item, wanted)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn group_by(call: &Call) -> Result<Value> {
    let items = call.items(0);
    if items.is_empty() {
        return Ok(Value::Null);
    }
    let keys = call.map(1, items)?;
    let mut groups: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for (item, key) in items.iter().zip(&keys) {
        let wrong = || {
            ExprError::new(format!(
                "invalid type for a key: expected string, found {}",
                key.type_name()
            ))
        };
        call.budget.build(key)?;
        groups
            .entry(key.as_str().ok_or_else(wrong)?)
            .or_default()
            .push(item.clone());
    }
    let groups = groups
        .into_iter()
        .map(|(key, members)| (key, members.into()));
    Ok(Value::Map(groups.collect()))
}

fn join(call: &Call) -> Result<Value> {
    let parts: Vec<_> = call.items(1).iter().map(Value::text).collect();
    call.budget.build_text(
        parts
            .iter()
            .map(|part| part.len() + call.text(0).len())
            .sum(),
    )?;
    Ok(parts.join(call.text(0)).into())
}

fn length(call: &Call) -> Result<Value> {
    Ok(match call.value(0) {
        Value::List(items) => items.len().into(),
        Value::Map(map) => map.len().into(),
        text => {
            call.budget.read(text)?;
            text.text().chars().count().into()
        }
    })
}

fn not_null(call: &Call) -> Result<Value> {
    Ok(call
        .values()
        .find(|value| !value.is_null())
        .cloned()
        .unwrap_or_default())
}

fn reverse(call: &Call) -> Result<Value> {
    Ok(match call.value(0) {
        Value::Text(text) => text.chars().rev().collect::<String>().into(),
        list => list.items().iter().rev().cloned().collect(),
    })
}

/// A lone element needs no order, so its key may be anything.
fn sort_keys(call: &Call) -> Result<Vec<Value>> {
    let keys = call.map(1, call.items(0))?;
    let sortable = |key: &&Value| {
        matches!(key.type_name(), "number" | "string") && key.type_name() == keys[0].type_name()
    };
    match keys.iter().find(|key| !sortable(key)) {
        Some(odd) if keys.len() > 1 => Err(ExprError::new(format!(
            "invalid type for a key: expected all numbers or all strings, found {}",
            odd.type_name()
        ))),
        _ => Ok(keys),
    }
}

/// A total order on numbers, with NaN last, or on strings.
fn order(a: &Value, b: &Value) -> Ordering {
    let is_nan = |value: &Value| value.as_f64().is_some_and(f64::is_nan);
    compare_numbers(a, b).unwrap_or_else(|| (is_nan(a), a.text()).cmp(&(is_nan(b), b.text())))
}

/// Of elements with equal keys, the first.
fn extreme(call: &Call, keys: &[Value], wanted: Ordering) -> Result<Value> {
    for key in keys {
        call.budget.read(key)?;
    }
    let mut best: Option<(&Value, &Value)> = None;
    for (key, item) in keys.iter().zip(call.items(0)) {
        if best.is_none_or(|(best_key, _)| order(key, best_key) == wanted) {
            best = Some((key, item));
        }
    }
    Ok(best.map(|(_, item)| item.clone()).into())
}

fn sorted(call: &Call, keys: &[Value]) -> Result<Value> {
    for key in keys {
        call.budget.build(key)?;
    }
    let mut pairs: Vec<_> = keys.iter().zip(call.items(0)).collect();
    pairs.sort_by(|(a, _), (b, _)| order(a, b));
    Ok(pairs.into_iter().map(|(_, item)| item.clone()).collect())
}

fn zip(call: &Call) -> Result<Value> {
    let shortest = call
        .values()
        .map(|list| list.items().len())
        .min()
        .unwrap_or_default();
    call.budget.spend(shortest * call.arguments.len())?;
    Ok((0..shortest)
        .map(|index| {
            call.values()
                .map(|list| list[index].clone())
                .collect::<Value>()
        })
        .collect())
}
