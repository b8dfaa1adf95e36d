//! kubectl's dialect of JSONPath, as far as `wait` takes it: one path, with no `range` and no text
//! around it.
//!
//! Where kubectl can read a path, it selects the same here, and is an error here where it is one
//! there. A few spellings that kubectl cannot read are taken too, since their meaning is plain.

mod parser;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use super::error::{ExprError, Result};
use crate::value::Value;

#[derive(Debug)]
pub struct JsonPath(Vec<Segment>);

#[derive(Debug)]
enum Segment {
    Field(String),
    /// `['a.b']`. kubectl reads what is between the quotes as a path. Where that finds nothing, it
    /// is taken as one key, which is what its writer most likely meant.
    Quoted {
        path: JsonPath,
        key: String,
    },
    /// `.*`
    Children,
    /// `..`
    Descendants,
    Index(i64),
    Slice(Slice),
    /// `[a,b]`
    Union(Vec<Segment>),
    /// `[?(@.a)]`
    Having(Operand),
    /// `[?(@.a == 1)]`
    Comparing(Operand, Comparison, Operand),
}

#[derive(Debug)]
struct Slice {
    start: Option<i64>,
    end: Option<i64>,
    step: usize,
}

#[derive(Debug)]
enum Operand {
    /// From the element that is being filtered.
    Path(JsonPath),
    Literal(Value),
}

#[derive(Clone, Copy, Debug)]
enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl JsonPath {
    /// The braces and the first dot may be left out.
    pub fn parse(text: &str) -> Result<Self> {
        parser::parse(text)
    }

    /// Splits `PATH=VALUE`, as kubectl's `--for=jsonpath=` does. An `=` in a filter is the path's.
    pub fn split_value(text: &str) -> (&str, Option<&str>) {
        parser::split_value(text)
    }

    /// A value that the path found, as kubectl spells it to compare it. A list and a map have no
    /// such spelling.
    pub fn spell(value: &Value) -> Option<String> {
        Some(match value {
            Value::List(_) | Value::Map(_) => return None,
            Value::Null => "<nil>".to_owned(),
            Value::Text(text) => text.to_string(),
            Value::Float(number) => spell_float(*number),
            Value::Bool(_) | Value::Int(_) => value.to_string(),
        })
    }

    /// A field that is absent gives nothing. An error means that the path does not suit the value.
    pub fn find<'a>(&self, root: &'a Value) -> Result<Vec<&'a Value>> {
        let mut found = vec![root];
        for segment in &self.0 {
            let mut next = Vec::new();
            for value in found {
                segment.select(value, &mut next)?;
                if next.len() > MAX_FOUND {
                    return Err(ExprError::undecided(format!(
                        "it selects more than {MAX_FOUND} values"
                    )));
                }
            }
            found = next;
        }
        Ok(found)
    }
}

/// Unions and `..` multiply what is selected, so a short path could otherwise exhaust the memory.
const MAX_FOUND: usize = 1_000_000;

/// As Go's `%v` does.
fn spell_float(number: f64) -> String {
    if let Some((digits, exponent)) = format!("{number:e}").split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
        && !(-4..21).contains(&exponent)
    {
        return format!("{digits}e{exponent:+03}");
    }
    number.to_string()
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let of_a_map = value.entries().map(|(_, child)| child);
    value.items().iter().chain(of_a_map)
}

fn elements(value: &Value) -> Result<&[Value]> {
    value.as_list().ok_or_else(|| {
        let found = value.type_name();
        ExprError::new(format!(
            "brackets need an array, but the type there is {found}"
        ))
    })
}

/// A negative index counts from the end.
fn position(index: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 {
        length.checked_sub(distance)
    } else {
        Some(distance)
    }
}

fn out_of_bounds(length: usize) -> ExprError {
    ExprError::new(format!(
        "an index is out of bounds for an array of {length}"
    ))
}

impl Segment {
    fn select<'a>(&self, value: &'a Value, found: &mut Vec<&'a Value>) -> Result<()> {
        match self {
            Self::Field(name) => found.extend(value.get(name)),
            Self::Quoted { path, key } => {
                let nested = path.find(value)?;
                if nested.is_empty() {
                    found.extend(value.get(key));
                }
                found.extend(nested);
            }
            Self::Children => found.extend(children(value)),
            Self::Descendants => {
                if children(value).next().is_some() || !value.text().is_empty() {
                    found.push(value);
                }
                for child in children(value) {
                    self.select(child, found)?;
                }
            }
            Self::Index(_) | Self::Slice(_) if value.is_null() => {}
            Self::Index(index) => {
                let items = elements(value)?;
                let item = position(*index, items.len()).and_then(|index| items.get(index));
                found.push(item.ok_or_else(|| out_of_bounds(items.len()))?);
            }
            Self::Slice(slice) => {
                found.extend(slice.range(elements(value)?)?.iter().step_by(slice.step))
            }
            Self::Union(members) => {
                for member in members {
                    member.select(value, found)?;
                }
            }
            Self::Having(operand) => {
                for item in elements(value)? {
                    // kubectl does not take an element that the path does not suit as an error here.
                    if operand.values(item).is_ok_and(|values| !values.is_empty()) {
                        found.push(item);
                    }
                }
            }
            Self::Comparing(left, comparison, right) => {
                for item in elements(value)? {
                    if let Some(left) = left.one_value(item)?
                        && let Some(right) = right.one_value(item)?
                        && comparison.holds(left, right)?
                    {
                        found.push(item);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Slice {
    fn range<'a>(&self, items: &'a [Value]) -> Result<&'a [Value]> {
        let length = items.len();
        let start = self.start.map_or(Some(0), |start| position(start, length));
        let end = self.end.map_or(Some(length), |end| position(end, length));
        match (start, end) {
            // To ask for no elements is never out of bounds.
            (Some(start), Some(end)) if start == end => Ok(&[]),
            (Some(start), Some(end)) => items.get(start..end).ok_or_else(|| out_of_bounds(length)),
            _ => Err(out_of_bounds(length)),
        }
    }
}

impl Operand {
    fn values<'a>(&'a self, element: &'a Value) -> Result<Vec<&'a Value>> {
        match self {
            Self::Path(path) => path.find(element),
            Self::Literal(value) => Ok(vec![value]),
        }
    }

    fn one_value<'a>(&'a self, element: &'a Value) -> Result<Option<&'a Value>> {
        match self.values(element)?[..] {
            [] => Ok(None),
            [value] => Ok(Some(value)),
            _ => Err(ExprError::new(
                "a filter can compare only one value at a time",
            )),
        }
    }
}

impl Comparison {
    /// Both sides must have one type. To kubectl, `1` and `1.0` have different ones.
    fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        let is_equality = matches!(self, Self::Equal | Self::NotEqual);
        let order: Ordering = match (left, right) {
            (Value::Text(left), Value::Text(right)) => left.cmp(right),
            (Value::Int(left), Value::Int(right)) => left.cmp(right),
            (Value::Float(left), Value::Float(right)) => left.total_cmp(right),
            (Value::Bool(left), Value::Bool(right)) if is_equality => left.cmp(right),
            _ => {
                let left = type_name(left);
                let right = type_name(right);
                return Err(ExprError::new(format!(
                    "the filter cannot compare {left} with {right}"
                )));
            }
        };
        Ok(match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        })
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Int(_) => "integer",
        Value::Float(_) => "float",
        other => other.type_name(),
    }
}
