//! `never` and `always`: what must hold through a window of time, which an `until` may end.
//!
//! Whoever drives a [`WindowCheck`] decides where its window begins and ends, and makes sure that
//! the streams are whole up to there.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::describe::{by, gap_line};
use super::matched::{Matched, culprit};
use super::order::{ARRIVAL_MARGIN, Order, Point, RevisionDomain};
use super::target::{EvalEnv, WatchedTree, refuse_null_fields};
use crate::clock::{Moment, brief};
use crate::object::{Change, KubeObject, writer};
use crate::source::Diagnostic;
use crate::spec::{Action, Hold};
use crate::timeline::{Entry, Gap, REQUESTS_API, Version};
use crate::value::Value;
use crate::yaml::Node;

const SHOWN_CANDIDATES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowMode {
    Never,
    Always,
}

impl WindowMode {
    /// `None` for any operation but `never` and `always`.
    pub fn of(action: &Action) -> Option<(Self, &Hold)> {
        match action {
            Action::Never(hold) => Some((Self::Never, hold)),
            Action::Always(hold) => Some((Self::Always, hold)),
            _ => None,
        }
    }
}

/// Which of a check's two trees a stream is for.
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
    /// What the `until` stream missed before it was met.
    until_gap: Option<Gap>,
    until_error: Option<Diagnostic>,
}

/// The objects of one stream as they are now.
struct Watched {
    tree: WatchedTree,
    /// By UID.
    live_objects: BTreeMap<String, Value>,
    matching: BTreeSet<String>,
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
    fn new(tree: WatchedTree) -> Self {
        Self {
            tree,
            live_objects: BTreeMap::new(),
            matching: BTreeSet::new(),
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
        if self.tree.matches(object)? {
            self.matching.insert(uid.to_owned());
        }
        Ok(before)
    }

    fn apply_listed(&mut self, objects: &[Value]) -> Result<(), Diagnostic> {
        for object in objects {
            self.apply(Change::Listed, object)?;
        }
        Ok(())
    }

    fn evaluate_again(&mut self) -> Result<(), Diagnostic> {
        let objects: Vec<Value> = self.live_objects.values().cloned().collect();
        self.apply_listed(&objects)
    }

    fn first_match(&self) -> Option<&Value> {
        self.live_objects.get(self.matching.first()?)
    }

    /// How the objects that have the right name and labels differ from the tree.
    fn near_misses(&self) -> Vec<String> {
        let picked = self
            .live_objects
            .values()
            .filter(|object| self.tree.selection.picks(object));
        let mut lines = Vec::new();
        for object in picked.take(SHOWN_CANDIDATES) {
            lines.push(format!("{} differs:", object.title()));
            lines.extend(self.tree.differences(object));
        }
        if lines.is_empty() {
            lines.push(format!("there is no {}", self.tree.selection));
        }
        lines
    }
}

impl WindowCheck {
    pub fn compile(
        mode: WindowMode,
        tree: &Node,
        until: Option<&Node>,
        env: &EvalEnv,
    ) -> Result<Self, Diagnostic> {
        let held = WatchedTree::compile(tree, env)?;
        if mode == WindowMode::Never {
            refuse_null_fields(tree, env.language)?;
        }
        let until = until
            .map(|tree| WatchedTree::compile(tree, env))
            .transpose()?;
        Ok(Self {
            mode,
            began: env.began,
            held: Watched::new(held),
            until: until.map(Watched::new),
            same_domain: false,
            breach: None,
            met: None,
            until_gap: None,
            until_error: None,
        })
    }

    pub fn mode(&self) -> WindowMode {
        self.mode
    }

    pub fn held(&self) -> &WatchedTree {
        &self.held.tree
    }

    /// Its one or two trees, the held one first.
    pub fn sides(&self) -> Vec<(Side, WatchedTree)> {
        let mut sides = vec![(Side::Held, self.held.tree.clone())];
        if let Some(until) = &self.until {
            sides.push((Side::Until, until.tree.clone()));
        }
        sides
    }

    /// Says where the versions of the two streams are counted. Without it they are ordered by arrival.
    pub fn set_revision_domains(&mut self, held: &RevisionDomain, until: &RevisionDomain) {
        self.same_domain = held == until;
    }

    /// Takes the objects of one side as they are at the window's first moment.
    pub fn begin(&mut self, side: Side, objects: &[Value], at: Moment) {
        match side {
            Side::Held => {
                // A request happens and does not last, so one from before the window is not in it.
                let is_past = self.mode == WindowMode::Never
                    && self.held.tree.selection.api_version == REQUESTS_API;
                let evaluated = if is_past {
                    Ok(())
                } else {
                    self.held.apply_listed(objects)
                };
                self.judge_held(evaluated, When::Outset, at);
            }
            Side::Until => self.update_until(When::Outset, |until| until.apply_listed(objects)),
        }
    }

