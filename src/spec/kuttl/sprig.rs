//! The functions of Sprig that templates can call. The value that is piped in comes last.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gotmpl::{Result, TemplateError, Value};
use ring::digest;

use super::words;
use crate::value::Value as Json;

/// No manifest needs a longer text or list from one call.
const LONGEST: i64 = 1 << 20;

type Function = fn(Arguments<'_>) -> Result<Value>;

#[rustfmt::skip]
pub const FUNCTIONS: &[(&str, Function)] = &[
    // Defaults
    ("coalesce", |it| Ok(it.0.iter().find(|value| value.is_truthy()).cloned().unwrap_or(Value::Nil))),
    ("default", |it| Ok(it.0.get(1).filter(|value| value.is_truthy()).unwrap_or(it.any(0)?).clone())),
    ("empty", |it| Ok(Value::Bool(!it.any(0)?.is_truthy()))),
    ("fail", |it| Err(failure(it.text(0)?))),
    ("ternary", |it| Ok(it.any(if it.flag(2)? { 0 } else { 1 })?.clone())),
    // Text
    ("cat", |it| text(joined(it.0, " ", Value::to_string))),
    ("contains", |it| Ok(Value::Bool(it.text(1)?.contains(it.text(0)?)))),
    ("hasPrefix", |it| Ok(Value::Bool(it.text(1)?.starts_with(it.text(0)?)))),
    ("hasSuffix", |it| Ok(Value::Bool(it.text(1)?.ends_with(it.text(0)?)))),
    ("indent", |it| text(indented(it)?)),
    ("lower", |it| text(it.text(0)?.to_lowercase())),
    ("nindent", |it| text(format!("\n{}", indented(it)?))),
    ("nospace", |it| text(it.text(0)?.replace(char::is_whitespace, ""))),
    ("quote", |it| text(joined(it.0, " ", quoted))),
    ("repeat", |it| text(it.text(1)?.repeat(it.count(0)?))),
    ("replace", |it| text(it.text(2)?.replace(it.text(0)?, it.text(1)?))),
    ("squote", |it| text(joined(it.0, " ", |value| format!("'{value}'")))),
    ("substr", substring),
    ("toString", |it| text(it.any(0)?.to_string())),
    ("trim", |it| text(it.text(0)?.trim())),
    ("trimAll", trim_all),
    ("trimPrefix", |it| text(it.text(1)?.strip_prefix(it.text(0)?).unwrap_or(it.text(1)?))),
    ("trimSuffix", |it| text(it.text(1)?.strip_suffix(it.text(0)?).unwrap_or(it.text(1)?))),
    ("trunc", truncate),
    ("upper", |it| text(it.text(0)?.to_uppercase())),
    ("regexFind", |it| text(it.regex(0)?.find(it.text(1)?).map_or("", |found| found.as_str()))),
    ("regexMatch", |it| Ok(Value::Bool(it.regex(0)?.is_match(it.text(1)?)))),
    ("regexReplaceAll", |it| text(it.regex(0)?.replace_all(it.text(1)?, it.text(2)?))),
    ("randAlpha", |it| random(it, fastrand::alphabetic)),
    ("randAlphaNum", |it| random(it, fastrand::alphanumeric)),
    ("randNumeric", |it| random(it, || fastrand::digit(10))),
    // Encodings
    ("b64dec", decode_base64),
    ("b64enc", |it| text(STANDARD.encode(it.text(0)?))),
    ("fromJson", |it| Ok(serde_json::from_str(it.text(0)?).map_or(Value::Nil, |json: Json| from_json(&json)))),
    ("sha1sum", |it| checksum(it, &digest::SHA1_FOR_LEGACY_USE_ONLY)),
    ("sha256sum", |it| checksum(it, &digest::SHA256)),
    ("toJson", |it| text(escaped_for_html(&to_json(it.any(0)?).to_string()))),
    ("toPrettyJson", |it| text(escaped_for_html(&format!("{:#}", to_json(it.any(0)?))))),
    ("toRawJson", |it| text(to_json(it.any(0)?).to_string())),
    // Numbers
    ("add", |it| fold(it, i64::checked_add)),
    ("add1", |it| Ok(Value::Int(whole(it.any(0)?).wrapping_add(1)))),
    ("atoi", |it| Ok(Value::Int(it.text(0)?.parse().unwrap_or(0)))),
    ("div", |it| fold(it, i64::checked_div)),
    ("int", |it| Ok(Value::Int(whole(it.any(0)?)))),
    ("int64", |it| Ok(Value::Int(whole(it.any(0)?)))),
    ("max", |it| fold(it, |a, b| Some(a.max(b)))),
    ("min", |it| fold(it, |a, b| Some(a.min(b)))),
    ("mod", |it| fold(it, i64::checked_rem)),
    ("mul", |it| fold(it, i64::checked_mul)),
    ("sub", |it| fold(it, i64::checked_sub)),
    ("until", |it| list((0..).take(it.count(0)?).map(Value::Int))),
    // Lists and maps
    ("append", |it| list(it.list(0)?.iter().chain([it.any(1)?]).cloned())),
    ("dict", dictionary),
    ("first", |it| Ok(it.list(0)?.first().cloned().unwrap_or(Value::Nil))),
    ("get", |it| it.any(0)?.field(it.text(1)?).cloned().map_or_else(|| text(""), Ok)),
    ("has", |it| Ok(Value::Bool(it.list(1)?.contains(it.any(0)?)))),
    ("hasKey", |it| Ok(Value::Bool(it.any(0)?.field(it.text(1)?).is_some()))),
    ("join", |it| text(joined(it.list(1)?, it.text(0)?, Value::to_string))),
    ("last", |it| Ok(it.list(0)?.last().cloned().unwrap_or(Value::Nil))),
    ("list", |it| list(it.0.iter().cloned())),
    ("splitList", |it| list(it.text(1)?.split(it.text(0)?).map(|part| Value::String(part.into())))),
    // The environment
    ("env", |it| text(std::env::var(it.text(0)?).unwrap_or_default())),
    ("expandenv", |it| text(words::expand_environment(it.text(0)?))),
];

#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    fn any(self, index: usize) -> Result<&'a Value> {
        self.0
            .get(index)
            .ok_or_else(|| failure("a function has too few arguments"))
    }

    fn text(self, index: usize) -> Result<&'a str> {
        let value = self.any(index)?;
        value.as_str().ok_or_else(|| mismatch("string", value))
    }

    fn flag(self, index: usize) -> Result<bool> {
        match self.any(index)? {
            Value::Bool(flag) => Ok(*flag),
            other => Err(mismatch("bool", other)),
        }
    }

    fn integer(self, index: usize) -> Result<i64> {
        match self.any(index)? {
            Value::Int(number) => Ok(*number),
            other => Err(mismatch("int", other)),
        }
    }

    fn count(self, index: usize) -> Result<usize> {
        let number = self.integer(index)?;
        usize::try_from(number)
            .ok()
            .filter(|_| number <= LONGEST)
            .ok_or_else(|| failure(format!("{number} is not a count from 0 to {LONGEST}")))
    }

    fn list(self, index: usize) -> Result<&'a [Value]> {
        match self.any(index)? {
            Value::List(items) => Ok(items),
            other => Err(mismatch("list", other)),
        }
    }

    fn regex(self, index: usize) -> Result<regex::Regex> {
        crate::expr::regex(self.text(index)?).map_err(|error| failure(error.to_string()))
    }
}

