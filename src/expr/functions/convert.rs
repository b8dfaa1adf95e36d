//! Functions that turn one type or encoding into another, and `env`.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::call::Call;
use super::signature::Type::{Any, Text};
use super::signature::{Function, function};
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::check_text;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    function("as_string", &[Any], |call| {
        Ok(call.value(0).as_str().into())
    }),
    function("base64_decode", &[Text], base64_decode),
    function("base64_encode", &[Text], base64_encode),
    function("env", &[Text], env),
    function("json_parse", &[Text], parse_json),
    function("parse_json", &[Text], parse_json),
    function("parse_yaml", &[Text], parse_yaml),
    function("to_array", &[Any], to_array).in_constant_time(),
    function("to_boolean", &[Text], to_boolean),
    function("to_number", &[Any], to_number),
    function("to_string", &[Any], to_string),
    function("type", &[Any], |call| Ok(call.value(0).type_name().into())).in_constant_time(),
];

pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// A decoded byte that is not UTF-8 becomes the private-use character this far above it. Replacing
/// them all with one character would make different binary secrets equal.
const RAW_BYTES: u32 = 0x10_fe00;

/// A string as it is, and a number or a boolean as its text.
pub fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Text(text) => Some(Cow::Borrowed(text)),
        Value::Bool(flag) => Some(flag.to_string().into()),
        Value::Int(number) => Some(number.to_string().into()),
        Value::Float(number) => Some(number.to_string().into()),
        _ => None,
    }
}

fn base64_decode(call: &Call) -> Result<Value> {
    let bytes = BASE64
        .decode(call.text(0).replace(['\r', '\n'], ""))
        .map_err(|_| call.invalid(0, "padded base64"))?;
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(
            chunk
                .invalid()
                .iter()
                .filter_map(|byte| char::from_u32(RAW_BYTES + u32::from(*byte))),
        );
    }
    Ok(text.into())
}

fn base64_encode(call: &Call) -> Result<Value> {
    check_text(call.text(0).len() / 3 * 4)?;
    let mut bytes = Vec::with_capacity(call.text(0).len());
    for character in call.text(0).chars() {
        match u8::try_from(u32::from(character).wrapping_sub(RAW_BYTES)) {
            Ok(byte @ 0x80..) => bytes.push(byte),
            _ => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Ok(BASE64.encode(bytes).into())
}

fn env(call: &Call) -> Result<Value> {
    Ok(std::env::var_os(call.text(0))
        .unwrap_or_default()
        .to_string_lossy()
        .as_ref()
        .into())
}

fn parse_json(call: &Call) -> Result<Value> {
    call.budget.spend(call.text(0).len() / 8)?;
    serde_json::from_str(call.text(0))
        .map_err(|error| ExprError::new(format!("the text is not JSON: {error}")))
}

fn parse_yaml(call: &Call) -> Result<Value> {
    crate::yaml::parse_value(call.text(0)).map_err(|problem| {
        let line = problem
            .excerpt
            .as_ref()
            .map(|place| format!(", but line {} is not", place.line))
            .unwrap_or_default();
        call.invalid(0, &format!("valid YAML{line}"))
    })
}

fn to_array(call: &Call) -> Result<Value> {
    Ok(match call.value(0) {
        list @ Value::List(_) => list.clone(),
        other => vec![other.clone()].into(),
    })
}

fn to_boolean(call: &Call) -> Result<Value> {
    let flag = call.text(0).to_ascii_lowercase().parse();
    flag.map(Value::Bool)
        .map_err(|_| call.invalid(0, "'true' or 'false', in any case"))
}

fn to_number(call: &Call) -> Result<Value> {
    Ok(match call.value(0) {
        number @ (Value::Int(_) | Value::Float(_)) => number.clone(),
        other => parse_number(other.text()).into(),
    })
}

/// Infinity counts only where it is spelt out, and not where digits overflow.
pub fn parse_number(text: &str) -> Option<Value> {
    if let Ok(integer) = text.parse() {
        return Some(Value::Int(integer));
    }
    let number: f64 = text.parse().ok()?;
    let overflows = !number.is_finite() && text.contains(char::is_numeric);
    if overflows {
        None
    } else {
        Some(Value::Float(number))
    }
}

fn to_string(call: &Call) -> Result<Value> {
    if let text @ Value::Text(_) = call.value(0) {
        return Ok(text.clone());
    }
    call.budget.walk(call.value(0))?;
    let mut json = String::new();
    write_json(call.value(0), &mut json)?;
    Ok(json.into())
}

/// JSON as Go writes it, which is what suites compare with: keys in byte order, and HTML's
/// characters escaped.
fn write_json(value: &Value, json: &mut String) -> Result<()> {
    match value {
        Value::Float(number) if !number.is_finite() => {
            return Err(ExprError::new("JSON has no infinity and no NaN"));
        }
        Value::Float(number) if number.abs() >= 1e21 => {
            json.push_str(&format!("{number:e}").replace('e', "e+"))
        }
        Value::Float(number) if number.abs() < 1e-6 && *number != 0.0 => {
            json.push_str(&format!("{number:e}"))
        }
        Value::Text(text) => write_json_text(text, json),
        Value::List(items) => {
            json.push('[');
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    json.push(',');
                }
                write_json(item, json)?;
            }
            json.push(']');
        }
        Value::Map(map) => {
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_by_key(|(key, _)| *key);
            json.push('{');
            for (index, (key, item)) in entries.into_iter().enumerate() {
                if index > 0 {
                    json.push(',');
                }
                write_json_text(key, json);
                json.push(':');
                write_json(item, json)?;
            }
            json.push('}');
        }
        scalar => json.push_str(&scalar_text(scalar).unwrap_or("null".into())),
    }
    check_text(json.len())
}

fn write_json_text(text: &str, json: &mut String) {
    for character in Value::from(text).to_string().chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                json.push_str(&format!("\\u{:04x}", u32::from(character)))
            }
            _ => json.push(character),
        }
    }
}
