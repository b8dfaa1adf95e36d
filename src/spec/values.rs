//! `$values`: files merged in order, then assignments in the syntax of Helm's `--set`.

use std::io::Read;
use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::str::Chars;
use std::sync::Arc;

use super::field::mismatch;
use crate::source::{Diagnostic, Source};
use crate::value::{Map, Value};
use crate::yaml::{self, Dialect, NodeKind};

/// Bounds on what one short assignment can make kerf allocate, or recurse into.
const MAX_INDEX: usize = 65_536;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct ValueSources {
    /// `-` is standard input.
    pub files: Vec<PathBuf>,
    pub set: Vec<String>,
    pub set_string: Vec<String>,
}

impl ValueSources {
    pub(super) fn read(&self, problems: &mut Vec<Diagnostic>) -> Value {
        let mut values = Value::Map(Map::default());
        for file in &self.files {
            match read_file(file) {
                Ok(read) => values = read.iter().fold(values, |values, over| values.merged(over)),
                Err(problem) => problems.push(problem),
            }
        }
        for text in &self.set {
            match assign(&values, text, guess) {
                Ok(changed) => values = changed,
                Err(reason) => problems.push(reason.in_flag("--set")),
            }
        }
        for text in &self.set_string {
            match assign(&values, text, |text| text.into()) {
                Ok(changed) => values = changed,
                Err(reason) => problems.push(reason.in_flag("--set-string")),
            }
        }
        values
    }
}

/// The text of a file, or of standard input for `-`.
pub fn read_input(file: &Path) -> Result<Arc<Source>, Diagnostic> {
    if file != Path::new("-") {
        return yaml::read(file);
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin().read_to_end(&mut bytes);
    read.map_err(|error| Diagnostic::error(format!("cannot read standard input: {error}")))?;
    yaml::decode("<stdin>", bytes)
}

fn read_file(file: &Path) -> Result<Vec<Value>, Diagnostic> {
    let documents = yaml::parse(&read_input(file)?, Dialect::Resource)?;
    let maps = documents.iter().map(|document| match document.kind {
        NodeKind::Map(_) => Ok(document.to_value().with_floats()),
        _ => Err(mismatch(document, "a map")),
    });
    maps.collect()
}

/// Only whole numbers are numbers, and not with a leading zero: `1.10` and `007` are usually
/// versions and codes.
fn guess(text: &str) -> Value {
    match text.to_ascii_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        _ if text != "0" && text.starts_with('0') => text.into(),
        _ => text.parse().map_or_else(|_| text.into(), Value::Int),
    }
}

enum Part {
    Key(String),
    Index(usize),
}

#[derive(Debug, thiserror::Error)]
enum Malformed {
    #[error("`{0}` has no value")]
    NoValue(String),
    #[error("a key is empty")]
    EmptyKey,
    #[error("`{0}` is not a number from 0 to {MAX_INDEX} in brackets")]
    Index(String),
    #[error("a key has more than {MAX_DEPTH} parts")]
    TooDeep,
    #[error("a list has no closing `}}`")]
    OpenList,
}

impl Malformed {
    fn in_flag(&self, flag: &str) -> Diagnostic {
        Diagnostic::error(format!("cannot read {flag}: {self}")).help(
            "write assignments such as `image.tag=1.2,hosts={a,b},ports[0]=80`, and `\\,` for a comma",
        )
    }
}

struct Scanner<'a>(Peekable<Chars<'a>>);

impl Scanner<'_> {
    /// The text up to one of `stops`, and the stop that ended it. A backslash quotes the next
    /// character.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let mut text = String::new();
        while let Some(character) = self.0.next() {
            match character {
                '\\' => text.extend(self.0.next()),
                _ if stops.contains(character) => return (text, Some(character)),
                _ => text.push(character),
            }
        }
        (text, None)
    }

    fn path(&mut self) -> Result<Vec<Part>, Malformed> {
        let mut path = Vec::new();
        while path.len() < MAX_DEPTH {
            let (key, stop) = self.until("=.[,");
            if matches!(stop, None | Some(',')) {
                return Err(Malformed::NoValue(key));
            }
            // No key stands between an index and what follows it, as in `a[0][1]=` or `a[0].b=`.
            if !key.is_empty() {
                path.push(Part::Key(key));
            } else if !matches!(path.last(), Some(Part::Index(_))) {
                return Err(Malformed::EmptyKey);
            }
            if stop == Some('=') {
                return Ok(path);
            }
            if stop == Some('[') {
                let (digits, closed) = self.until("]");
                let index = digits
                    .parse()
                    .ok()
                    .filter(|index| *index <= MAX_INDEX && closed.is_some());
                path.push(Part::Index(index.ok_or(Malformed::Index(digits))?));
            }
        }
        Err(Malformed::TooDeep)
    }

    fn value(&mut self, scalar: fn(&str) -> Value) -> Result<Value, Malformed> {
        if self.0.next_if_eq(&'{').is_none() {
            return Ok(scalar(&self.until(",").0));
        }
        let mut items = Vec::new();
        loop {
            let (item, stop) = self.until(",}");
            items.push(scalar(&item));
            if stop.ok_or(Malformed::OpenList)? == '}' {
                self.0.next_if_eq(&',');
                return Ok(items.into());
            }
        }
    }
}

fn assign(values: &Value, text: &str, scalar: fn(&str) -> Value) -> Result<Value, Malformed> {
    let mut values = values.clone();
    let mut scanner = Scanner(text.chars().peekable());
    while scanner.0.peek().is_some() {
        values = put(&values, &scanner.path()?, scanner.value(scalar)?);
    }
    Ok(values)
}

fn put(into: &Value, path: &[Part], value: Value) -> Value {
    match path {
        [] => value,
        [Part::Key(key), rest @ ..] => into.with(&[key], put(&into[key.as_str()], rest, value)),
        [Part::Index(index), rest @ ..] => {
            let mut items = into.items().to_vec();
            items.resize(items.len().max(index + 1), Value::Null);
            items[*index] = put(&into[*index], rest, value);
            items.into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn assignments_reach_into_maps_and_lists() {
        let set = |text| assign(&value!({"l": [1, {"k": 1}]}), text, guess);
        let scalars = set(r"l=,a.b=TRUE,a.c=null,n=-3,z=007,f=1.5,e\.x=p\,q=r").unwrap();
        let expected = value!({"l": "", "a": {"b": true, "c": null}, "n": -3, "z": "007", "f": "1.5", "e.x": "p,q=r"});
        assert_eq!(scalars, expected);
        let lists = set("l[1].j=2,l[3][0]=x,h={a,1},").unwrap();
        assert_eq!(
            lists,
            value!({"l": [1, {"j": 2, "k": 1}, null, ["x"]], "h": ["a", 1]})
        );
        for bad in [
            "a",
            "a=1,b",
            "=1",
            "a..b=1",
            "a[x]=1",
            "a[-1]=1",
            "a[99999999]=1",
            "a={b",
            &"a.".repeat(999),
        ] {
            assert!(assign(&Value::Null, bad, guess).is_err(), "{bad}");
        }
    }
}
