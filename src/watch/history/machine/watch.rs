//! The steps of watching: what a watch's events, its end and its expiry show.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::{Machine, Step};
use crate::clock::Moment;
use crate::object::Change;
use crate::value::Value;
use crate::watch::Start;

/// The server sends a bookmark two seconds before it ends a watch.
const UNTIL_A_BOOKMARK: Duration = Duration::from_secs(3);
/// A watch that gets no bookmarks is read to its end, and this is the shortest one.
const UNTIL_THE_END: Duration = Duration::from_secs(1);
/// A watch that ends no more than this before its time has run its course.
const END_TOLERANCE: Duration = Duration::from_millis(500);
/// A watch that has said nothing for this long at its end had nothing more to say.
const QUIET: Duration = Duration::from_millis(400);
/// What happens while no watch is open for longer than this counts as read late.
const PROMPT: Duration = Duration::from_millis(50);
/// The most revisions, and the most objects, for which a stretch that has expired is read back from
/// etcd.
const LONGEST_BRIDGE: u64 = 300;
const WIDEST_BRIDGE: usize = 50;
/// Empty lists cost less. The cache of a new kind starts at its first use, which on a busy cluster
/// is many revisions after its installation.
const LONGEST_EMPTY_BRIDGE: u64 = 2_000;

/// The watch that is open.
pub(super) struct OpenWatch {
    opened: Moment,
    ends: Moment,
    /// A revision that the server had reached before `quiet_since`.
    candidate: Option<u64>,
    quiet_since: Moment,
    has_bookmark: bool,
    /// It has sent an event or a bookmark.
    has_moved: bool,
}

impl Machine {
    /// How long the next watch is to last.
    pub fn watch_length(&self) -> Duration {
        match (self.is_behind(), self.gets_bookmarks) {
            (false, true) => self.renewal,
            // The position is as old as two of these watches, and etcd must still know it.
            (false, false) => (self.renewal / 5).max(UNTIL_A_BOOKMARK),
            (true, true) => UNTIL_A_BOOKMARK,
            (true, false) => UNTIL_THE_END,
        }
    }

    pub fn opened(&mut self, now: Moment) {
        if now.since(self.log.last_heard()) > PROMPT {
            self.log.expect_replay();
        }
        self.clean_end = None;
        self.watch = Some(OpenWatch {
            opened: now,
            ends: now + self.watch_length(),
            candidate: self.demand.revision.filter(|_| self.is_behind()),
            quiet_since: now,
            has_bookmark: false,
            has_moved: false,
        });
    }

    /// The server has not refused the open watch.
    pub fn accepted(&mut self) {
        self.progress.is_ready = true;
    }

    /// Whether to ask for the revision of now, beside the open watch. The answer goes to `peeked`.
    pub fn wants_revision(&self) -> bool {
        let lacks_candidate = |watch: &OpenWatch| watch.candidate.is_none();
        self.log.awaits_end_of_replay()
            || (!self.gets_bookmarks && self.watch.as_ref().is_some_and(lacks_candidate))
    }

    pub fn peeked(&mut self, revision: u64, now: Moment) {
        self.log.end_replay_at(revision);
        if let Some(watch) = &mut self.watch
            && watch.candidate.is_none()
        {
            watch.candidate = Some(revision);
            watch.quiet_since = now;
        }
    }

    /// kerf itself did not run for a while, from this moment on, so what it reads next has waited.
    /// A revision that was asked for before this call must not go to `peeked`.
    pub fn held_up(&mut self, since: Moment) {
        self.log.expect_replay_since(since);
    }

    pub fn changed(&mut self, change: Change, object: Value, revision: u64, now: Moment) {
        self.log.push(change, object, now);
        self.reached(revision, now);
        if let Some(watch) = &mut self.watch {
            watch.quiet_since = now;
        }
    }

    pub fn bookmarked(&mut self, revision: u64, now: Moment) {
        self.reached(revision, now);
        if let Some(watch) = &mut self.watch {
            watch.has_bookmark = true;
        }
    }

    fn reached(&mut self, revision: u64, now: Moment) {
        self.advance(revision);
        if let Some(watch) = &mut self.watch {
            watch.has_moved = true;
        }
        if !self.log.is_late(revision) {
            self.log.heard(now);
        }
    }

    /// The server ended the watch, no earlier than `at`. Says whether it lasted long enough for
    /// the next to follow with no pause.
    pub fn ended(&mut self, at: Moment) -> bool {
        let Some(watch) = self.watch.take() else {
            return false;
        };
        self.clean_end = Some(at);
        if at + END_TOLERANCE < watch.ends {
            return at.since(watch.opened) >= END_TOLERANCE;
        }
        let was_long_enough = watch.ends.since(watch.quiet_since) >= UNTIL_A_BOOKMARK;
        if watch.has_bookmark || was_long_enough {
            self.gets_bookmarks = watch.has_bookmark;
        }
        if at.since(watch.quiet_since) >= QUIET {
            self.log.heard(at);
            if let Some(candidate) = watch.candidate
                && Some(candidate) > self.progress.position
                && (self.is_behind() || !watch.has_moved)
            {
                self.step = Step::Verify(candidate);
            }
        }
        true
    }

    /// The watch broke off, could not be opened, or gave way to a shorter one.
    pub fn cut(&mut self) {
        if self.progress.is_ready {
            self.log.expect_replay();
        }
        self.watch = None;
        self.clean_end = None;
    }

    pub fn verified(&mut self, candidate: u64, objects: &[Value]) {
        if self.log.agrees_with(objects) {
            self.advance(candidate);
        }
        self.step = Step::Watch;
    }

    /// A 410. `oldest` is the revision after which the server's cache could replay, if it said so.
    pub fn expired(&mut self, oldest: Option<u64>) {
        self.cut();
        if matches!(self.start, Start::Now) && !self.progress.is_ready {
            // The cache of a custom kind starts at its first use, and refuses what is older.
            // Nothing has relied on the first list yet.
            self.step = Step::List;
            return;
        }
        let longest = match self.log.objects() {
            0 => LONGEST_EMPTY_BRIDGE,
            1..=WIDEST_BRIDGE => LONGEST_BRIDGE,
            _ => 0,
        };
        match self.progress.position.zip(oldest) {
            Some((position, oldest)) if position < oldest && oldest - position <= longest => {
                self.step = Step::Bridge(position + 1..=oldest);
            }
            _ => self.start_over("the watch expired (410 Gone)"),
        }
    }

    /// A list for each of the revisions, or `None` where one could not be read.
    pub fn bridged(
        &mut self,
        revisions: RangeInclusive<u64>,
        lists: Option<Vec<Vec<Value>>>,
        now: Moment,
    ) {
        let Some(lists) = lists else {
            return self.start_over("the watch expired (410 Gone)");
        };
        self.log.expect_replay();
        for (revision, objects) in revisions.zip(lists) {
            self.log.step_to(objects, revision, now);
            self.advance(revision);
        }
        self.step = Step::Watch;
    }
}
