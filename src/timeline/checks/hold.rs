//! `never` and `always`: what must hold through a window, which an `until` may end.
//!
//! Whoever drives a [`WindowCheck`] decides where its window begins and ends, and that the streams
//! are whole up to there.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use super::describe::{by, gap_line, summarize_object, writer};
use super::order::{ARRIVAL_MARGIN, Order, Point, RevisionDomain};
use super::target::WatchedTree;
use crate::clock::{Moment, brief};
use crate::object::{Change, KubeObject};
use crate::source::Diagnostic;
use crate::timeline::{Entry, Gap, Version};
use crate::value::Value;

const SHOWN_CANDIDATES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowMode {
    Never,
    Always,
}

/// Which of a hold's two trees a stream is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Held,
    Until,
}

pub struct WindowCheck {
    mode: WindowMode,
    began: Moment,
    held: Watched,
    until: Option<Watched>,
    same_domain: bool,
    /// The first thing in the held stream that rules out a pass, unless `until` was met by then.
    breach: Option<Breach>,
    met: Option<When>,
    /// What the `until` stream missed, or could not evaluate, before it was met.
    until_gap: Option<Gap>,
    until_error: Option<Diagnostic>,
}

/// The objects of one stream as they stand.
struct Watched {
    target: WatchedTree,
    live_objects: BTreeMap<String, Value>,
    matching: HashSet<String>,
    /// The stream is whole up to this revision.
    revision: Option<u64>,
}

#[derive(Clone, Copy)]
enum When {
    /// At the window's first moment.
    Outset,
    At(Point),
}

struct Breach {
    when: When,
    failure: Diagnostic,
}

impl Watched {
    fn new(target: WatchedTree) -> Self {
        Self {
            target,
            live_objects: BTreeMap::new(),
            matching: HashSet::new(),
            revision: None,
        }
    }

    /// Gives the version before it.
    fn apply(&mut self, change: Change, object: &Value) -> Result<Option<Value>, Diagnostic> {
        let uid = object.uid();
        self.revision = self.revision.max(object.revision());
        self.matching.remove(uid);
        if change == Change::Deleted {
            return Ok(self.live_objects.remove(uid));
        }
        let before = self.live_objects.insert(uid.to_owned(), object.clone());
        if self.target.matches(object)? {
            self.matching.insert(uid.to_owned());
        }
        Ok(before)
    }

    fn evaluate_all(&mut self) -> Result<(), Diagnostic> {
        let objects: Vec<Value> = self.live_objects.values().cloned().collect();
        objects
            .iter()
            .try_for_each(|object| self.apply(Change::Listed, object).map(drop))
    }

    fn first_match(&self) -> Option<&Value> {
        self.live_objects.get(self.matching.iter().min()?)
    }

    /// How the objects that have the right name and labels differ from the tree.
    fn near_misses(&self) -> Vec<String> {
        let picked = self
            .live_objects
            .values()
            .filter(|object| self.target.selection.picks(object));
        let lines = picked.take(SHOWN_CANDIDATES).flat_map(|object| {
            [format!("{} differs:", object.title())]
                .into_iter()
                .chain(self.target.differences(object))
        });
        let lines: Vec<String> = lines.collect();
        if lines.is_empty() {
            vec![format!("there is no {}", self.target.selection)]
        } else {
            lines
        }
    }
}

impl WindowCheck {
    /// `began` is the start of the test.
    pub fn new(mode: WindowMode, target: WatchedTree, began: Moment) -> Self {
        let held = Watched::new(target);
        let breach = None;
        let met = None;
        let until_gap = None;
        let until_error = None;
        Self {
            mode,
            began,
            held,
            until: None,
            same_domain: false,
            breach,
            met,
            until_gap,
            until_error,
        }
    }

    pub fn until(mut self, target: WatchedTree) -> Self {
        self.until = Some(Watched::new(target));
        self
    }

    /// Says where the versions of the two streams are counted. Without it they are ordered by
    /// arrival.
    pub fn set_revision_domains(&mut self, held: &RevisionDomain, until: &RevisionDomain) {
        self.same_domain = held == until;
    }

    /// Takes the objects of one side as they stand at the window's first moment.
    pub fn begin(&mut self, side: Side, objects: &[Value], at: Moment) {
        let Some(watched) = self.side(side) else {
            return;
        };
        let result = objects
            .iter()
            .try_for_each(|object| watched.apply(Change::Listed, object).map(drop));
        self.judge_standing(side, result, When::Outset, at);
    }

