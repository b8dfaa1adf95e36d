//! Names objects so that they can be told again in another run, in which the namespace and the
//! random parts of names are different.

use std::collections::BTreeSet;
use std::fmt;

use super::observation::Observation;
use crate::object::ObjectRef;
use crate::operator::RequestTarget;

/// Stands for the test's namespace in a name or a value.
pub const NAMESPACE: &str = "$namespace";
/// Stands for the random part of a name.
const RANDOM: char = '*';
const SEPARATORS: [char; 4] = ['-', '.', ':', '_'];

/// One object, or all those whose names differ only in their random part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectKey {
    pub kind: String,
    pub api_version: String,
    pub namespace: Option<String>,
    pub name: Name,
}

/// Such as `Secret blog-key-*`.
impl fmt::Display for ObjectKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Exact(String),
    /// What comes before the random part, and what comes after it.
    Around(String, String),
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(name) => formatter.write_str(name),
            Self::Around(prefix, suffix) => write!(formatter, "{prefix}{RANDOM}{suffix}"),
        }
    }
}

impl Name {
    fn covers(&self, other: &Self) -> bool {
        let Self::Around(prefix, suffix) = self else {
            return self == other;
        };
        let other = other.to_string();
        let middle = other.strip_prefix(prefix.as_str());
        middle.is_some_and(|rest| rest.ends_with(suffix.as_str()))
    }

    /// The whole words with which two names both start and both end.
    fn shared_with(&self, other: &Self) -> Self {
        let one = self.to_string();
        let other = other.to_string();
        let starts = one.match_indices(SEPARATORS).map(|(at, _)| &one[..=at]);
        let prefix = starts
            .take_while(|start| other.starts_with(start) && !start.contains(RANDOM))
            .last();
        let prefix = prefix.unwrap_or_default();
        let rest = &one[prefix.len()..];
        let mut ends = rest.match_indices(SEPARATORS).map(|(at, _)| &rest[at..]);
        let suffix = ends.find(|end| other[prefix.len()..].ends_with(end));
        Self::Around(prefix.to_owned(), suffix.unwrap_or_default().to_owned())
    }

    fn fixed_length(&self) -> usize {
        match self {
            Self::Exact(name) => name.len(),
            Self::Around(prefix, suffix) => prefix.len() + suffix.len(),
        }
    }
}

/// The text with [`NAMESPACE`] in place of the test's.
pub fn without_namespace(text: &str, namespace: &str) -> String {
    if namespace.is_empty() {
        return text.to_owned();
    }
    // A short name, such as `a`, is no namespace where it is part of a word.
    let is_letter = |found: Option<char>| found.is_some_and(char::is_alphanumeric);
    let mut replaced = String::new();
    let mut from = 0;
    for (at, _) in text.match_indices(namespace) {
        let end = at + namespace.len();
        if !is_letter(text[..at].chars().next_back()) && !is_letter(text[end..].chars().next()) {
            replaced.extend([&text[from..at], NAMESPACE]);
            from = end;
        }
    }
    replaced + &text[from..]
}

/// Which names have a random part, as learnt from undisturbed runs.
#[derive(Default)]
pub struct Stems {
    /// Those that every run had.
    steady: BTreeSet<ObjectKey>,
    patterns: BTreeSet<ObjectKey>,
}

impl Stems {
    pub fn learn(runs: &[Observation]) -> Self {
        let named: Vec<BTreeSet<ObjectKey>> = runs.iter().map(written_objects).collect();
        let mut stems = Self::default();
        for own in &named {
            for key in own {
                if named.iter().all(|run| run.contains(key)) {
                    stems.steady.insert(key.clone());
                    continue;
                }
                // Its counterpart is the likest name that another run has in its place.
                let others = named.iter().filter(|run| !run.contains(key));
                let counterparts = others
                    .flat_map(|run| run.difference(own))
                    .filter(|other| other.is_beside(key));
                let shared = counterparts.map(|other| key.name.shared_with(&other.name));
                if let Some(name) = shared.max_by_key(Name::fixed_length) {
                    stems.patterns.insert(ObjectKey {
                        name,
                        ..key.clone()
                    });
                }
            }
        }
        stems
    }

    pub fn key(&self, run: &Observation, reference: &ObjectRef) -> ObjectKey {
        self.generalize(spelt(run, reference))
    }

    /// `None` for a collection.
    pub fn key_of_target(&self, run: &Observation, target: &RequestTarget) -> Option<ObjectKey> {
        // A create that was refused never got its generated name.
        let unnamed = || {
            let name = Name::Around(
                without_namespace(target.generate_name.as_ref()?, &run.namespace),
                String::new(),
            );
            let reference = RequestTarget {
                name: Some(String::new()),
                ..target.clone()
            }
            .reference()?;
            Some(ObjectKey {
                name,
                ..spelt(run, &reference)
            })
        };
        let key = target
            .reference()
            .map(|reference| spelt(run, &reference))
            .or_else(unnamed)?;
        Some(self.generalize(key))
    }

    fn generalize(&self, key: ObjectKey) -> ObjectKey {
        if self.steady.contains(&key) {
            return key;
        }
        let covering = self
            .patterns
            .iter()
            .filter(|pattern| pattern.is_beside(&key) && pattern.name.covers(&key.name));
        covering
            .max_by_key(|pattern| pattern.name.fixed_length())
            .cloned()
            .unwrap_or(key)
    }
}

impl ObjectKey {
    fn is_beside(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.api_version == other.api_version
            && self.namespace == other.namespace
    }

    /// The one object that it names in a run with this namespace.
    pub fn reference_in(&self, namespace: &str) -> Option<ObjectRef> {
        let Name::Exact(name) = &self.name else {
            return None;
        };
        Some(ObjectRef {
            api_version: self.api_version.clone(),
            kind: self.kind.clone(),
            namespace: self
                .namespace
                .as_ref()
                .map(|own| own.replace(NAMESPACE, namespace)),
            name: name.replace(NAMESPACE, namespace),
        })
    }
}

fn targets(run: &Observation) -> impl Iterator<Item = &RequestTarget> {
    let writes = run.writes().chain(run.own_writes.iter().map(AsRef::as_ref));
    writes.filter_map(|request| request.target.as_ref())
}

fn written_objects(run: &Observation) -> BTreeSet<ObjectKey> {
    let references: BTreeSet<ObjectRef> =
        targets(run).filter_map(RequestTarget::reference).collect();
    references
        .iter()
        .map(|reference| spelt(run, reference))
        .collect()
}

/// With what this run alone shows: its namespace, and the names that the server generated.
fn spelt(run: &Observation, reference: &ObjectRef) -> ObjectKey {
    let neutral = |text: &str| without_namespace(text, &run.namespace);
    let stem = targets(run).find_map(|target| {
        let stem = target.generate_name.as_deref()?;
        let is_it = target.kind == reference.kind && target.name.as_ref() == Some(&reference.name);
        is_it.then_some(stem)
    });
    ObjectKey {
        kind: reference.kind.clone(),
        api_version: reference.api_version.clone(),
        namespace: reference.namespace.as_deref().map(neutral),
        name: match stem {
            Some(stem) => Name::Around(neutral(stem), String::new()),
            None => Name::Exact(neutral(&reference.name)),
        },
    }
}
