//! What a scalar means. Kubernetes reads YAML 1.1, without its base-60 numbers and with dates left
//! as text.

use std::sync::{Arc, LazyLock};

use base64::Engine;
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime};
use regex::Regex;

use super::Dialect;
use crate::source::Diagnostic;
use crate::value::Value;

/// The value of a scalar with no quotes and no tag.
pub fn plain(text: &str, dialect: Dialect) -> Value {
    let old_booleans = dialect != Dialect::Remarshal;
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if old_booleans => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if old_booleans => false.into(),
        ".nan" | ".NaN" | ".NAN" => f64::NAN.into(),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => f64::INFINITY.into(),
        "-.inf" | "-.Inf" | "-.INF" => f64::NEG_INFINITY.into(),
        _ if dialect == Dialect::Remarshal => number(text)
            .or_else(|| timestamp(text))
            .unwrap_or_else(|| text.into()),
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

/// The value of a scalar under the tag `!!name`. A tag that YAML does not define makes it text.
pub fn tagged(text: &str, name: &str, dialect: Dialect) -> Result<Value, Diagnostic> {
    let value = match (name, plain(text, dialect)) {
        ("null", value @ Value::Null)
        | ("bool", value @ Value::Bool(_))
        | ("int", value @ Value::Int(_))
        | ("float", value @ (Value::Int(_) | Value::Float(_))) => Some(value),
        ("null" | "bool" | "int" | "float", _) => None,
        ("binary", _) => binary(text),
        ("timestamp", _) => timestamp(text),
        _ => Some(text.into()),
    };
    value.ok_or_else(|| {
        Diagnostic::error(format!("this is not a valid !!{name}")).help("fix it, or remove the tag")
    })
}

/// JSON has only text for keys, so `on` becomes `"true"` and `010` becomes `"8"`.
pub fn key_name(value: &Value) -> Option<Arc<str>> {
    match value {
        Value::Text(text) => Some(text.clone()),
        Value::Bool(_) | Value::Int(_) => Some(value.to_string().into()),
        Value::Float(number) => Some(float_key(*number as f32).into()),
        Value::Null | Value::List(_) | Value::Map(_) => None,
    }
}

/// Kubernetes keeps single precision in a key, and turns to an exponent where `%g` does.
fn float_key(number: f32) -> String {
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((_, -4..6)) => number.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => scientific
            .to_lowercase()
            .replace("inf", ".inf")
            .replace("nan", ".nan"),
    }
}

fn number(text: &str) -> Option<Value> {
    if !matches!(
        text.as_bytes(),
        [b'0'..=b'9' | b'+' | b'-', ..] | [b'.', b'0'..=b'9', ..]
    ) {
        return None;
    }
    let digits = text.replace('_', "");
    integer(&digits).or_else(|| float(&digits))
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') {
        return i64::try_from(-i128::from(magnitude)).ok().map(Value::Int);
    }
    Some(i64::try_from(magnitude).map_or(Value::Float(magnitude as f64), Value::Int))
}

/// A whole number becomes an integer, as it does on its way through JSON.
fn float(text: &str) -> Option<Value> {
    let number: f64 = text.parse().ok()?;
    if !number.is_finite() {
        return None;
    }
    let value = Value::Float(number);
    Some(value.as_i64().map_or(value, Value::Int))
}

fn binary(text: &str) -> Option<Value> {
    let encoded: String = text.split_ascii_whitespace().collect();
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(encoded)
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned().into())
}

/// A date or a moment, in the form of RFC 3339 with no trailing zeros.
fn timestamp(text: &str) -> Option<Value> {
    static SHAPE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"^[0-9]{4}-[0-9]+-[0-9]+( [0-9:.]+|[Tt][0-9:.]+(Z|[+-][0-9]{2}:[0-9]{2}))?$")
            .ok()
    });
    if !SHAPE.as_ref()?.is_match(text) {
        return None;
    }
    let moment = with_zone(text).or_else(|| in_utc(text))?;
    let clock = moment.format("%Y-%m-%dT%H:%M:%S%.9f").to_string();
    let zone = moment.format("%:z").to_string().replace("+00:00", "Z");
    let clock = clock.trim_end_matches('0').trim_end_matches('.');
    Some(format!("{clock}{zone}").into())
}

fn with_zone(text: &str) -> Option<DateTime<FixedOffset>> {
    let text = text.replace('t', "T").replace('Z', "+00:00");
    DateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M:%S%.f%:z").ok()
}

/// A date and a time with no zone, or a date alone.
fn in_utc(text: &str) -> Option<DateTime<FixedOffset>> {
    let moment = match NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f") {
        Ok(moment) => moment,
        Err(_) => NaiveDate::parse_from_str(text, "%Y-%m-%d")
            .ok()?
            .and_hms_opt(0, 0, 0)?,
    };
    Some(moment.and_utc().fixed_offset())
}
