//! Functions that take objects apart and build them.

use std::sync::Arc;

use super::call::Call;
use super::convert::scalar_text;
use super::signature::Type::{List, ListOf, Number, Object, OneOf, Text};
use super::signature::{Function, function};
use crate::expr::error::Result;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    function("from_items", &[ListOf(&List)], from_items),
    function("items", &[OneOf(&[Object, List]), Text, Text], items),
    function("keys", &[Object], keys),
    function("label_match", &[Object, Object], label_match),
    function(
        "lookup",
        &[OneOf(&[Object, List]), OneOf(&[Text, Number])],
        lookup,
    )
    .in_constant_time(),
    function("merge", &[Object], merge).repeating(),
    function("object_from_lists", &[List, List], object_from_lists),
    function("values", &[Object], |call| {
        Ok(call
            .value(0)
            .entries()
            .map(|(_, value)| value.clone())
            .collect())
    }),
];

/// Pays for each key, as it is copied.
fn object<'a>(
    call: &Call,
    entries: impl IntoIterator<Item = (&'a str, &'a Value)>,
) -> Result<Value> {
    let copy = |(key, value): (&'a str, &Value)| {
        call.budget.spend(1)?;
        call.budget.build_text(key.len())?;
        Ok((key, value.clone()))
    };
    entries
        .into_iter()
        .map(copy)
        .collect::<Result<_>>()
        .map(Value::Map)
}

fn from_items(call: &Call) -> Result<Value> {
    let entries = call.items(0).iter().map(|pair| match pair.items() {
        [Value::Text(key), value] => Ok((&**key, value)),
        _ => Err(call.invalid(0, "an array of [string, value] pairs")),
    });
    object(call, entries.collect::<Result<Vec<_>>>()?)
}

/// Unlike `keys` and `values`, it goes in byte order even where keys are numbers, as it does in
/// Chainsaw.
fn items(call: &Call) -> Result<Value> {
    let mut entries: Vec<_> = call.value(0).entries().collect();
    entries.sort_by_key(|(key, _)| *key);
    let named = entries
        .into_iter()
        .map(|(key, value)| (Value::from(key), value));
    let numbered = call
        .items(0)
        .iter()
        .enumerate()
        .map(|(index, value)| (Value::from(index), value));
    let pair = |(key, value): (Value, &Value)| {
        call.budget.build(&key)?;
        object(call, [(call.text(1), &key), (call.text(2), value)])
    };
    named.chain(numbered).map(pair).collect()
}

fn keys(call: &Call) -> Result<Value> {
    let mut keys = Vec::new();
    for (key, _) in call.value(0).entries() {
        call.budget.build_text(key.len())?;
        keys.push(Value::from(key));
    }
    Ok(keys.into())
}

fn label_match(call: &Call) -> Result<Value> {
    call.budget.walk(call.value(0))?;
    Ok(call
        .value(0)
        .entries()
        .all(|(key, wanted)| call.value(1).get(key) == Some(wanted))
        .into())
}

fn lookup(call: &Call) -> Result<Value> {
    match (call.value(0), call.value(1)) {
        (Value::Map(map), Value::Text(key)) => Ok(map.get(key).cloned().into()),
        (Value::Map(_), _) => Err(call.invalid(1, "a string, to look in an object")),
        (list, _) => Ok(usize::try_from(call.integer(1)?)
            .ok()
            .map(|index| list[index].clone())
            .into()),
    }
}

fn merge(call: &Call) -> Result<Value> {
    object(call, call.values().flat_map(Value::entries))
}

fn object_from_lists(call: &Call) -> Result<Value> {
    let entries = call.items(0).iter().enumerate().map(|(index, key)| {
        call.budget.build(key)?;
        let key = scalar_text(key)
            .ok_or_else(|| call.invalid(0, "an array of strings, numbers or booleans"))?;
        Ok((Arc::<str>::from(key), call.value(1)[index].clone()))
    });
    entries.collect::<Result<_>>().map(Value::Map)
}
