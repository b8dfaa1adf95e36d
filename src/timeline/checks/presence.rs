//! `assert` and `error`: whether the objects that stand now match a tree. Only what changes is
//! evaluated again.

use std::collections::BTreeMap;
use std::time::Duration;

use super::describe::{mismatched, summarize_object};
use super::order::Point;
use crate::check::{Query, Selection, Tree};
use crate::clock::{Moment, brief};
use crate::expr::Bindings;
use crate::object::{Change, KubeObject};
use crate::source::{Diagnostic, Span};
use crate::spec::Count;
use crate::timeline::Entry;
use crate::value::Value;

const SHOWN_NAMES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// At least one object matches.
    Present,
    Absent,
    Counted(Count),
}

pub struct Presence {
    selection: Option<Selection>,
    tree: Tree,
    bindings: Bindings,
    goal: Goal,
    /// By namespace and name. `None` until there has been a read.
    objects: Option<BTreeMap<(String, String), Judged>>,
    matching: usize,
    erring: usize,
}

struct Judged {
    object: Value,
    verdict: Result<bool, Diagnostic>,
}

fn key(object: &Value) -> (String, String) {
    (
        object.namespace().unwrap_or_default().to_owned(),
        object.name().to_owned(),
    )
}

impl Presence {
    pub fn new(Query { selection, tree }: Query, bindings: &Bindings, goal: Goal) -> Self {
        Self {
            selection,
            tree,
            bindings: bindings.clone(),
            goal,
            objects: None,
            matching: 0,
            erring: 0,
        }
    }

    /// `None` for a tree that is about no object, and is to be given a single null.
    pub fn selection(&self) -> Option<&Selection> {
        self.selection.as_ref()
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.judged().map(|judged| &judged.object)
    }

    fn judged(&self) -> impl Iterator<Item = &Judged> {
        self.objects.iter().flat_map(BTreeMap::values)
    }

    /// Takes all of the selected objects, in place of what was known.
    pub fn replace(&mut self, objects: Vec<Value>) {
        self.objects = Some(BTreeMap::new());
        self.matching = 0;
        self.erring = 0;
        objects.into_iter().for_each(|object| self.update(object));
    }

    pub fn update(&mut self, object: Value) {
        self.remove(&object);
        let verdict = self.tree.matches(&object, &self.bindings);
        self.matching += usize::from(verdict == Ok(true));
        self.erring += usize::from(verdict.is_err());
        self.objects
            .get_or_insert_default()
            .insert(key(&object), Judged { object, verdict });
    }

    pub fn remove(&mut self, object: &Value) {
        if let Some(known) = self
            .objects
            .as_mut()
            .and_then(|objects| objects.remove(&key(object)))
        {
            self.matching -= usize::from(known.verdict == Ok(true));
            self.erring -= usize::from(known.verdict.is_err());
        }
    }

    /// For a tree that reads the clock or the cluster.
    pub fn reconsider(&mut self) {
        if let Some(objects) = self.objects.take() {
            self.replace(objects.into_values().map(|judged| judged.object).collect());
        }
    }

    /// An object on which the tree cannot be evaluated might match or not, and the goal has to hold
    /// either way.
    pub fn holds(&self) -> bool {
        let Some(objects) = &self.objects else {
            return false;
        };
        match self.goal {
            Goal::Present => self.matching > 0,
            Goal::Absent => self.matching + self.erring == 0,
            Goal::Counted(Count::All) => self.matching > 0 && self.matching == objects.len(),
            Goal::Counted(Count::Between { min, max }) => {
                min <= self.matching && self.matching + self.erring <= max
            }
        }
    }

    pub fn has_read(&self) -> bool {
        self.objects.is_some()
    }

    pub fn first_match(&self) -> Option<&Value> {
        self.judged()
            .take_while(|_| self.matching > 0)
            .find(|judged| judged.verdict == Ok(true))
            .map(|it| &it.object)
    }