    /// Takes the next entry of one side's stream.
    pub fn observe(&mut self, side: Side, entry: &Entry) {
        match (side, entry) {
            (Side::Held, _) if self.breach.is_some() => {}
            (Side::Held, Entry::Gap(gap)) => self.lose(gap),
            (Side::Held, Entry::Version(version)) => self.hold(version),
            (Side::Until, _) if self.met.is_some() || self.until_error.is_some() => {}
            (Side::Until, Entry::Gap(gap)) => {
                self.until_gap = self.until_gap.take().or_else(|| Some(gap.clone()))
            }
            (Side::Until, Entry::Version(version)) => {
                let Some(until) = &mut self.until else { return };
                let result = until.apply(version.change, &version.object).map(drop);
                self.judge_standing(side, result, When::At(Point::of(version)), version.at);
            }
        }
    }

    /// Whether a tree reads the clock or the cluster, so that [`Self::tick`] is due now and then.
    pub fn is_volatile(&self) -> bool {
        self.held.target.is_volatile()
            || self
                .until
                .as_ref()
                .is_some_and(|until| until.target.is_volatile())
    }

    /// Evaluates such trees again.
    pub fn tick(&mut self, now: Moment) {
        for side in [Side::Until, Side::Held] {
            if self.is_open()
                && let Some(watched) = self
                    .side(side)
                    .filter(|watched| watched.target.is_volatile())
            {
                let result = watched.evaluate_all();
                self.judge_standing(side, result, When::At(Point::between(now, now)), now);
            }
        }
    }

    /// Whether nothing has happened yet that ends the window.
    pub fn is_open(&self) -> bool {
        self.breach.is_none() && self.met.is_none() && self.until_error.is_none()
    }

    pub fn is_met(&self) -> bool {
        self.met.is_some()
    }

    /// The side that could still change the verdict of a hold that is no longer open, by telling of
    /// something earlier.
    pub fn awaited(&self) -> Option<Side> {
        match (self.breach.as_ref().map(|breach| breach.when), self.met) {
            _ if self.until.is_none() || self.until_error.is_some() => None,
            (Some(When::At(_)), None) => Some(Side::Until),
            (None, Some(When::At(_))) => Some(Side::Held),
            _ => None,
        }
    }

    /// Whether it held through all that it has seen. An `until` that was not met is the caller's to
    /// judge.
    pub fn verdict(&self) -> Result<(), Diagnostic> {
        let Some(Breach { when, failure }) = &self.breach else {
            return self.until_error.clone().map_or(Ok(()), Err);
        };
        let order = match (when, &self.met) {
            (_, Some(When::Outset)) => Order::After,
            (When::At(breach), Some(When::At(met))) => breach.order(met, self.same_domain),
            (When::Outset, _) | (_, None) => Order::Before,
        };
        let doubted = |why: &str, line: String| {
            let details = [failure.message.clone()]
                .into_iter()
                .chain(failure.details.iter().cloned())
                .chain([line]);
            Diagnostic::undecided(why)
                .at(self.held.target.span())
                .details(details)
        };
        match (order, &self.until_gap, when) {
            (Order::After | Order::Together, ..) => Ok(()),
            (_, Some(gap), When::At(_)) => Err(doubted(
                "`until` may have been met in a gap of the recording",
                gap_line(gap, self.began),
            )),
            (Order::Unknown, ..) => {
                let line = format!(
                    "these streams are ordered by arrival, which takes {}",
                    brief(ARRIVAL_MARGIN)
                );
                Err(doubted(
                    "it cannot be told whether `until` was met first",
                    line,
                ))
            }
            (Order::Before, ..) => Err(failure.clone()),
        }
    }

    /// The failure of an operation whose `until` was not met in time.
    pub fn unmet(&self, waited: Duration) -> Option<Diagnostic> {
        let until = self.until.as_ref().filter(|_| self.met.is_none())?;
        let message = format!(
            "no {} matched `until` within {}",
            until.target.selection,
            brief(waited)
        );
        let failure = match &self.until_gap {
            Some(gap) => Diagnostic::undecided(format!("{message}, as far as was recorded"))
                .detail(gap_line(gap, self.began)),
            None => Diagnostic::error(message),
        };
        Some(
            failure
                .at(until.target.span())
                .label("never matched")
                .details(until.near_misses()),
        )
    }

