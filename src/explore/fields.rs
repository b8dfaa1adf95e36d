//! An object as a flat set of fields that can be compared between runs, and what several
//! undisturbed runs lead one to expect of those fields.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::names::without_namespace;
use crate::mask::MASK;
use crate::object::KubeObject;
use crate::value::Value;

/// They count writes, or say who made them, so any retry changes them.
const BOOKKEEPING: [&[&str]; 9] = [
    &["metadata", "name"],
    &["metadata", "generateName"],
    &["metadata", "namespace"],
    &["metadata", "uid"],
    &["metadata", "resourceVersion"],
    &["metadata", "generation"],
    &["metadata", "managedFields"],
    &[
        "metadata",
        "annotations",
        "deployment.kubernetes.io/revision",
    ],
    &[
        "metadata",
        "annotations",
        "deprecated.daemonset.template.generation",
    ],
];
/// A list whose elements all differ in one of these is compared by it, in any order.
const LIST_KEYS: [&str; 2] = ["type", "name"];

static UID: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$").ok());

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Key(String),
    /// The element of a list whose field has this text.
    Where(&'static str, String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(pub Vec<Segment>);

/// Such as `status.conditions[Ready].reason`.
impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if index == 0 => formatter.write_str(key)?,
                Segment::Key(key) => write!(formatter, ".{key}")?,
                Segment::Where(_, text) => write!(formatter, "[{text}]")?,
                Segment::Index(number) => write!(formatter, "[{number}]")?,
            }
        }
        Ok(())
    }
}

impl Path {
    /// Whether it is the field that is spelt so, or lies inside it. `[*]` stands for any element.
    pub fn is_within(&self, field: &str) -> bool {
        let pattern = regex::escape(field).replace(r"\[\*\]", r"\[[^\]]*\]");
        Regex::new(&format!(r"^{pattern}($|[.\[])"))
            .is_ok_and(|pattern| pattern.is_match(&self.to_string()))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Leaf {
    /// A scalar, or a sorted list of scalars.
    Plain(Value),
    /// A value of a Secret, which is compared and never shown.
    Secret(Value),
    /// A time or a UID, or a value that differs from run to run. Only its presence counts.
    Any,
    /// An `observedGeneration`, and whether it is the object's present generation.
    Observed { is_current: bool },
}

impl fmt::Display for Leaf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(value) => value.fmt(formatter),
            Self::Secret(_) => formatter.write_str(MASK),
            Self::Any => formatter.write_str("set"),
            Self::Observed { is_current: true } => formatter.write_str("the present generation"),
            Self::Observed { is_current: false } => formatter.write_str("an earlier generation"),
        }
    }
}

impl Leaf {
    /// Go writes such a value or leaves it out, as it happens.
    fn is_zero(&self) -> bool {
        let zeros = [Value::Bool(false), Value::Int(0), Value::from("")];
        matches!(self, Self::Plain(value) if zeros.contains(value))
    }
}

pub type Fields = BTreeMap<Path, Leaf>;

pub fn flatten(object: &Value, namespace: &str) -> Fields {
    let mut flattener = Flattener {
        namespace,
        generation: &object["metadata"]["generation"],
        is_secret: object.kind() == "Secret",
        path: Path::default(),
        fields: Fields::new(),
    };
    let bare = BOOKKEEPING
        .iter()
        .fold(object.clone(), |object, path| object.without(path));
    flattener.visit(&bare);
    flattener.fields
}

struct Flattener<'a> {
    namespace: &'a str,
    generation: &'a Value,
    is_secret: bool,
    path: Path,
    fields: Fields,
}

impl Flattener<'_> {
    fn visit(&mut self, value: &Value) {
        let is_scalar = |item: &Value| item.as_map().is_none() && item.as_list().is_none();
        match value {
            Value::Null => {}
            Value::Map(map) => {
                for (key, inner) in map.iter() {
                    self.descend(Segment::Key(without_namespace(key, self.namespace)), inner);
                }
            }
            Value::List(items) if items.is_empty() => {}
            Value::List(items) if items.iter().all(is_scalar) => {
                let mut items: Vec<Value> = items.iter().map(|item| self.neutral(item)).collect();
                items.sort_by_cached_key(Value::to_string);
                self.fields
                    .insert(self.path.clone(), Leaf::Plain(items.into()));
            }
            Value::List(items) => {
                let key = LIST_KEYS.into_iter().find(|key| tells_apart(items, key));
                for (index, item) in items.iter().enumerate() {
                    let segment = match key {
                        Some(key) => {
                            Segment::Where(key, without_namespace(item[key].text(), self.namespace))
                        }
                        None => Segment::Index(index),
                    };
                    self.descend(segment, item);
                }
            }
            scalar => {
                self.fields.insert(self.path.clone(), self.leaf(scalar));
            }
        }
    }

    fn descend(&mut self, segment: Segment, value: &Value) {
        self.path.0.push(segment);
        self.visit(value);
        self.path.0.pop();
    }

    fn neutral(&self, scalar: &Value) -> Value {
        match scalar.as_str() {
            Some(text) => without_namespace(text, self.namespace).into(),
            None => scalar.clone(),
        }
    }

    fn leaf(&self, scalar: &Value) -> Leaf {
        let is_key = |segment: Option<&Segment>, name: &str| matches!(segment, Some(Segment::Key(key)) if key == name);
        let text = scalar.text();
        let is_uid = UID.as_ref().is_some_and(|uid| uid.is_match(text));
        if self.is_secret && is_key(self.path.0.first(), "data") {
            Leaf::Secret(scalar.clone())
        } else if is_key(self.path.0.last(), "observedGeneration") {
            Leaf::Observed {
                is_current: scalar == self.generation,
            }
        } else if is_uid || text.parse::<jiff::Timestamp>().is_ok() {
            Leaf::Any
        } else {
            Leaf::Plain(self.neutral(scalar))
        }
    }
}

