//! `sequence`: things that must have happened in order, across any kinds.

use std::collections::HashSet;
use std::time::Duration;

use super::describe::gap_line;
use super::order::{ARRIVAL_MARGIN, Order, Point, RevisionDomain};
use super::target::{EvalEnv, WatchedTree};
use crate::clock::{Moment, brief};
use crate::object::{Change, KubeObject};
use crate::source::{Diagnostic, Span};
use crate::spec::model;
use crate::timeline::{Entry, Gap, Version};
use crate::value::Value;

const SHOWN_OCCURRENCES: usize = 4;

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

    /// Why it has not passed.
    pub fn failure(&self, waited: Duration) -> Diagnostic {
        let chains = self.chains(Proof::Sure);
        let stuck = chains.len().min(self.events.len() - 1);
        let event = &self.events[stuck];
        let gaps = || self.events.iter().flat_map(|event| &event.gaps);
        let selection = &event.tree.selection;
        let verb = event.verb();
        let earlier = stuck
            .checked_sub(1)
            .map(|before| (&self.events[before], &chains[before]));
        let is_late = earlier.is_some_and(|(before, chain)| {
            let same_domain = before.revision_domain == event.revision_domain;
            event.occurrences.iter().any(|next| {
                event
                    .predecessor(next, chain, same_domain, Proof::Sure)
                    .is_some()
            })
        });
        let (failure, label) = if self.chains(Proof::Possible).len() == self.events.len() {
            let why = if is_late {
                "was within its limit, as it was replayed late"
            } else {
                "came after the one before"
            };
            let failure = Diagnostic::undecided(format!(
                "it cannot be told whether event {} {why}",
                stuck + 1
            ));
            let help = format!(
                "Events, aggregated APIs and different clusters are ordered by arrival, which takes {} between them",
                brief(ARRIVAL_MARGIN)
            );
            (
                if is_late { failure } else { failure.help(help) },
                "undecided",
            )
        } else if gaps().next().is_some() {
            (
                Diagnostic::undecided("the sequence was not seen, and the recording has a gap"),
                "not seen",
            )
        } else if let (true, Some(limit)) = (is_late, event.within) {
            (
                Diagnostic::error(format!(
                    "{selection} {verb}, but not within {} of the event before",
                    brief(limit)
                )),
                "too late",
            )
        } else if event.occurrences.is_empty() {
            (
                Diagnostic::error(format!("no {selection} {verb} within {}", brief(waited))),
                "never happened",
            )
        } else {
            (
                Diagnostic::error(format!(
                    "{selection} {verb}, but not after the event before"
                )),
                "out of order",
            )
        };
        let mut gap_lines: Vec<String> = gaps().map(|gap| gap_line(gap, self.began)).collect();
        gap_lines.sort();
        gap_lines.dedup();
        failure
            .at(&event.span)
            .label(label)
            .details(self.story())
            .details(gap_lines)
            .details(Self::hints(event))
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

    /// The last occurrences of each event, in the order in which they happened.
    fn story(&self) -> Vec<String> {
        let mut shown: Vec<(usize, &Occurrence)> = Vec::new();
        let mut omitted = 0;
        for (index, event) in self.events.iter().enumerate() {
            let skipped = event.occurrences.len().saturating_sub(SHOWN_OCCURRENCES);
            shown.extend(
                event.occurrences[skipped..]
                    .iter()
                    .map(|occurrence| (index, occurrence)),
            );
            omitted += skipped;
        }
        let one_domain = self
            .events
            .iter()
            .all(|event| event.revision_domain == self.events[0].revision_domain);
        shown.sort_by_key(|(_, Occurrence { point, .. })| {
            (point.revision.filter(|_| one_domain), point.at)
        });
        let lines =
            shown
                .iter()
                .enumerate()
                .map(|(position, (index, Occurrence { point, name }))| {
                    let event = &self.events[*index];
                    let previous = shown[..position]
                        .iter()
                        .rfind(|(other, _)| other + 1 == *index || other == &(index + 1));
                    let delay = previous.map(|(other, first)| {
                        let same_domain =
                            self.events[*other].revision_domain == event.revision_domain;
                        match (
                            first.point.order(point, same_domain),
                            point.delay(&first.point),
                        ) {
                            (Order::Together, _) => {
                                format!(", in the same write as event {}", other + 1)
                            }
                            (_, (least, most)) if least == most => {
                                format!(", {} after event {}", brief(most), other + 1)
                            }
                            (_, (least, most)) => format!(
                                ", {} to {} after event {}",
                                brief(least),
                                brief(most),
                                other + 1
                            ),
                        }
                    });
                    let offset = point.offset(self.began);
                    let kind = &event.tree.selection.kind;
                    let verb = event.verb();
                    format!(
                        "{offset}  event {}: {kind} {name} {verb}{}",
                        index + 1,
                        delay.unwrap_or_default()
                    )
                });
        (omitted > 0)
            .then(|| format!("({omitted} earlier occurrences)"))
            .into_iter()
            .chain(lines)
            .collect()
    }

    fn hints(event: &Event) -> Vec<String> {
        match (&event.error, &event.old_match, &event.near_miss) {
            (Some(error), ..) => vec![format!(
                "an object that matched could not be evaluated: {}",
                error.message
            )],
            _ if !event.occurrences.is_empty() => Vec::new(),
            _ if !event.appears && !event.matching.is_empty() => {
                vec!["it still matches".to_owned()]
            }
            (_, Some(title), _) => vec![format!(
                "{title} matched when the test began, so it has not appeared"
            )],
            (_, _, Some(object)) => [format!("{} differs:", object.title())]
                .into_iter()
                .chain(event.tree.differences(object))
                .collect(),
            _ => Vec::new(),
        }
    }
}
