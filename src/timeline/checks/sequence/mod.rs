//! `sequence`: things that must have happened in order, across any kinds.

mod failure;

use std::collections::HashSet;
use std::time::Duration;

use super::order::{Order, Point, RevisionDomain};
use super::target::{EvalEnv, WatchedTree};
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::source::{Diagnostic, Span};
use crate::spec::model;
use crate::timeline::{Entry, Gap, Version};
use crate::value::Value;

/// Reads one stream for each of its events, each from the start of the test. The streams may be
/// read in any order.
pub struct Sequence {
    began: Moment,
    events: Vec<Event>,
}

struct Event {
    tree: WatchedTree,
    appears: bool,
    within: Option<Duration>,
    span: Span,
    revision_domain: RevisionDomain,
    matching: HashSet<String>,
    /// In the stream's order, so neither revisions nor times fall.
    occurrences: Vec<Occurrence>,
    gaps: Vec<Gap>,
    /// An object that matched before the test began.
    old_match: Option<String>,
    near_miss: Option<Value>,
    /// From an object that matched and then could not be evaluated, so it is not known whether it
    /// still does.
    error: Option<Diagnostic>,
}

struct Occurrence {
    point: Point,
    name: Box<str>,
}

/// How much doubt a chain of occurrences may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Proof {
    Sure,
    Possible,
}

impl Event {
    fn observe(&mut self, version: &Version) {
        let object = &version.object;
        let uid = version.object.uid();
        let matched = self.matching.contains(uid);
        let matches = version.change != Change::Deleted
            && match self.tree.matches(object) {
                Ok(matches) => matches,
                Err(error) if matched => {
                    self.error.get_or_insert(error);
                    return;
                }
                // As for `assert`, an expression often cannot be evaluated until the fields that it
                // reads are there.
                Err(_) => false,
            };
        if !matches && version.change != Change::Deleted && self.tree.selection.picks(object) {
            self.near_miss = Some(object.clone());
        }
        if matches == matched {
            return;
        }
        if matches {
            self.matching.insert(uid.to_owned());
        } else {
            self.matching.remove(uid);
        }
        // What a list found has no known place in the order.
        if version.change == Change::Listed
            || self.gaps.last().is_some_and(|gap| version.at <= gap.until)
        {
            if matches && self.gaps.is_empty() {
                self.old_match = Some(object.title());
            }
        } else if matches == self.appears {
            let mut point = Point::of(version);
            if let Some(last) = self.occurrences.last() {
                point.earliest = point.earliest.max(last.point.earliest);
            }
            self.occurrences.push(Occurrence {
                point,
                name: object.name().into(),
            });
        }
    }

    fn verb(&self) -> &'static str {
        if self.appears {
            "appeared"
        } else {
            "disappeared"
        }
    }

    /// Of `earlier`, the one that is best placed to be followed by `next`: the latest that comes
    /// before it.
    fn predecessor<'a>(
        &self,
        next: &Occurrence,
        earlier: &[&'a Occurrence],
        same_domain: bool,
        proof: Proof,
    ) -> Option<&'a Occurrence> {
        let count =
            earlier.partition_point(|first| match first.point.order(&next.point, same_domain) {
                Order::Before => true,
                Order::Unknown => proof == Proof::Possible,
                Order::Together | Order::After => false,
            });
        earlier[..count].last().copied()
    }

    fn is_in_time(&self, next: &Occurrence, first: &Occurrence, proof: Proof) -> bool {
        let (shortest, longest) = next.point.delay(&first.point);
        self.within.is_none_or(|limit| {
            limit
                >= if proof == Proof::Sure {
                    longest
                } else {
                    shortest
                }
        })
    }
}

impl Sequence {
    pub fn compile(sequence: &model::Sequence, env: &EvalEnv) -> Result<Self, Diagnostic> {
        let events = sequence.events.iter().map(|event| {
            Ok(Event {
                tree: WatchedTree::compile(event.change.tree(), env)?,
                appears: matches!(event.change, model::Change::Appears(_)),
                within: event.within,
                span: event.span.clone(),
                revision_domain: RevisionDomain::default(),
                matching: HashSet::new(),
                occurrences: Vec::new(),
                gaps: Vec::new(),
                old_match: None,
                near_miss: None,
                error: None,
            })
        });
        Ok(Self {
            began: env.began,
            events: events.collect::<Result<_, Diagnostic>>()?,
        })
    }

    /// One for each event.
    pub fn trees(&self) -> impl Iterator<Item = &WatchedTree> {
        self.events.iter().map(|event| &event.tree)
    }

    /// Says where the versions of an event's stream are counted. Without it, all are taken to share
    /// one domain.
    pub fn set_revision_domain(&mut self, event: usize, revision_domain: RevisionDomain) {
        self.events[event].revision_domain = revision_domain;
    }

    /// Takes the next entry of an event's stream.
    pub fn observe(&mut self, event: usize, entry: &Entry) {
        match entry {
            Entry::Version(version) => self.events[event].observe(version),
            Entry::Gap(gap) => self.events[event].gaps.push(gap.clone()),
        }
    }

    /// Once true it stays true, whatever else the streams hold.
    pub fn has_passed(&self) -> bool {
        self.events
            .iter()
            .all(|event| !event.occurrences.is_empty())
            && self.chains(Proof::Sure).len() == self.events.len()
    }

    /// For each event that can be reached, its occurrences that end a chain from the first event.
    fn chains(&self, proof: Proof) -> Vec<Vec<&Occurrence>> {
        let mut chains: Vec<Vec<&Occurrence>> = Vec::new();
        for (index, event) in self.events.iter().enumerate() {
            let fits = |next: &&Occurrence| {
                chains.last().is_none_or(|earlier| {
                    let same_domain =
                        self.events[index - 1].revision_domain == event.revision_domain;
                    let first = event.predecessor(next, earlier, same_domain, proof);
                    first.is_some_and(|first| event.is_in_time(next, first, proof))
                })
            };
            let reached: Vec<&Occurrence> = event.occurrences.iter().filter(fits).collect();
            if reached.is_empty() {
                break;
            }
            chains.push(reached);
        }
        chains
    }
}