fn tells_apart(items: &[Value], key: &str) -> bool {
    let texts: BTreeSet<&str> = items.iter().filter_map(|item| item[key].as_str()).collect();
    texts.len() == items.len()
}

/// What undisturbed runs agree on.
#[derive(Debug, PartialEq)]
pub struct ExpectedFields {
    /// The fields that every sample has.
    steady: Fields,
    /// Every field, map and list that any sample has.
    known: BTreeSet<Path>,
    /// The maps and lists whose keys have a random part, so that a new key is no news.
    open: BTreeSet<Path>,
}

/// One field that is not as expected. `None` where it is absent.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    pub path: Path,
    pub expected: Option<Leaf>,
    pub found: Option<Leaf>,
}

fn prefixes(path: &Path) -> impl Iterator<Item = Path> {
    (1..=path.0.len()).map(|length| Path(path.0[..length].to_vec()))
}

fn parent(path: &Path) -> Path {
    Path(path.0[..path.0.len().saturating_sub(1)].to_vec())
}

impl ExpectedFields {
    /// `None` for fewer than two samples, which cannot show what varies.
    pub fn learn(samples: &[&Fields]) -> Option<Self> {
        let (first, others @ [_, ..]) = samples.split_first()? else {
            return None;
        };
        let mut steady = Fields::new();
        for (path, leaf) in *first {
            if others.iter().all(|other| other.get(path) == Some(leaf)) {
                steady.insert(path.clone(), leaf.clone());
            } else if others.iter().all(|other| other.contains_key(path)) {
                steady.insert(path.clone(), Leaf::Any);
            }
        }
        let mut holders: BTreeMap<Path, BTreeSet<usize>> = BTreeMap::new();
        for (index, sample) in samples.iter().enumerate() {
            for prefix in sample.keys().flat_map(prefixes) {
                holders.entry(prefix).or_default().insert(index);
            }
        }
        // A field that is merely optional is missing from one sample. A random key is also
        // replaced by another there.
        let mut with_own_keys: BTreeMap<Path, BTreeSet<usize>> = BTreeMap::new();
        for (path, samples) in holders.iter().filter(|(_, samples)| samples.len() == 1) {
            with_own_keys
                .entry(parent(path))
                .or_default()
                .extend(samples);
        }
        with_own_keys.retain(|_, samples| samples.len() > 1);
        Some(Self {
            steady,
            known: holders.into_keys().collect(),
            open: with_own_keys.into_keys().collect(),
        })
    }

    /// How many things it is sure of. More samples can only lower this.
    pub fn certainties(&self) -> usize {
        let weight = |leaf: &Leaf| if *leaf == Leaf::Any { 1 } else { 2 };
        self.steady.values().map(weight).sum()
    }

    pub fn changes(&self, fields: &Fields) -> Vec<FieldChange> {
        let mut changes = Vec::new();
        for (path, expected) in &self.steady {
            let found = fields.get(path);
            let is_same = match (expected, found) {
                (Leaf::Any, Some(_)) => true,
                // It is right for a condition to stay at the generation at which it last changed.
                (Leaf::Observed { is_current: false }, Some(_)) => true,
                (expected, Some(found)) => expected == found,
                (expected, None) => expected.is_zero(),
            };
            if !is_same {
                changes.push(FieldChange {
                    path: path.clone(),
                    expected: Some(expected.clone()),
                    found: found.cloned(),
                });
            }
        }
        for (path, found) in fields {
            let first_unknown = prefixes(path).find(|prefix| !self.known.contains(prefix));
            if first_unknown.is_some_and(|unknown| !self.open.contains(&parent(&unknown)))
                && !found.is_zero()
            {
                changes.push(FieldChange {
                    path: path.clone(),
                    expected: None,
                    found: Some(found.clone()),
                });
            }
        }
        changes
    }
}
