//! `x_metrics_decode`: the samples in Prometheus's text format.

use std::collections::BTreeMap;

use super::call::Call;
use super::convert::parse_number;
use super::signature::Type::Text;
use super::signature::{Function, function};
use crate::expr::error::{ExprError, Result};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[function("x_metrics_decode", &[Text], decode)];

const NAME_LABEL: &str = "__name__";

type Labels = BTreeMap<String, String>;

fn decode(call: &Call) -> Result<Value> {
    call.budget.spend(call.text(0).len() / 8)?;
    let now = jiff::Timestamp::now().as_millisecond();
    let mut types = BTreeMap::new();
    let mut samples = Vec::new();
    for (index, line) in call.text(0).lines().map(str::trim).enumerate() {
        if let Some(comment) = line.strip_prefix('#') {
            if let ["TYPE", family, kind] = comment.split_whitespace().collect::<Vec<_>>()[..] {
                types.insert(family.trim_matches('"'), kind);
            }
        } else if !line.is_empty() {
            let Some(sample) = sample(line, &types, now) else {
                let number = index + 1;
                let message = format!("line {number} is not a sample in Prometheus's text format");
                return Err(
                    ExprError::new(message).with_help("a sample reads: name{label=\"text\"} 1.5")
                );
            };
            samples.push(sample);
        }
    }
    Ok(samples.into())
}

fn sample(mut line: &str, types: &BTreeMap<&str, &str>, now: i64) -> Option<Value> {
    let mut labels = Labels::new();
    if !line.starts_with('{') {
        labels.insert(NAME_LABEL.to_owned(), name(&mut line)?);
    }
    if take(&mut line, '{') {
        read_labels(&mut line, &mut labels)?;
    }
    normalise_bound(&mut labels, types)?;
    let (value, timestamp) = match line.split_whitespace().collect::<Vec<_>>()[..] {
        [value] => (value, now),
        [value, timestamp] => (value, timestamp.parse().ok()?),
        _ => return None,
    };
    let metric = Value::Map(
        labels
            .into_iter()
            .map(|(name, text)| (name, text.into()))
            .collect(),
    );
    let fields = [
        ("metric", metric),
        ("timestamp", timestamp.into()),
        ("value", parse_number(value)?.as_f64().into()),
    ];
    Some(Value::Map(fields.into_iter().collect()))
}

fn read_labels(line: &mut &str, labels: &mut Labels) -> Option<()> {
    while !take(line, '}') {
        let word = name(line)?;
        let (label, text) = if take(line, '=') {
            (word, quoted(line)?)
        } else {
            (NAME_LABEL.to_owned(), word)
        };
        let is_repeated = labels.insert(label, text).is_some();
        let is_separated = take(line, ',') || line.starts_with('}');
        if is_repeated || !is_separated {
            return None;
        }
    }
    Some(())
}

/// The bound of a histogram's bucket or a summary's quantile is a number, so `le="1.0"` reads as
/// `le="1"`.
fn normalise_bound(labels: &mut Labels, types: &BTreeMap<&str, &str>) -> Option<()> {
    let name = labels.get(NAME_LABEL)?;
    let label = match types.get(name.strip_suffix("_bucket").unwrap_or(name)) {
        Some(&"histogram") => "le",
        Some(&"summary") => "quantile",
        _ => return Some(()),
    };
    if let Some(bound) = labels.get_mut(label) {
        *bound = shortest(bound.parse().ok()?);
    }
    Some(())
}

/// As Go's `%v` prints a float.
fn shortest(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ if number.is_infinite() => format!("{number:+}").replace("inf", "Inf"),
        _ => number.to_string(),
    }
}

fn take(line: &mut &str, mark: char) -> bool {
    *line = line.trim_start();
    let Some(rest) = line.strip_prefix(mark) else {
        return false;
    };
    *line = rest.trim_start();
    true
}

fn name(line: &mut &str) -> Option<String> {
    if line.starts_with('"') {
        return quoted(line);
    }
    let length = line
        .bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':'))
        .count();
    let (name, rest) = line.split_at(length);
    *line = rest;
    name.starts_with(|first: char| !first.is_ascii_digit())
        .then(|| name.to_owned())
}

fn quoted(line: &mut &str) -> Option<String> {
    let mut characters = line.strip_prefix('"')?.chars();
    let mut text = String::new();
    loop {
        text.push(match characters.next()? {
            '"' => break,
            '\\' => match characters.next()? {
                'n' => '\n',
                escaped @ ('\\' | '"') => escaped,
                _ => return None,
            },
            character => character,
        });
    }
    *line = characters.as_str();
    Some(text)
}
