//! Reads a map key by key, and reports the keys that are missing and of those that nobody asked
//! for.

use super::{Decode, Field, Form, Record, Shape, mismatch};
use crate::source::{Diagnostic, closest};
use crate::yaml::{Key, Node, NodeKind};

pub struct Entries<'a> {
    node: &'a Node,
    pub problems: &'a mut Vec<Diagnostic>,
    known: Vec<&'static str>,
    allowed: Option<&'static [&'static str]>,
    /// Each is a choice of keys, of which none was written.
    missing: Vec<Vec<&'static str>>,
}

impl<'a> Entries<'a> {
    pub fn read<T: Record>(node: &'a Node, problems: &'a mut Vec<Diagnostic>) -> Option<T> {
        if !matches!(node.kind, NodeKind::Map(_)) {
            problems.push(mismatch(node, "a map"));
            return None;
        }
        let start = problems.len();
        let mut entries = Self {
            node,
            problems,
            known: Vec::new(),
            allowed: None,
            missing: Vec::new(),
        };
        let record = T::take(&mut entries);
        let is_sound = entries.report_stray_keys(T::fields);
        for choice in &entries.missing {
            entries.problems.push(lacking(node, choice));
        }
        entries.problems[start..]
            .sort_by_key(|problem| problem.excerpt.as_ref().map(|at| (at.line, at.column)));
        record.filter(|_| is_sound)
    }

    /// Adds a problem for each key that nobody asked for, and says whether there was none.
    fn report_stray_keys(&mut self, fields: fn() -> Vec<Field>) -> bool {
        let mut is_sound = true;
        for (key, _) in self.node.entries() {
            if self.known.contains(&&*key.name) {
                continue;
            }
            let meant = closest(&key.name, self.known.iter().copied());
            // One slip is one error: the field that was meant is not also reported as missing.
            if let Some(meant) = meant {
                self.missing.retain(|choice| !choice.contains(&meant));
            }
            self.problems.push(unknown(key, meant, &fields()));
            is_sound = false;
        }
        is_sound
    }

    pub fn node(&self) -> &'a Node {
        self.node
    }

    /// The value under a key, unless it is null. Asking makes the key a known one.
    pub fn get(&mut self, key: &'static str) -> Option<&'a Node> {
        if self.allowed.is_some_and(|allowed| !allowed.contains(&key)) {
            return None;
        }
        self.known.push(key);
        self.node.get(key).filter(|node| !node.is_null())
    }

    /// Notes that one of these keys is needed.
    pub fn missing<T>(&mut self, choice: &[&'static str]) -> Option<T> {
        self.missing.push(choice.to_vec());
        None
    }

    /// The one of these keys that is written, with its value. Empty text counts as absent.
    pub fn one_of(&mut self, choice: &[&'static str]) -> Option<(&'static str, &'a Node)> {
        let mut written: Vec<_> = choice
            .iter()
            .filter_map(|key| Some((*key, self.get(key)?)))
            .collect();
        written.retain(|(_, node)| node.as_str() != Some(""));
        written.sort_by_key(|(_, node)| node.span.range().start);
        match written[..] {
            [] => self.missing(choice),
            [only] => Some(only),
            [(first, _), (second, _), ..] => self.accept(Err(self.node.conflict(first, second))),
        }
    }

    pub fn decode<T: Decode>(&mut self, node: &Node) -> Option<T> {
        T::decode(node, self.problems)
    }

    /// The node, if it has this form.
    pub fn in_form(&mut self, node: &Node, form: Form) -> Option<Node> {
        let faults = form.faults(node);
        let is_sound = faults.is_empty();
        self.problems.extend(faults);
        is_sound.then(|| node.clone())
    }

    pub fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result
            .map_err(|problem| self.problems.push(problem.or_at(&self.node.span)))
            .ok()
    }

    pub(super) fn restricted<T>(
        &mut self,
        keys: Option<&'static [&'static str]>,
        take: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.allowed;
        self.allowed = keys.or(outer);
        let taken = take(self);
        self.allowed = outer;
        taken
    }
}

impl Node {
    /// The place of a key of this map, or else of the map.
    pub fn key_span(&self, name: &str) -> &crate::source::Span {
        self.entries()
            .iter()
            .find(|(key, _)| &*key.name == name)
            .map_or(&self.span, |(key, _)| &key.span)
    }

    /// The error for two keys of this map that exclude each other.
    pub fn conflict(&self, first: &str, second: &str) -> Diagnostic {
        Diagnostic::error(format!("`{first}` and `{second}` cannot be used together"))
            .at(self.key_span(second))
            .help("remove one of them, or give each an entry of its own")
    }
}

fn unknown(key: &Key, meant: Option<&str>, fields: &[Field]) -> Diagnostic {
    let error = Diagnostic::error(format!("unknown field `{}`", key.name)).at(&key.span);
    if let Some(meant) = meant {
        return error.help(format!("did you mean `{meant}`?"));
    }
    let holds_it = |field: &&Field| match &field.shape {
        Shape::Record(layout) => (layout.fields)()
            .iter()
            .any(|inner| inner.key == &*key.name),
        _ => false,
    };
    match fields.iter().filter(holds_it).collect::<Vec<_>>()[..] {
        [] => error.help(format!(
            "the fields here are {}",
            listed(fields.iter().map(|field| field.key), "and")
        )),
        [parent] => error.help(format!("it belongs under `{}`", parent.key)),
        _ => error.help("it belongs one level further in: indent it"),
    }
}

fn lacking(node: &Node, choice: &[&str]) -> Diagnostic {
    let names = listed(choice.iter().copied(), "or");
    let (message, help) = match choice {
        [key] if node.get(key).is_some() => {
            (format!("{names} has no value"), "give it one".to_owned())
        }
        [_] => (format!("missing field {names}"), format!("add {names}")),
        [_, _] => (
            format!("missing field {names}"),
            "add one of them".to_owned(),
        ),
        _ => (
            "this entry does not say what to do".to_owned(),
            format!("add one of {names}"),
        ),
    };
    Diagnostic::error(message)
        .at(choice.first().map_or(&node.span, |key| node.key_span(key)))
        .help(help)
}

/// Such as "`a`, `b` or `c`".
pub fn listed<'a>(words: impl IntoIterator<Item = &'a str>, conjunction: &str) -> String {
    let words: Vec<_> = words.into_iter().map(|word| format!("`{word}`")).collect();
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => words.concat(),
    }
}