    /// Why the tree cannot be evaluated on one of the objects.
    pub fn error(&self) -> Option<Diagnostic> {
        self.judged()
            .take_while(|_| self.erring > 0)
            .find_map(|Judged { object, verdict }| {
                let error = verdict.clone().err()?.details(
                    self.selection
                        .as_ref()
                        .map(|_| format!("in {}", object.title())),
                );
                Some(if self.is_secret() {
                    error.without_source()
                } else {
                    error
                })
            })
    }

    /// The `~` keys that checked nothing in the object that matched.
    pub fn vacuous(&self) -> Vec<Span> {
        let object = self.first_match().filter(|_| self.tree.has_each());
        object
            .and_then(|object| self.tree.check(object, &self.bindings).ok())
            .unwrap_or_default()
            .vacuous
    }

    fn is_secret(&self) -> bool {
        self.selection.as_ref().is_some_and(Selection::is_secret)
    }

    /// Why it does not hold. `after` is such as ` after 30s`, or empty.
    pub fn failure(&self, after: &str) -> Diagnostic {
        let subject = self
            .selection
            .as_ref()
            .map_or_else(|| "the assertion".to_owned(), ToString::to_string);
        let placed = |message: String, label: &str| {
            let failure = Diagnostic::error(message).at(self.tree.span()).label(label);
            if self.is_secret() {
                failure.without_source()
            } else {
                failure
            }
        };
        let selected = self.judged().count();
        let matching = self.matching;
        match self.goal {
            Goal::Absent => match self.first_match() {
                Some(_) if self.selection.is_none() => {
                    placed(format!("this holds{after}, and must not"), "holds")
                }
                Some(object) => placed(
                    format!("{} matches{after}, and must not", object.title()),
                    "matches",
                )
                .details(summarize_object(object))
                .details(
                    (matching > 1).then(|| format!("all that match: {}", self.matching_names())),
                ),
                None => self
                    .error()
                    .unwrap_or_else(|| placed(format!("{subject} could not be read"), "undecided")),
            },
            Goal::Present if selected == 0 => {
                placed(format!("{subject} is not found{after}"), "no such object")
            }
            Goal::Present => self
                .nearest(after)
                .unwrap_or_else(|| placed(format!("{subject} does not match"), "")),
            Goal::Counted(count) => {
                let wanted = match count {
                    Count::All => "all, and at least one".to_owned(),
                    Count::Between { min, max } if min == max => min.to_string(),
                    Count::Between {
                        min,
                        max: usize::MAX,
                    } => format!("at least {min}"),
                    Count::Between { min: 0, max } => format!("at most {max}"),
                    Count::Between { min, max } => format!("{min} to {max}"),
                };
                let is_surplus = matches!(count, Count::Between { max, .. } if matching > max);
                let nearest = self.nearest("").filter(|_| !is_surplus);
                placed(
                    format!("{matching} of {selected} {subject} match{after}, expected {wanted}"),
                    "wrong count",
                )
                .details(
                    (matching > 0).then(|| format!("those that match: {}", self.matching_names())),
                )
                .details(
                    nearest
                        .iter()
                        .flat_map(|it| [&it.message].into_iter().chain(&it.details))
                        .cloned(),
                )
            }
        }
    }

    /// The failure of an `assert` whose `failWhen` this is, and has matched.
    pub fn alarm(&self, waited: Duration) -> Diagnostic {
        let object = self.first_match().filter(|_| self.selection.is_some());
        let what = object.map_or_else(
            || "`failWhen` holds".to_owned(),
            |object| format!("{} matches `failWhen`", object.title()),
        );
        let failure = Diagnostic::error(format!("{what}, after {}", brief(waited)))
            .at(self.tree.span())
            .label("matched");
        let failure = failure.details(object.into_iter().flat_map(summarize_object));
        if self.is_secret() {
            failure.without_source()
        } else {
            failure
        }
    }

    fn matching_names(&self) -> String {
        let matching = self.judged().filter(|judged| judged.verdict == Ok(true));
        let names: Vec<&str> = matching
            .take(SHOWN_NAMES)
            .map(|judged| judged.object.name())
            .collect();
        names.join(", ")
            + if self.matching > SHOWN_NAMES {
                ", …"
            } else {
                ""
            }
    }

