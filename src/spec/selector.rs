//! Kubernetes' label selectors, for choosing tests.

use std::collections::BTreeMap;

use crate::source::Diagnostic;

/// The default selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug)]
struct Requirement {
    key: String,
    term: Term,
}

#[derive(Clone, Debug)]
enum Term {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        // A comma between parentheses separates values, and not terms.
        let mut is_in_set = false;
        let terms = text.split(|character| {
            match character {
                '(' => is_in_set = true,
                ')' => is_in_set = false,
                _ => {}
            }
            character == ',' && !is_in_set
        });
        let parse = |written: &str| {
            requirement(written.trim()).ok_or_else(|| {
                Diagnostic::error(format!("`{}` is not a label selector", written.trim()))
                    .help("write terms such as `area=spark`, `speed!=slow`, `tier in (a,b)`, `gpu` or `!gpu`")
            })
        };
        terms.map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.0.iter().all(|Requirement { key, term }| {
            let value = labels.get(key);
            let number = || value.and_then(|value| value.parse::<i64>().ok());
            match term {
                Term::Exists => value.is_some(),
                Term::Absent => value.is_none(),
                Term::In(values) => value.is_some_and(|value| values.contains(value)),
                Term::NotIn(values) => value.is_none_or(|value| !values.contains(value)),
                Term::Above(bound) => number().is_some_and(|number| number > *bound),
                Term::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }
}

fn in_label(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_./".contains(character)
}

fn requirement(text: &str) -> Option<Requirement> {
    let word = |text: &str| Some(text.trim().to_owned()).filter(|word| word.chars().all(in_label));
    let set = |text: &str| {
        text.trim()
            .strip_prefix('(')?
            .strip_suffix(')')?
            .split(',')
            .map(word)
            .collect::<Option<_>>()
    };
    if let Some(key) = text.strip_prefix('!') {
        return Some(Requirement {
            key: word(key).filter(|key| !key.is_empty())?,
            term: Term::Absent,
        });
    }
    let (key, rest) = text.split_at(
        text.find(|character| !in_label(character))
            .unwrap_or(text.len()),
    );
    let rest = rest.trim_start();
    let operator = ["==", "=", "!=", ">", "<", "in", "notin"]
        .into_iter()
        .find(|sign| rest.starts_with(sign));
    let operand = &rest[operator.map_or(0, str::len)..];
    let term = match operator {
        None if rest.is_empty() => Term::Exists,
        None => return None,
        Some("in") => Term::In(set(operand)?),
        Some("notin") => Term::NotIn(set(operand)?),
        Some(">") => Term::Above(operand.trim().parse().ok()?),
        Some("<") => Term::Below(operand.trim().parse().ok()?),
        Some("!=") => Term::NotIn(vec![word(operand)?]),
        Some(_) => Term::In(vec![word(operand)?]),
    };
    (!key.is_empty()).then(|| Requirement {
        key: key.to_owned(),
        term,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_term_must_hold() {
        let labels = [("speed", "fast"), ("a.io/n", "3")]
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
            .into();
        let matches = |text| Selector::parse(text).unwrap().matches(&labels);
        for text in [
            "",
            "speed",
            "speed == fast",
            "speed in (slow, fast),!gpu",
            "gpu!=1",
            "gpu notin (1)",
            "a.io/n>2",
        ] {
            assert!(matches(text), "{text}");
        }
        for text in [
            "gpu",
            "!speed",
            "speed=",
            "speed=fast,gpu",
            "speed notin (fast,slow)",
            "a.io/n<3",
            "speed>1",
        ] {
            assert!(!matches(text), "{text}");
        }
        for text in ["=a", "a=b c", "a in b", "a,", "a in (b", "!", "a>b", "a b"] {
            assert!(Selector::parse(text).is_err(), "{text}");
        }
    }
}
