//! `assert` and `error`: whether the objects that stand now match a tree. Only what changes is
//! evaluated again.

use std::collections::BTreeMap;
use std::time::Duration;

use super::describe::mismatched;
use super::matched::Matched;
use super::target::EvalEnv;
use crate::check::{self, Query, Selection, Tree};
use crate::clock::brief;
use crate::expr::Bindings;
use crate::object::KubeObject;
use crate::source::{Diagnostic, Span};
use crate::spec::{Assert, Count};
use crate::value::Value;
use crate::yaml::Node;

pub(super) const SHOWN_NAMES: usize = 5;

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

/// One document of an `assert`.
pub struct Assertion {
    pub expected: Presence,
    /// Its goal is absence, so it [holds](Presence::holds) while the `assert` may go on.
    pub fail_when: Option<Presence>,
}

impl Assertion {
    pub fn compile(assert: &Assert, tree: &Node, env: &EvalEnv) -> Result<Self, Diagnostic> {
        let goal = match &assert.count {
            Some(node) => {
                let count = check::render(node, &Value::Null, env.language, &env.bindings)?;
                Goal::Counted(Count::read(&Node::from_value(&count, &node.span))?)
            }
            None => Goal::Present,
        };
        let expected = Presence::new(env.query(tree)?, &env.bindings, goal);
        let mut fail_when = None;
        if let Some(tree) = &assert.fail_when {
            let mut query = env.query(tree)?;
            // A tree that names no kind is about the same objects.
            query.selection = query.selection.or_else(|| expected.selection.clone());
            fail_when = Some(Presence::new(query, &env.bindings, Goal::Absent));
        }
        Ok(Self {
            expected,
            fail_when,
        })
    }
}

struct Judged {
    object: Value,
    verdict: Result<bool, Diagnostic>,
}

/// The namespace and the name.
pub(super) fn key(object: &Value) -> (String, String) {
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
        for object in objects {
            self.update(object);
        }
    }

    pub fn update(&mut self, object: Value) {
        self.remove(&object);
        let verdict = self.matches(&object);
        self.matching += usize::from(verdict == Ok(true));
        self.erring += usize::from(verdict.is_err());
        self.objects
            .get_or_insert_default()
            .insert(key(&object), Judged { object, verdict });
    }

    pub(super) fn matches(&self, object: &Value) -> Result<bool, Diagnostic> {
        self.tree.matches(object, &self.bindings)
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
                min <= self.matching && max.is_none_or(|max| self.matching + self.erring <= max)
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
                Some(object) => {
                    let claim = format!("matches{after}, and must not");
                    let failure = self.forbidden(object, &claim, "matches");
                    if matching == 1 {
                        return failure;
                    }
                    failure.detail(format!("all that match: {}", self.matching_names()))
                }
                None => self.error().unwrap_or_else(|| {
                    Diagnostic::undecided(format!("{subject} could not be read"))
                        .at(self.tree.span())
                }),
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
                    Count::Between { min, max } => match max {
                        None => format!("at least {min}"),
                        Some(max) if min == max => min.to_string(),
                        Some(max) if min == 0 => format!("at most {max}"),
                        Some(max) => format!("{min} to {max}"),
                    },
                };
                let is_surplus =
                    matches!(count, Count::Between { max: Some(max), .. } if matching > max);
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
    pub fn fail_when_matched(&self, waited: Duration) -> Diagnostic {
        let waited = brief(waited);
        match self.first_match().filter(|_| self.selection.is_some()) {
            Some(object) => {
                let claim = format!("matches `failWhen`, after {waited}");
                self.forbidden(object, &claim, "matched")
            }
            None => Diagnostic::error(format!("`failWhen` holds, after {waited}"))
                .at(self.tree.span())
                .label("matched"),
        }
    }

    /// The failure for an object that matches, and must not.
    fn forbidden(&self, object: &Value, claim: &str, label: &str) -> Diagnostic {
        let matched = Matched::new(object, self.tree.written());
        let failure = matched.failure(claim).at(self.tree.span()).label(label);
        let failure = failure.details(matched.lines());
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
}