    /// Of the objects that do not match, the one with the fewest differences.
    fn nearest(&self, after: &str) -> Option<Diagnostic> {
        let differing = self.judged().filter(|judged| judged.verdict == Ok(false));
        let checked = differing.filter_map(|it| {
            Some((
                &it.object,
                self.tree.check(&it.object, &self.bindings).ok()?,
            ))
        });
        let Some((object, checked)) = checked.min_by_key(|(_, checked)| checked.mismatches.len())
        else {
            return self.error();
        };
        let headline = match (&self.selection, self.judged().count()) {
            (None, _) => format!("the assertion does not hold{after}"),
            (Some(_), 1) => format!("{} does not match{after}", object.title()),
            (Some(_), count) => format!(
                "{}, the nearest of {count}, does not match{after}",
                object.title()
            ),
        };
        let unreadable = self
            .error()
            .map(|error| format!("on another object: {}", error.message));
        Some(mismatched(&headline, &checked.mismatches, self.is_secret()).details(unreadable))
    }

    /// When an object last matched and stopped matching, going by a recording of its kind.
    pub fn lapse(&self, entries: impl Iterator<Item = Entry>, began: Moment) -> Option<String> {
        let selection = self
            .selection
            .as_ref()
            .filter(|_| !self.tree.is_volatile())?;
        let mut since = BTreeMap::new();
        let mut lapse = None;
        for entry in entries {
            let Entry::Version(version) = entry else {
                continue;
            };
            let object = &version.object;
            let when = Point::of(&version).offset(began);
            let is_gone = version.change == Change::Deleted;
            if !is_gone
                && selection.picks(object)
                && self.tree.matches(object, &self.bindings) == Ok(true)
            {
                since.entry(key(object)).or_insert(when);
            } else if let Some(from) = since.remove(&key(object)) {
                let how = if is_gone { ", when it was deleted" } else { "" };
                lapse = Some(format!(
                    "{} matched at {from} and stopped matching at {when}{how}",
                    object.title()
                ));
            }
        }
        lapse
    }

    /// Objects of the kind whose name or labels are close to those that selected nothing.
    pub fn lookalikes(&self, others: &[Value]) -> Vec<String> {
        let Some(selection) = &self.selection else {
            return Vec::new();
        };
        let distance = |a: &str, b: &str| 1.0 - strsim::normalized_damerau_levenshtein(a, b);
        let labels = |object: &Value| -> Vec<String> {
            object["metadata"]["labels"]
                .entries()
                .map(|(key, value)| format!("{key}={}", value.text()))
                .collect()
        };
        let remoteness = |object: &Value| match &selection.name {
            Some(name) if object.name().starts_with(name.as_str()) => 0.0,
            Some(name) => distance(name, object.name()),
            None => {
                let nearest = |(key, value): (&String, &String)| {
                    labels(object)
                        .iter()
                        .map(|label| distance(&format!("{key}={value}"), label))
                        .fold(1.0, f64::min)
                };
                selection.labels.iter().map(nearest).sum::<f64>()
                    / selection.labels.len().max(1) as f64
            }
        };
        let mut near: Vec<_> = others
            .iter()
            .map(|object| (remoteness(object), object))
            .filter(|it| it.0 <= 0.6)
            .collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let near = near.into_iter().take(SHOWN_NAMES).map(|(_, object)| object);
        let lines: Vec<String> = match selection.name {
            Some(_) => near.map(|object| format!("  {}", object.title())).collect(),
            None => near
                .map(|object| format!("  {}: {}", object.title(), labels(object).join(",")))
                .collect(),
        };
        let what = if selection.name.is_some() {
            "this name"
        } else {
            "these labels"
        };
        let heading = (!lines.is_empty())
            .then(|| format!("no object has {what}, but these have similar ones:"));
        heading.into_iter().chain(lines).collect()
    }
}
