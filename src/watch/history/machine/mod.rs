//! The logic of a history, as a state machine with no I/O. It says which [`Step`] to take next, is
//! told the answer, and gives out entries.
//!
//! # The invariant
//!
//! Every version that the server stored between the start of the history and its `position` is
//! among the entries, once and in order, or it was stored during one of the gaps. A version that
//! may have been read late says in `earliest` how early it can have been stored.
//!
//! So the position moves only on evidence:
//!
//! - A watch that began at the position sent an event or a bookmark.
//! - The objects were listed at each revision up to the new position.
//! - A watch ran its course, quietly, well after the new position was noted, and a list agrees.
//!   This stands in for bookmarks, which Events do not get. It also keeps the position younger
//!   than the five minutes after which etcd forgets it.
//! - A gap was noted, and the objects were listed anew.
//!
//! # The steps
//!
//! ```text
//! Discover ─ served ─┬─ from now ───── List ────────────┐
//!    │               └─ from the past ─ FindOrigin ─ ListAt ─┐
//!    │ absent                              ▲            ▼    ▼
//! NoteRevision ──── AwaitKind ─ served ────┘            Watch ◄────────────┐
//!                    │  ▲  ▲                             ├─ quiet ─ Verify ┤
//!         CheckDefinition  └─ gone ─ Locate ◄─ any 404   └─ 410 ─── Bridge ┘
//! ```
//!
//! Where `FindOrigin`, `ListAt` or `Bridge` cannot read the past, `List` follows and notes a gap.

mod kind;
mod log;
#[cfg(test)]
mod tests;
mod watch;

use std::ops::RangeInclusive;
use std::time::Duration;

use super::Start;
use crate::clock::Moment;
use crate::timeline::Entry;
use crate::value::Value;
pub use kind::Fate;
use log::Log;
use watch::OpenWatch;

/// What to ask the server next. Each names the methods of [`Machine`] that take its answer. A 404
/// at any step goes to `not_found`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Whether the kind is served: `served` or `absent`.
    Discover,
    /// The revision of now, from before the kind is installed: `noted`.
    NoteRevision,
    /// Like `Discover`, after a pause.
    AwaitKind,
    /// The revision, this or a later one, from which to replay the kind: `found_origin`.
    FindOrigin(u64),
    /// The objects at a revision: `listed_at`.
    ListAt(u64),
    /// The objects now: `listed`.
    List,
    /// A watch from the position: `opened`, then `changed` and `bookmarked`, and last `ended`,
    /// `cut` or `expired`.
    Watch,
    /// The objects now, to confirm a quiet watch up to this revision: `verified`.
    Verify(u64),
    /// The objects at each of these revisions: `bridged`.
    Bridge(RangeInclusive<u64>),
    /// What has become of the kind: `located`.
    Locate,
    /// Whether the kind has been defined at any time after this revision: `checked_definition`.
    CheckDefinition(u64),
}

/// Whether the objects can be seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Service {
    /// The kind has not been served so far.
    #[default]
    Awaited,
    Served,
    Retired,
    Removed,
}

/// What a history can say of itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// It is watching, or knows that the kind is not served.
    pub is_ready: bool,
    pub service: Service,
    /// Nothing is missing up to this revision, but for what the gaps say.
    pub position: Option<u64>,
    /// The kind had been removed by this moment, and nothing is missing up to it.
    pub absent_through: Option<Moment>,
    /// How many objects exist.
    pub objects: usize,
}

/// What readers wait for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub revision: Option<u64>,
    /// A reader found the kind gone at this moment.
    pub absence: Option<Moment>,
}

pub struct Machine {
    step: Step,
    /// The step that got a 404.
    interrupted: Step,
    start: Start,
    from: Moment,
    renewal: Duration,
    log: Log,
    progress: Progress,
    demand: Demand,
    /// A revision at which the kind was not served.
    absent_at: Option<u64>,
    /// Why the next list begins after a gap.
    gap_reason: Option<String>,
    watch: Option<OpenWatch>,
    /// When the server ended the last watch, if nothing has gone wrong since.
    clean_end: Option<Moment>,
    gets_bookmarks: bool,
}

impl Machine {
    /// `from` is the moment from which the history is wanted.
    pub fn new(start: Start, from: Moment, renewal: Duration, gets_bookmarks: bool) -> Self {
        Self {
            step: Step::Discover,
            interrupted: Step::Discover,
            start,
            from,
            renewal,
            log: Log::new(from),
            progress: Progress::default(),
            demand: Demand::default(),
            absent_at: None,
            gap_reason: None,
            watch: None,
            clean_end: None,
            gets_bookmarks,
        }
    }

    pub fn step(&self) -> Step {
        self.step.clone()
    }

    pub fn progress(&self) -> Progress {
        Progress {
            objects: self.log.objects(),
            ..self.progress
        }
    }

    pub fn take_entries(&mut self) -> Vec<Entry> {
        self.log.take_entries()
    }

    /// Says whether the open watch should give way to a shorter one.
    pub fn demand(&mut self, demand: Demand) -> bool {
        let is_higher = demand.revision > self.demand.revision;
        self.demand = demand;
        is_higher && self.is_behind()
    }

    fn is_behind(&self) -> bool {
        self.demand.revision > self.progress.position
    }

    fn advance(&mut self, revision: u64) {
        self.progress.position = self.progress.position.max(Some(revision));
    }

    fn start_over(&mut self, reason: &str) {
        self.gap_reason = Some(reason.to_owned());
        self.step = Step::List;
    }

    /// The history stops for good.
    pub fn give_up(&mut self, reason: &str, now: Moment) {
        self.log.gap(reason, now);
    }
}

/// Reading the first objects.
impl Machine {
    /// `None` where the kind's revisions come from another store.
    pub fn found_origin(&mut self, origin: Option<u64>, is_namespaced: bool) {
        let is_empty = is_namespaced && matches!(self.start, Start::Since { is_empty: true, .. });
        match origin {
            None => self.start_over("its past could not be read"),
            Some(revision) if is_empty && !self.progress.is_ready => self.replay_from(revision),
            Some(revision) => self.step = Step::ListAt(revision),
        }
    }

    /// `None` where they could not be read.
    pub fn listed_at(&mut self, revision: u64, objects: Option<Vec<Value>>) {
        // Objects of a kind that was awaited are not from before the start, and their first
        // versions are unknown.
        let was_awaited = self.progress.is_ready;
        match objects {
            Some(objects) if objects.is_empty() || !was_awaited => {
                self.log.list_past(objects, self.from);
                self.replay_from(revision);
            }
            _ => self.start_over("its past could not be read"),
        }
    }

    fn replay_from(&mut self, revision: u64) {
        self.progress.position = Some(revision);
        self.log.expect_replay();
        self.step = Step::Watch;
    }

    /// The list was asked for at `asked`.
    pub fn listed(&mut self, revision: u64, objects: Vec<Value>, asked: Moment, now: Moment) {
        if let Some(reason) = self.gap_reason.take() {
            self.log.gap(&reason, now);
        }
        self.log.replace(objects, now);
        self.log.heard(asked);
        self.progress.position = Some(revision);
        self.step = Step::Watch;
    }
}
