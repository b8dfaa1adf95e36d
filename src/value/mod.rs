//! JSON values as every other module passes them around: immutable, and cheap to clone.

mod json;
mod map;

use std::sync::Arc;

pub use map::Map;

/// A JSON value. Numbers are equal by value, so `2` equals `2.0`.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    List(Arc<[Value]>),
    Map(Map),
}

static NULL: Value = Value::Null;

/// Builds a [`Value`] with the syntax of `serde_json::json!`.
macro_rules! value {
    ($($json:tt)+) => { $crate::value::Value::from(serde_json::json!($($json)+)) };
}
pub(crate) use value;

impl Value {
    /// The field of a map, or `None` if it is absent or this is no map.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self {
            Some(*flag)
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The text, or `""` for anything else.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// A whole number, however it is stored.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(number) => Some(number),
            Self::Float(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
                Some(number as i64)
            }
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self {
            Some(items)
        } else {
            None
        }
    }

    /// The elements of a list, or none for anything else.
    pub fn items(&self) -> &[Value] {
        self.as_list().unwrap_or_default()
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self {
            Some(map)
        } else {
            None
        }
    }

    /// The entries of a map, or none for anything else.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_map().into_iter().flat_map(Map::iter)
    }

    /// The name of the type, as JMESPath's `type` gives it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Int(_) | Self::Float(_) => "number",
            Self::Text(_) => "string",
            Self::List(_) => "array",
            Self::Map(_) => "object",
        }
    }

    /// A copy whose whole numbers are floats, as are those of a test and of its values in Chainsaw.
    /// Only CEL can tell.
    pub fn with_floats(&self) -> Value {
        match self {
            Self::Int(number) if number.unsigned_abs() < 1 << 53 => Self::Float(*number as f64),
            Self::List(items) => items.iter().map(Self::with_floats).collect(),
            Self::Map(map) => Self::Map(
                map.iter()
                    .map(|(key, value)| (key, value.with_floats()))
                    .collect(),
            ),
            other => other.clone(),
        }
    }

    /// An estimate of its length as JSON, which costs less than writing it.
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(text) => text.len() + 3,
            Self::List(items) => 2 + items.iter().map(Self::weight).sum::<usize>(),
            Self::Map(map) => {
                2 + map
                    .iter()
                    .map(|(key, value)| key.len() + 3 + value.weight())
                    .sum::<usize>()
            }
            _ => 5,
        }
    }

    /// A copy with `value` at `path`. Anything on the way that is not a map becomes one.
    pub fn with(&self, path: &[&str], value: impl Into<Value>) -> Value {
        let Some((key, rest)) = path.split_first() else {
            return value.into();
        };
        let map = self.as_map().cloned().unwrap_or_default();
        Self::Map(map.with(key, self[*key].with(rest, value)))
    }

    /// A copy with nothing at `path`.
    pub fn without(&self, path: &[&str]) -> Value {
        match (self, path) {
            (Self::Map(map), [key]) => Self::Map(map.without(key)),
            (Self::Map(map), [key, rest @ ..]) => match map.get(key) {
                Some(inner) => Self::Map(map.with(key, inner.without(rest))),
                None => self.clone(),
            },
            _ => self.clone(),
        }
    }

    /// A copy with `other` laid over it: maps merge at every depth, and anything else is replaced.
    pub fn merged(&self, other: &Value) -> Value {
        let (Self::Map(base), Self::Map(over)) = (self, other) else {
            return other.clone();
        };
        let over = over
            .iter()
            .map(|(key, value)| (key, self[key].merged(value)));
        Self::Map(
            base.iter()
                .map(|(key, value)| (key, value.clone()))
                .chain(over)
                .collect(),
        )
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Int(a), float @ Self::Float(_)) | (float @ Self::Float(_), Self::Int(a)) => {
                float.as_i64() == Some(*a)
            }
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            _ => false,
        }
    }
}

/// The field of a map, or null.
impl std::ops::Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&NULL)
    }
}

/// The element of a list, or null.
impl std::ops::Index<usize> for Value {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.items().get(index).unwrap_or(&NULL)
    }
}

macro_rules! convert {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
convert!(bool => Bool, i64 => Int, f64 => Float, Vec<Value> => List, Map => Map);
convert!(&str => Text, String => Text, Arc<str> => Text);

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        i64::try_from(number).map_or(Self::Float(number as f64), Self::Int)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

/// Values of every type, with the text that YAML is likely to take for something else.
#[cfg(test)]
pub fn arbitrary() -> impl proptest::strategy::Strategy<Value = Value> {
    use proptest::prelude::*;
    let text = || {
        prop_oneof![
            3 => "[ab]",
            1 => "yes|no|null|~|0644|1e3|1_0|0x1|2030-01-01|<<|",
            1 => "[ -~\\né\\t]{0,8}",
        ]
    };
    let numbers = prop_oneof![
        (0_i64..3).prop_map(Value::Int),
        any::<i64>().prop_map(Value::Int),
        (-1e9..1e9).prop_map(Value::Float)
    ];
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        numbers,
        text().prop_map(Value::from)
    ];
    scalar.prop_recursive(3, 24, 4, move |inner| {
        let map = prop::collection::vec((text(), inner.clone()), 0..4)
            .prop_map(|entries| Value::Map(entries.into_iter().collect()));
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            map
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_equal_by_exact_value() {
        assert_eq!(Value::Int(2), Value::Float(2.0));
        assert_ne!(Value::Int((1 << 53) + 1), Value::Float((1u64 << 53) as f64));
        assert_ne!(Value::Int(2), Value::from("2"));
    }

    #[test]
    fn edits_leave_the_original_alone() {
        let original = value!({"a": {"b": 1, "c": [1]}});
        assert_eq!(
            original.with(&["a", "d", "e"], true),
            value!({"a": {"b": 1, "c": [1], "d": {"e": true}}})
        );
        assert_eq!(original.without(&["a", "b"]), value!({"a": {"c": [1]}}));
        assert_eq!(
            original.merged(&value!({"a": {"c": [2]}})),
            value!({"a": {"b": 1, "c": [2]}})
        );
        assert_eq!(original.to_string(), r#"{"a":{"b":1,"c":[1]}}"#);
    }

    #[test]
    fn numbered_keys_come_first_and_in_numeric_order() {
        let map: Value =
            serde_json::from_str(r#"{"b":0,"10":0,"9":0,"1a":0,"09":0,"b":1}"#).unwrap();
        assert_eq!(
            map.entries().map(|(key, _)| key).collect::<Vec<_>>(),
            ["9", "10", "09", "1a", "b"]
        );
        assert_eq!(map["b"], Value::Int(1));
    }
}
