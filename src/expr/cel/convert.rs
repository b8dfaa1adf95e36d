//! kerf's values to CEL's, and back.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use cel::Value as Cel;
use cel::objects::{Key, Map, Opaque, OptionalValue};

use crate::expr::error::{ExprError, Result};
use crate::expr::functions::format_duration;
use crate::expr::limits::StepBudget;
use crate::value::Value;

/// A value of one of Kubernetes' types, held as its text.
#[derive(Debug)]
pub struct Typed {
    pub name: &'static str,
    pub text: String,
    /// Two of one type are equal if this is.
    pub identity: String,
}

impl PartialEq for Typed {
    fn eq(&self, other: &Self) -> bool {
        (self.name, &self.identity) == (other.name, &other.identity)
    }
}

impl Eq for Typed {}

impl Opaque for Typed {
    fn runtime_type_name(&self) -> &str {
        self.name
    }
}

pub fn typed(name: &'static str, text: impl ToString) -> Cel {
    Cel::Opaque(Arc::new(Typed {
        name,
        text: text.to_string(),
        identity: text.to_string(),
    }))
}

pub fn as_typed(value: &Cel) -> Option<&Typed> {
    if let Cel::Opaque(opaque) = value {
        opaque.downcast_ref()
    } else {
        None
    }
}

pub fn optional(value: Option<Cel>) -> Cel {
    Cel::Opaque(Arc::new(
        value.map_or_else(OptionalValue::none, OptionalValue::of),
    ))
}

pub fn list(items: impl IntoIterator<Item = Cel>) -> Cel {
    Cel::List(Arc::new(items.into_iter().collect()))
}

pub fn map(entries: impl IntoIterator<Item = (String, Cel)>) -> Cel {
    let entries: HashMap<Key, Cel> = entries
        .into_iter()
        .map(|(key, value)| (Key::String(key.into()), value))
        .collect();
    Cel::Map(Map {
        map: entries.into(),
    })
}

pub fn to_cel(value: &Value) -> Cel {
    match value {
        Value::Null => Cel::Null,
        Value::Bool(flag) => Cel::Bool(*flag),
        Value::Int(number) => Cel::Int(*number),
        Value::Float(number) => Cel::Float(*number),
        Value::Text(text) => super::text(&**text),
        Value::List(items) => list(items.iter().map(to_cel)),
        Value::Map(entries) => map(entries
            .iter()
            .map(|(key, value)| (key.to_owned(), to_cel(value)))),
    }
}

/// The budget pays for its size.
pub fn from_cel(value: &Cel, budget: &StepBudget) -> Result<Value> {
    let converted = match value {
        Cel::Null => Value::Null,
        Cel::Bool(flag) => (*flag).into(),
        Cel::Int(number) => (*number).into(),
        Cel::UInt(number) => {
            i64::try_from(*number).map_or(Value::Float(*number as f64), Value::Int)
        }
        Cel::Float(number) if number.is_finite() => (*number).into(),
        Cel::String(text) => text.as_str().into(),
        Cel::Bytes(bytes) => base64::engine::general_purpose::STANDARD
            .encode(&**bytes)
            .into(),
        Cel::Duration(duration) => {
            format_duration(duration.num_nanoseconds().unwrap_or(i64::MAX)).into()
        }
        Cel::Timestamp(time) => time
            .to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true)
            .into(),
        Cel::List(items) => items
            .iter()
            .map(|item| from_cel(item, budget))
            .collect::<Result<_>>()?,
        Cel::Map(entries) => {
            let entries = entries
                .map
                .iter()
                .map(|(key, value)| Ok((key.to_string(), from_cel(value, budget)?)));
            Value::Map(entries.collect::<Result<_>>()?)
        }
        Cel::Opaque(opaque) => match (opaque.downcast_ref::<OptionalValue>(), as_typed(value)) {
            (Some(optional), _) => {
                return optional
                    .value()
                    .map_or(Ok(Value::Null), |value| from_cel(value, budget));
            }
            (_, Some(typed)) => typed.text.as_str().into(),
            _ => opaque.runtime_type_name().into(),
        },
        _ => return Err(ExprError::new("the result is no JSON value")),
    };
    budget.build(&converted)?;
    Ok(converted)
}