    /// Takes the next entry of one side's stream.
    pub fn observe(&mut self, side: Side, entry: &Entry) {
        match (side, entry) {
            (Side::Held, _) if self.breach.is_some() => {}
            (Side::Held, Entry::Gap(gap)) => self.observe_held_gap(gap),
            (Side::Held, Entry::Version(version)) => self.observe_held(version),
            (Side::Until, _) if self.met.is_some() || self.until_error.is_some() => {}
            (Side::Until, Entry::Gap(gap)) => {
                self.until_gap.get_or_insert_with(|| gap.clone());
            }
            (Side::Until, Entry::Version(version)) => {
                let apply =
                    |until: &mut Watched| until.apply(version.change, &version.object).map(drop);
                self.update_until(When::At(Point::of(version)), apply);
            }
        }
    }

    /// Whether a tree reads the clock or the cluster, so that [`Self::tick`] is due now and then.
    pub fn is_volatile(&self) -> bool {
        self.held.tree.is_volatile() || self.is_until_volatile()
    }

    fn is_until_volatile(&self) -> bool {
        self.until
            .as_ref()
            .is_some_and(|until| until.tree.is_volatile())
    }

    /// Evaluates such trees again.
    pub fn tick(&mut self, now: Moment) {
        let when = When::At(Point::between(now, now));
        if self.is_open() && self.is_until_volatile() {
            self.update_until(when, Watched::evaluate_again);
        }
        if self.is_open() && self.held.tree.is_volatile() {
            let evaluated = self.held.evaluate_again();
            self.judge_held(evaluated, when, now);
        }
    }

    /// Whether nothing has happened yet that ends the window.
    pub fn is_open(&self) -> bool {
        self.breach.is_none() && self.met.is_none() && self.until_error.is_none()
    }

    pub fn is_met(&self) -> bool {
        self.met.is_some()
    }

    pub fn was_met_at_outset(&self) -> bool {
        matches!(self.met, Some(When::Outset))
    }

    /// The side that could still change the verdict of a window that is no longer open, by telling
    /// of something earlier.
    pub fn awaited(&self) -> Option<Side> {
        if self.until.is_none() || self.until_error.is_some() {
            return None;
        }
        match (self.breach.as_ref().map(|breach| breach.when), self.met) {
            (Some(When::At(_)), None) => Some(Side::Until),
            (None, Some(_)) => Some(Side::Held),
            _ => None,
        }
    }

    /// Whether it held through all that it has seen. An `until` that was not met is the caller's to
    /// judge, with [`Self::unmet`].
    pub fn verdict(&self) -> Result<(), Diagnostic> {
        let Some(Breach { when, failure }) = &self.breach else {
            return self.until_error.clone().map_or(Ok(()), Err);
        };
        let doubt = |why: &str| {
            Diagnostic::undecided(why)
                .at(self.held.tree.span())
                .detail(failure.message.clone())
                .details(failure.details.clone())
        };
        let order = match (when, &self.met) {
            (When::Outset, Some(When::Outset)) => {
                return Err(doubt(
                    "`until` was met before this check began, so it is not known which came first",
                )
                .help(
                    "put the check under the `invariants` of the step that brings `until` about",
                ));
            }
            // The `until` side was listed a moment after the held side, and may have been met since.
            (When::At(breach), Some(When::Outset)) => {
                match self.until.as_ref().and_then(|until| until.revision) {
                    Some(met) if self.same_domain && breach.revision >= Some(met) => Order::After,
                    _ => Order::Unknown,
                }
            }
            (When::At(breach), Some(When::At(met))) => breach.order(met, self.same_domain),
            (When::Outset, _) | (_, None) => Order::Before,
        };
        match (order, &self.until_gap, when) {
            (Order::After | Order::Together, ..) => Ok(()),
            (_, Some(gap), When::At(_)) => {
                Err(doubt("`until` may have been met in a gap of the recording")
                    .detail(gap_line(gap, self.began)))
            }
            (Order::Unknown, ..) => Err(doubt("it cannot be told whether `until` was met first")
                .detail(format!(
                    "these streams are ordered by arrival, which takes {}",
                    brief(ARRIVAL_MARGIN)
                ))),
            (Order::Before, ..) => Err(failure.clone()),
        }
    }

    /// For a check that passed, but whose window had no length.
    pub fn warning(&self) -> Option<Diagnostic> {
        if !self.was_met_at_outset() {
            return None;
        }
        let until = self.until.as_ref()?;
        let warning = Diagnostic::warning(
            "`until` was met before this check began, so it checked only that moment",
        );
        Some(
            warning
                .at(until.tree.span())
                .help("put the check under the `invariants` of the step that brings `until` about"),
        )
    }