fn failure(message: impl Into<String>) -> TemplateError {
    TemplateError::Exec(message.into())
}

fn mismatch(expected: &'static str, found: &Value) -> TemplateError {
    TemplateError::TypeMismatch {
        expected,
        got: found.type_name(),
    }
}

fn text(text: impl AsRef<str>) -> Result<Value> {
    Ok(Value::String(text.as_ref().into()))
}

fn list(items: impl Iterator<Item = Value>) -> Result<Value> {
    Ok(Value::List(items.collect()))
}

/// Nil is left out.
fn joined(values: &[Value], separator: &str, show: fn(&Value) -> String) -> String {
    let present = values.iter().filter(|value| !matches!(value, Value::Nil));
    present.map(show).collect::<Vec<_>>().join(separator)
}

fn quoted(value: &Value) -> String {
    serde_json::Value::from(value.to_string()).to_string()
}

fn indented(arguments: Arguments<'_>) -> Result<String> {
    let margin = " ".repeat(arguments.count(0)?);
    let lines = arguments.text(1)?.replace('\n', &format!("\n{margin}"));
    Ok(margin + &lines)
}

fn trim_all(arguments: Arguments<'_>) -> Result<Value> {
    let unwanted = arguments.text(0)?;
    let whole = arguments.text(1)?;
    text(whole.trim_matches(|character| unwanted.contains(character)))
}