    fn side(&mut self, side: Side) -> Option<&mut Watched> {
        match side {
            Side::Held => Some(&mut self.held),
            Side::Until => self.until.as_mut(),
        }
    }

    fn judge_standing(
        &mut self,
        side: Side,
        evaluated: Result<(), Diagnostic>,
        when: When,
        at: Moment,
    ) {
        let failure = match (side, evaluated) {
            (Side::Until, Err(error)) => return self.until_error = Some(error),
            (Side::Until, Ok(())) => {
                self.met = self
                    .until
                    .as_ref()
                    .filter(|until| !until.matching.is_empty())
                    .map(|_| when);
                return;
            }
            (Side::Held, Err(error)) => error,
            (Side::Held, Ok(())) => match (self.mode, self.held.first_match()) {
                (WindowMode::Never, None) | (WindowMode::Always, Some(_)) => return,
                (WindowMode::Never, Some(object)) => {
                    let how = if matches!(when, When::Outset) {
                        "was there from the start"
                    } else {
                        "came to match"
                    };
                    let last = writer(object, None)
                        .map(|name| format!(", last written by {name}"))
                        .unwrap_or_default();
                    self.forbidden(
                        object,
                        format!("{}  {} {how}{last}", at.offset(self.began), object.title()),
                    )
                }
                (WindowMode::Always, None) => self
                    .lacking(at.offset(self.began))
                    .details(self.held.near_misses()),
            },
        };
        self.breach = Some(Breach { when, failure });
    }

    fn hold(&mut self, version: &Version) {
        let object = &version.object;
        let point = Point::of(version);
        let applied = self.held.apply(version.change, object).and_then(|before| {
            // What was made of the other objects earlier may be out of date.
            if self.mode == WindowMode::Always
                && self.held.matching.is_empty()
                && self.held.target.is_volatile()
            {
                self.held.evaluate_all()?;
            }
            Ok(before)
        });
        let failure = match (applied, self.mode, self.held.matching.is_empty()) {
            (Err(error), ..) => error,
            (Ok(_), WindowMode::Never, true) | (Ok(_), WindowMode::Always, false) => return,
            (Ok(before), mode, _) => {
                let what = match version.change {
                    Change::Added => format!("was created{}", by(writer(object, None))),
                    Change::Modified | Change::Listed => {
                        format!("was changed{}", by(writer(object, before.as_ref())))
                    }
                    Change::Deleted => "was deleted".to_owned(),
                };
                let line = format!("{}  {} {what}", point.offset(self.began), object.title());
                match (mode, version.change) {
                    (WindowMode::Never, _) => self.forbidden(object, line),
                    (WindowMode::Always, Change::Deleted) => {
                        self.lacking(point.offset(self.began)).detail(line)
                    }
                    (WindowMode::Always, _) => self
                        .lacking(point.offset(self.began))
                        .detail(line)
                        .details(self.held.target.differences(object)),
                }
            }
        };
        self.breach = Some(Breach {
            when: When::At(point),
            failure,
        });
    }

    /// A gap counts as a breach at the first moment at which it could hide one.
    fn lose(&mut self, gap: &Gap) {
        let point = Point {
            revision: self.held.revision.map(|revision| revision + 1),
            earliest: gap.from,
            at: gap.from,
        };
        let point = if point.revision.is_some() || !self.same_domain {
            point
        } else {
            Point {
                revision: Some(0),
                ..point
            }
        };
        let failure = Diagnostic::undecided(format!(
            "the recording of {} has a gap",
            self.held.target.selection.kind
        ))
        .at(self.held.target.span())
        .label("may have been broken unseen")
        .detail(gap_line(gap, self.began));
        self.breach = Some(Breach {
            when: When::At(point),
            failure,
        });
    }

    fn forbidden(&self, object: &Value, line: String) -> Diagnostic {
        Diagnostic::error(format!(
            "{} matched what must never be there",
            object.title()
        ))
        .at(self.held.target.span())
        .label("matched")
        .detail(line)
        .details(summarize_object(object))
    }

    fn lacking(&self, offset: String) -> Diagnostic {
        Diagnostic::error(format!(
            "no {} matched at {offset}, and one always must",
            self.held.target.selection
        ))
        .at(self.held.target.span())
        .label("not matched")
    }
}
