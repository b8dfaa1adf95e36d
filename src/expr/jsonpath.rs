//! kubectl's dialect of JSONPath, as far as `wait` takes it: one path, with no `range` and no text
//! around it.

use std::cmp::Ordering;

use super::error::{ExprError, Result};
use super::limits::{MAX_DEPTH, too_deep};
use crate::value::Value;

#[derive(Debug)]
pub struct JsonPath(Vec<Segment>);

#[derive(Debug)]
enum Segment {
    Field(String),
    /// `*`
    Children,
    /// `..`
    Descendants,
    Index(i64),
    Slice(Option<i64>, Option<i64>),
    Filter(JsonPath, Option<(&'static str, Value)>),
}

const OPERATORS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];

impl JsonPath {
    /// The braces and the first dot may be left out.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().trim_matches(['\'', '"']);
        let inside = text
            .strip_prefix('{')
            .and_then(|text| text.strip_suffix('}'))
            .unwrap_or(text)
            .trim();
        let mut rest = inside.strip_prefix('$').unwrap_or(inside);
        match Self::read(&mut rest, 0)? {
            path if rest.is_empty() && !path.0.is_empty() => Ok(path),
            _ => Err(unexpected(rest)),
        }
    }

    fn read(rest: &mut &str, depth: usize) -> Result<Self> {
        let mut segments = Vec::new();
        loop {
            if depth + segments.len() > MAX_DEPTH {
                return Err(too_deep(MAX_DEPTH));
            }
            if take(rest, "[") {
                segments.push(bracket(rest, depth + segments.len())?);
                continue;
            }
            let is_deep = take(rest, "..");
            segments.extend(is_deep.then_some(Segment::Descendants));
            if !is_deep && !take(rest, ".") && (depth > 0 || !segments.is_empty()) {
                return Ok(Self(segments));
            }
            match name(rest) {
                name if name == "*" => segments.push(Segment::Children),
                name if !name.is_empty() => segments.push(Segment::Field(name)),
                _ if rest.starts_with('[') => {}
                _ => return Err(unexpected(rest)),
            }
        }
    }

    pub fn find<'a>(&self, root: &'a Value) -> Vec<&'a Value> {
        self.0.iter().fold(vec![root], |found, segment| {
            found
                .into_iter()
                .flat_map(|value| segment.select(value))
                .collect()
        })
    }
}

fn unexpected(rest: &str) -> ExprError {
    let place = rest
        .chars()
        .next()
        .map_or_else(|| "end".to_owned(), |next| format!("`{next}`"));
    ExprError::new(format!("unexpected {place}"))
        .with_help("write one path, such as {.status.conditions[?(@.type==\"Ready\")].status}")
}

fn take(rest: &mut &str, token: &str) -> bool {
    rest.strip_prefix(token)
        .map(|after| *rest = after)
        .is_some()
}

/// A backslash lets a name hold a dot.
fn name(rest: &mut &str) -> String {
    let mut name = String::new();
    let mut characters = rest.chars();
    while let Some(character) = characters
        .next()
        .filter(|character| !" .[](){},=!<>".contains(*character))
    {
        name.extend(if character == '\\' {
            characters.next()
        } else {
            Some(character)
        });
        *rest = characters.as_str();
    }
    name
}

fn literal(rest: &mut &str) -> Result<Value> {
    if let Some(quote) = ["'", "\""].into_iter().find(|quote| take(rest, quote)) {
        let (text, after) = rest.split_once(quote).ok_or_else(|| unexpected(""))?;
        *rest = after;
        return Ok(text.into());
    }
    let (word, after) = rest.split_at(rest.find([')', ']', ':', ' ']).unwrap_or(rest.len()));
    let value = if word.is_empty() {
        Ok(Value::Null)
    } else {
        serde_json::from_str(word).map_err(|_| unexpected(rest))
    };
    *rest = after;
    value
}