/// A negative length keeps the end.
fn truncate(arguments: Arguments<'_>) -> Result<Value> {
    let length = arguments.integer(0)?;
    let bytes = arguments.text(1)?.as_bytes();
    let kept = usize::try_from(length.unsigned_abs())
        .unwrap_or(usize::MAX)
        .min(bytes.len());
    let part = if length < 0 {
        &bytes[bytes.len() - kept..]
    } else {
        &bytes[..kept]
    };
    text(String::from_utf8_lossy(part))
}

fn substring(arguments: Arguments<'_>) -> Result<Value> {
    let bytes = arguments.text(2)?.as_bytes();
    let start = usize::try_from(arguments.integer(0)?).unwrap_or(0);
    let end = usize::try_from(arguments.integer(1)?).unwrap_or(bytes.len());
    let part = bytes
        .get(start..end.min(bytes.len()))
        .ok_or_else(|| failure("`substr` starts after its end"))?;
    text(String::from_utf8_lossy(part))
}

fn random(arguments: Arguments<'_>, character: fn() -> char) -> Result<Value> {
    let characters = std::iter::repeat_with(character).take(arguments.count(0)?);
    text(characters.collect::<String>())
}

fn decode_base64(arguments: Arguments<'_>) -> Result<Value> {
    let bytes = STANDARD
        .decode(arguments.text(0)?)
        .map_err(|error| failure(format!("`b64dec` was not given Base64: {error}")))?;
    text(String::from_utf8_lossy(&bytes))
}

fn checksum(arguments: Arguments<'_>, algorithm: &'static digest::Algorithm) -> Result<Value> {
    let sum = digest::digest(algorithm, arguments.text(0)?.as_bytes());
    let pairs = sum.as_ref().iter().map(|byte| format!("{byte:02x}"));
    text(pairs.collect::<String>())
}

/// Sprig takes anything for a number, and what is none for 0.
fn whole(value: &Value) -> i64 {
    match value {
        Value::Int(number) => *number,
        Value::Float(number) => *number as i64,
        Value::Bool(flag) => i64::from(*flag),
        Value::String(text) => text.parse().unwrap_or(0),
        _ => value.as_int().unwrap_or(0),
    }
}

fn fold(arguments: Arguments<'_>, combine: fn(i64, i64) -> Option<i64>) -> Result<Value> {
    let first = whole(arguments.any(0)?);
    let mut rest = arguments.0[1..].iter().map(whole);
    rest.try_fold(first, combine)
        .map(Value::Int)
        .ok_or_else(|| failure("a calculation overflows, or divides by zero"))
}

fn dictionary(arguments: Arguments<'_>) -> Result<Value> {
    let entries = arguments.0.chunks(2).map(|pair| {
        let value = pair.get(1).cloned();
        let value = value.unwrap_or_else(|| Value::String("".into()));
        (Arc::from(pair[0].to_string()), value)
    });
    Ok(Value::Map(Arc::new(entries.collect())))
}

/// Go's encoder writes these three characters so.
fn escaped_for_html(json: &str) -> String {
    json.replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026")
}

/// Every number becomes a float, as it does when Go reads JSON.
pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Int(number) => Value::Float(*number as f64),
        Json::Float(number) => Value::Float(*number),
        Json::Text(text) => Value::String(text.clone()),
        Json::List(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Map(map) => {
            let entries = map
                .iter()
                .map(|(key, value)| (Arc::from(key), from_json(value)));
            Value::Map(Arc::new(entries.collect()))
        }
    }
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) => match Json::Float(*number).as_i64() {
            Some(whole) => whole.into(),
            None => (*number).into(),
        },
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map
            .iter()
            .map(|(key, value)| (key.to_string(), to_json(value)))
            .collect(),
        Value::Nil | Value::Function(_) => serde_json::Value::Null,
    }
}
