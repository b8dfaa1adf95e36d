//! Advice on the mismatches that come from how a tree is written, and not from the object. No
//! advice quotes a value that was found, which may be secret.

use super::mismatch::Path;
use crate::clock::parse_nanos;
use crate::expr::Quantity;
use crate::value::Value;

/// The maps whose values are quantities, even where they have no unit.
const QUANTITY_MAPS: [&str; 8] = [
    "requests",
    "limits",
    "hard",
    "used",
    "capacity",
    "allocatable",
    "overhead",
    "default",
];

/// For the key `name`, which `parent` does not have.
pub fn for_absent_field(name: &str, parent: &Value, expected: &Value) -> Option<String> {
    for_key_as_expression(name, parent)
        .or_else(|| for_omitted_zero(&field_in_jmespath(name), expected))
}

pub fn for_difference(path: &Path<'_>, expected: &Value, actual: &Value) -> Option<String> {
    match path {
        // Only a path that ends in a field can have been left out by the server.
        Path::Computed(_, label) if actual.is_null() => {
            let expression = label.strip_prefix('(')?.strip_suffix(')')?;
            let is_path = expression
                .chars()
                .all(|character| is_word_character(character) || ".[]".contains(character));
            if is_path {
                for_omitted_zero(expression, expected)
            } else {
                None
            }
        }
        _ => for_respelling(path, expected, actual),
    }
}

fn for_key_as_expression(name: &str, parent: &Value) -> Option<String> {
    const PLAIN: &str = "this key is read as the name of a field";
    if name.starts_with('(') && name.trim_end().ends_with(')') && name.contains('\n') {
        return Some(format!("{PLAIN}, since an expression must be on one line"));
    }
    if let Some(rest) = name.strip_prefix('~') {
        return Some(format!("{PLAIN}: to check every element, write `~.{rest}`"));
    }
    // Labels and the keys of a ConfigMap have dots too, so a dot alone is no sign.
    let is_dotted_path = name
        .split_once('.')
        .is_some_and(|(first, _)| parent.get(first).is_some());
    let has_syntax = name.contains(['(', '[', '|', '=', '<', '>', '$', '@', '`', '*', '!']);
    if is_dotted_path || has_syntax {
        return Some(format!(
            "{PLAIN}: for an expression, put all of it in parentheses, as in `({name})`"
        ));
    }
    None
}

/// Most of Kubernetes' types leave a field out when it has its type's zero value.
fn for_omitted_zero(field: &str, expected: &Value) -> Option<String> {
    let (in_words, literal, written) = match expected {
        Value::Bool(false) => ("false", "`false`", "false"),
        Value::Text(text) if text.is_empty() => ("empty", "''", "''"),
        Value::List(items) if items.is_empty() => ("empty", "`[]`", "[]"),
        _ if expected.as_i64() == Some(0) => ("0", "`0`", "0"),
        _ => return None,
    };
    Some(format!(
        "the server leaves out most fields that are {in_words}: \
         to allow for that, write ({field} || {literal}): {written}"
    ))
}

/// The server stores quantities and many durations in a spelling of its own.
pub fn for_respelling(path: &Path<'_>, expected: &Value, actual: &Value) -> Option<String> {
    let actual = actual.as_str()?;
    let expected = match expected {
        Value::Text(text) => text.to_string(),
        Value::Int(_) | Value::Float(_) => expected.to_string(),
        _ => return None,
    };
    if expected == actual {
        return None;
    }
    if let Some(nanos) = parse_nanos(&expected)
        && parse_nanos(actual) == Some(nanos)
    {
        return Some(
            "these are the same duration, which was rewritten when it was stored: \
             expect the stored spelling"
                .to_owned(),
        );
    }
    // Two bare numbers, such as the versions 1.1 and 1.10, are quantities only by their place.
    let has_unit = |text: &str| text.contains(char::is_alphabetic);
    let is_in_quantity_map =
        matches!(path, Path::Field(Path::Field(_, map), _) if QUANTITY_MAPS.contains(map));
    if !has_unit(&expected) && !has_unit(actual) && !is_in_quantity_map {
        return None;
    }
    let quantity = Quantity::parse(&expected)?;
    if quantity.nanos != Quantity::parse(actual)?.nanos {
        return None;
    }
    Some(
        "these are the same amount, but the server rewrites a quantity in its canonical form: \
         expect that form, in quotes"
            .to_owned(),
    )
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn field_in_jmespath(name: &str) -> String {
    let is_bare = name.chars().all(is_word_character)
        && name.starts_with(|first: char| !first.is_ascii_digit());
    if is_bare {
        name.to_owned()
    } else {
        Value::from(name).to_string()
    }
}