    /// The failure of an operation whose `until` was not met in time.
    pub fn unmet(&self, waited: Duration) -> Option<Diagnostic> {
        if self.met.is_some() {
            return None;
        }
        let until = self.until.as_ref()?;
        let message = format!(
            "no {} matched `until` within {}",
            until.tree.selection,
            brief(waited)
        );
        let failure = match &self.until_gap {
            Some(gap) => Diagnostic::undecided(format!("{message}, as far as was recorded"))
                .detail(gap_line(gap, self.began)),
            None => Diagnostic::error(message),
        };
        Some(
            failure
                .at(until.tree.span())
                .label("never matched")
                .details(until.near_misses()),
        )
    }

    fn update_until(
        &mut self,
        when: When,
        update: impl FnOnce(&mut Watched) -> Result<(), Diagnostic>,
    ) {
        let Some(until) = &mut self.until else { return };
        match update(until) {
            Err(error) => self.until_error = Some(error),
            Ok(()) if !until.matching.is_empty() => self.met = Some(when),
            Ok(()) => {}
        }
    }

    /// Judges all the held objects at once, after a list or a tick.
    fn judge_held(&mut self, evaluated: Result<(), Diagnostic>, when: When, at: Moment) {
        let offset = at.offset(self.began);
        let failure = match (evaluated, self.mode, self.held.first_match()) {
            (Err(error), ..) => error,
            (Ok(()), WindowMode::Never, None) | (Ok(()), WindowMode::Always, Some(_)) => return,
            (Ok(()), WindowMode::Never, Some(object)) => {
                let how = match when {
                    When::Outset => "was there from the start",
                    When::At(_) => "came to match",
                };
                let last = writer(object, None)
                    .map(|name| format!(", last written by {name}"))
                    .unwrap_or_default();
                self.forbidden(object, format!("{offset}  {} {how}{last}", object.title()))
            }
            (Ok(()), WindowMode::Always, None) => {
                self.lacking(&offset).details(self.held.near_misses())
            }
        };
        self.breach = Some(Breach { when, failure });
    }

    fn observe_held(&mut self, version: &Version) {
        if let Err(failure) = self.judge_version(version) {
            self.breach = Some(Breach {
                when: When::At(Point::of(version)),
                failure,
            });
        }
    }

    fn judge_version(&mut self, version: &Version) -> Result<(), Diagnostic> {
        let object = &version.object;
        let before = self.held.apply(version.change, object)?;
        // What a volatile tree made of the other objects earlier may be out of date.
        if self.mode == WindowMode::Always
            && self.held.matching.is_empty()
            && self.held.tree.is_volatile()
        {
            self.held.evaluate_again()?;
        }
        let holds = match self.mode {
            WindowMode::Never => self.held.matching.is_empty(),
            WindowMode::Always => !self.held.matching.is_empty(),
        };
        if holds {
            return Ok(());
        }
        let what = match version.change {
            Change::Added => format!("was created{}", by(writer(object, None))),
            Change::Modified | Change::Listed => {
                format!("was changed{}", by(writer(object, before.as_ref())))
            }
            Change::Deleted => "was deleted".to_owned(),
        };
        let offset = Point::of(version).offset(self.began);
        let line = format!("{offset}  {} {what}", object.title());
        if self.mode == WindowMode::Never {
            return Err(self.forbidden(object, line));
        }
        let mut failure = self.lacking(&offset).detail(line);
        failure.culprit = Some(culprit(object));
        if version.change == Change::Deleted {
            failure.message += ": it was deleted";
            return Err(failure);
        }
        let differences = self.held.tree.differences(object);
        if let Some(first) = differences.first() {
            failure.message += &format!(": {}", first.trim_start());
        }
        Err(failure.details(differences))
    }

    /// A gap counts as a breach at the first revision and moment at which it could hide one.
    fn observe_held_gap(&mut self, gap: &Gap) {
        let first_unseen = self.held.revision.map_or(0, |seen| seen + 1);
        let point = Point {
            revision: Some(first_unseen),
            earliest: gap.from,
            at: gap.from,
        };
        let failure = Diagnostic::undecided(format!(
            "the recording of {} has a gap",
            self.held.tree.selection.kind
        ))
        .at(self.held.tree.span())
        .label("may have been broken unseen")
        .detail(gap_line(gap, self.began));
        self.breach = Some(Breach {
            when: When::At(point),
            failure,
        });
    }

    fn forbidden(&self, object: &Value, line: String) -> Diagnostic {
        let tree = &self.held.tree;
        let matched = Matched::new(object, tree.written());
        matched
            .failure("matched what must never be there")
            .at(tree.span())
            .label("matched")
            .detail(line)
            .details(matched.lines())
    }

    fn lacking(&self, offset: &str) -> Diagnostic {
        Diagnostic::error(format!(
            "no {} matched at {offset}, and one always must",
            self.held.tree.selection
        ))
        .at(self.held.tree.span())
        .label("not matched")
    }
}
