//! Functions that search and edit text. Positions and widths count characters.

use super::call::Call;
use super::signature::Type::{Number, Text};
use super::signature::{Function, function};
use crate::expr::error::Result;
use crate::expr::limits::check_text;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    function("compare", &[Text, Text], |call| {
        Ok((call.text(0).cmp(call.text(1)) as i64).into())
    }),
    function("concat", &[Text, Text], |call| {
        concat(call.text(0), call.text(1))
    }),
    function("ends_with", &[Text, Text], |call| {
        Ok(call.text(0).ends_with(call.text(1)).into())
    }),
    function("equal_fold", &[Text, Text], |call| {
        Ok(folded(call.text(0)).eq(folded(call.text(1))).into())
    }),
    function("find_first", &[Text, Text, Number, Number], |call| {
        find(call, |text, part| text.find(part))
    })
    .requiring(2),
    function("find_last", &[Text, Text, Number, Number], |call| {
        find(call, |text, part| text.rfind(part))
    })
    .requiring(2),
    function("lower", &[Text], |call| recase(call, lower)),
    function("pad_left", &[Text, Number, Text], |call| {
        concat(&padding(call)?, call.text(0))
    })
    .requiring(2),
    function("pad_right", &[Text, Number, Text], |call| {
        concat(call.text(0), &padding(call)?)
    })
    .requiring(2),
    function("path_canonicalize", &[Text], |call| {
        Ok(canonical_path(call.text(0)).into())
    }),
    function("replace", &[Text, Text, Text, Number], |call| {
        // A negative limit is none.
        replace(
            call,
            usize::try_from(call.number(3) as i64).unwrap_or(usize::MAX),
        )
    }),
    function("replace_all", &[Text, Text, Text], |call| {
        replace(call, usize::MAX)
    }),
    function("split", &[Text, Text], split),
    function("starts_with", &[Text, Text], |call| {
        Ok(call.text(0).starts_with(call.text(1)).into())
    }),
    function("to_lower", &[Text], |call| recase(call, lower)),
    function("to_upper", &[Text], |call| recase(call, upper)),
    function("trim", &[Text, Text], |call| {
        Ok(call.text(0).trim_matches(one_of(call.text(1))).into())
    }),
    function("trim_left", &[Text, Text], |call| {
        Ok(call.text(0).trim_start_matches(trimmed(call)).into())
    })
    .requiring(1),
    function("trim_prefix", &[Text, Text], trim_prefix),
    function("trim_right", &[Text, Text], |call| {
        Ok(call.text(0).trim_end_matches(trimmed(call)).into())
    })
    .requiring(1),
    function("trim_space", &[Text], |call| Ok(call.text(0).trim().into())),
    function("truncate", &[Text, Number], |call| {
        Ok(first_characters(call.text(0), call.number(1) as usize).into())
    }),
    function("upper", &[Text], |call| recase(call, upper)),
];

fn concat(left: &str, right: &str) -> Result<Value> {
    check_text(left.len() + right.len())?;
    Ok([left, right].concat().into())
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// A letter whose capital is two letters, such as ß, stays as it is.
fn upper(character: char) -> char {
    let mut capital = character.to_uppercase();
    if capital.len() == 1 {
        capital.next().unwrap_or(character)
    } else {
        character
    }
}

fn recase(call: &Call, change: fn(char) -> char) -> Result<Value> {
    Ok(call.text(0).chars().map(change).collect::<String>().into())
}

fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(upper).map(lower)
}

fn first_characters(text: &str, count: usize) -> &str {
    text.char_indices()
        .nth(count)
        .map_or(text, |(end, _)| &text[..end])
}

fn find(call: &Call, search: fn(&str, &str) -> Option<usize>) -> Result<Value> {
    let text = call.text(0);
    let part = call.text(1);
    let offset = |index: usize, default: usize| -> Result<usize> {
        if call.value(index).is_null() {
            return Ok(default);
        }
        Ok(first_characters(text, usize::try_from(call.integer(index)?).unwrap_or(0)).len())
    };
    let start = offset(2, 0)?;
    let end = offset(3, text.len())?;
    if part.is_empty() {
        return Ok(Value::Null);
    }
    let found = text.get(start..end).and_then(|window| search(window, part));
    Ok(found.map(|at| text[..start + at].chars().count()).into())
}

fn padding(call: &Call) -> Result<String> {
    let missing = call.count(1)?.saturating_sub(call.text(0).chars().count());
    let filler = call.value(2).as_str().unwrap_or(" ");
    if filler.chars().count() > 1 {
        return Err(call.invalid(2, "one character"));
    }
    check_text(missing.saturating_mul(filler.len()))?;
    Ok(filler.repeat(missing))
}

fn canonical_path(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            ".." if rooted => {}
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if rooted => format!("/{joined}"),
        joined if joined.is_empty() && !path.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

fn replace(call: &Call, limit: usize) -> Result<Value> {
    let text = call.text(0);
    let old = call.text(1);
    let new = call.text(2);
    let count = text.matches(old).take(limit).count();
    call.budget.spend(count)?;
    check_text((text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())))?;
    Ok(text.replacen(old, new, count).into())
}

fn split(call: &Call) -> Result<Value> {
    let text = call.text(0);
    let separator = call.text(1);
    call.budget.build_text(text.len())?;
    call.budget.spend(2 * text.matches(separator).count())?;
    Ok(text
        .split(separator)
        .filter(|part| !(separator.is_empty() && part.is_empty()))
        .map(Value::from)
        .collect())
}

fn one_of(characters: &str) -> impl Fn(char) -> bool + use<> {
    let characters: std::collections::BTreeSet<_> = characters.chars().collect();
    move |character| characters.contains(&character)
}

/// The characters of the second argument, or white space if there are none.
fn trimmed(call: &Call) -> impl Fn(char) -> bool + use<> {
    let spaces = call.text(1).is_empty();
    let listed = one_of(call.text(1));
    move |character| {
        if spaces {
            character.is_whitespace()
        } else {
            listed(character)
        }
    }
}

fn trim_prefix(call: &Call) -> Result<Value> {
    Ok(call
        .text(0)
        .strip_prefix(call.text(1))
        .unwrap_or(call.text(0))
        .into())
}