fn bracket(rest: &mut &str, depth: usize) -> Result<Segment> {
    let segment = if take(rest, "*") {
        Segment::Children
    } else if take(rest, "?(") {
        *rest = rest
            .trim_start()
            .strip_prefix('@')
            .ok_or_else(|| unexpected(rest))?;
        let path = JsonPath::read(rest, depth + 1)?;
        *rest = rest.trim_start();
        let operator = OPERATORS.into_iter().find(|operator| take(rest, operator));
        *rest = rest.trim_start();
        let test = operator
            .map(|operator| literal(rest).map(|value| (operator, value)))
            .transpose()?;
        *rest = rest
            .trim_start()
            .strip_prefix(')')
            .ok_or_else(|| unexpected(rest))?;
        Segment::Filter(path, test)
    } else {
        match (literal(rest)?, take(rest, ":")) {
            (Value::Text(name), false) => Segment::Field(name.replace("\\.", ".")),
            (Value::Int(index), false) => Segment::Index(index),
            (start, true) => Segment::Slice(start.as_i64(), literal(rest)?.as_i64()),
            _ => return Err(unexpected(rest)),
        }
    };
    if take(rest, "]") {
        Ok(segment)
    } else {
        Err(unexpected(rest))
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .items()
        .iter()
        .chain(value.entries().map(|(_, child)| child))
}

impl Segment {
    fn select<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        let items = value.items();
        let place = |index: i64| {
            if index < 0 {
                items.len().checked_sub(index.unsigned_abs() as usize)
            } else {
                Some(index as usize)
            }
        };
        match self {
            Self::Field(name) => value.get(name).into_iter().collect(),
            Self::Children => children(value).collect(),
            Self::Descendants => [value]
                .into_iter()
                .chain(children(value).flat_map(|child| self.select(child)))
                .collect(),
            Self::Index(index) => place(*index)
                .and_then(|index| items.get(index))
                .into_iter()
                .collect(),
            Self::Slice(start, end) => {
                let end = end.map_or(items.len(), |end| place(end).unwrap_or(0));
                items
                    .iter()
                    .take(end)
                    .skip(start.and_then(place).unwrap_or(0))
                    .collect()
            }
            Self::Filter(path, test) => {
                let passes = |found: &Value| {
                    test.as_ref()
                        .is_none_or(|(operator, value)| compare(found, operator, value))
                };
                items
                    .iter()
                    .filter(|item| path.find(item).into_iter().any(passes))
                    .collect()
            }
        }
    }
}

fn compare(left: &Value, operator: &str, right: &Value) -> bool {
    let numbers = left
        .as_f64()
        .zip(right.as_f64())
        .and_then(|(left, right)| left.partial_cmp(&right));
    match (
        operator,
        numbers.or_else(|| Some(left.as_str()?.cmp(right.as_str()?))),
    ) {
        ("==", _) => left == right,
        ("!=", _) => left != right,
        (_, Some(Ordering::Equal)) => operator.ends_with('='),
        (_, Some(order)) => operator.starts_with('<') == order.is_lt(),
        (_, None) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn paths_are_read_as_kubectl_reads_them() {
        let object = value!({"a": {"b.c": 1, "list": [{"type": "A", "n": 1}, {"type": "B", "n": 2, "on": true}]}});
        let found = |path| {
            JsonPath::parse(path)
                .unwrap()
                .find(&object)
                .into_iter()
                .cloned()
                .collect::<Value>()
                .to_string()
        };
        for (path, expected) in [
            (r"{.a.b\.c}", "[1]"),
            ("a['b.c']", "[1]"),
            ("{.a.list[?(@.type==\"B\")].n}", "[2]"),
            ("{.a.list[?(@.n <= 1)].type}", r#"["A"]"#),
            ("$.a.list[?(@.on)].n", "[2]"),
            ("{.a.list[-1].n}", "[2]"),
            ("{.a.list[:1].n}", "[1]"),
            ("{.a.list[*].n}", "[1,2]"),
            ("{..n}", "[1,2]"),
            ("{.a.list[5]}", "[]"),
        ] {
            assert_eq!(found(path), expected, "{path}");
        }
        for bad in [
            "",
            "{}",
            "{.a[}",
            "{.a} {.b}",
            "{.a[?(@.b==)}",
            "{range .a}",
            &".a[?(@".repeat(100_000),
        ] {
            assert!(JsonPath::parse(bad).is_err(), "{bad:.30}");
        }
    }
}
