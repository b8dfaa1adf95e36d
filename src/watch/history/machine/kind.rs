//! The steps that find a kind, and those that follow when it stops being served.

use std::time::Duration;

use super::{Machine, Service, Step};
use crate::clock::Moment;
use crate::watch::Start;

/// The server ends the watches of a kind when it is removed. Where the 404 comes later than this
/// after an end, the end had another cause, and objects may have come and gone since.
const REMOVAL_LAG: Duration = Duration::from_millis(300);
/// A kind that is found to be gone later than this may have been back in between.
const LOCATING: Duration = Duration::from_secs(2);

/// What became of a kind whose path got a 404.
#[derive(Clone, Debug)]
pub enum Fate {
    Unchanged,
    /// It may still have objects, which cannot be seen in this API version.
    Retired,
    /// With a revision from about the time of its removal, if one could be read.
    Removed(Option<u64>),
}

impl Machine {
    pub fn served(&mut self) {
        let was_awaited = self.step == Step::AwaitKind;
        let was_retired = self.progress.service == Service::Retired;
        self.progress.service = Service::Served;
        self.progress.absent_through = None;
        match (was_awaited, self.absent_at, self.start) {
            (true, Some(revision), _) | (false, _, Start::Since { revision, .. }) => {
                self.step = Step::FindOrigin(revision);
            }
            (true, None, _) if was_retired => self.start_over("its API version was not served"),
            (true, None, _) => self.start_over("it could not be watched from its installation"),
            (false, _, Start::Now) => self.step = Step::List,
            (false, _, Start::Late) => self.start_over("it was not watched from the start"),
        }
    }

    pub fn absent(&mut self, now: Moment) {
        match (&self.step, self.start) {
            (Step::AwaitKind, _) => self.answer_for_absence(now),
            (_, Start::Since { revision, .. }) => self.noted(Some(revision)),
            (_, Start::Now) => self.step = Step::NoteRevision,
            (_, Start::Late) => {
                self.log.gap("it was not watched from the start", now);
                self.step = Step::NoteRevision;
            }
        }
    }

    pub fn noted(&mut self, revision: Option<u64>) {
        self.absent_at = revision;
        self.progress.is_ready = true;
        self.step = Step::AwaitKind;
    }

    /// Asking now and then does not show that a kind stayed away in between. Its definition's
    /// history does.
    fn answer_for_absence(&mut self, now: Moment) {
        let is_wanted = self.demand.absence > self.progress.absent_through;
        if self.progress.service != Service::Removed || !is_wanted {
            return;
        }
        match self.absent_at {
            Some(revision) => self.step = Step::CheckDefinition(revision),
            None => self.checked_definition(false, now),
        }
    }

    /// `stayed_away` only if that was proven for all the time before this step.
    pub fn checked_definition(&mut self, stayed_away: bool, now: Moment) {
        if !stayed_away {
            self.log.gap("the kind may have been installed again", now);
        }
        self.progress.absent_through = self.demand.absence;
        self.step = Step::AwaitKind;
    }

    pub fn not_found(&mut self, now: Moment) {
        self.clean_end.take_if(|end| now.since(*end) > REMOVAL_LAG);
        self.watch = None;
        if self.step != Step::Locate {
            self.interrupted = self.step.clone();
            self.step = Step::Locate;
        }
    }

    pub fn located(&mut self, fate: Fate, now: Moment) {
        let clean_end = self.clean_end.take();
        match fate {
            Fate::Unchanged => self.step = self.interrupted.clone(),
            // The position stands still, so no reader takes the time from here on for recorded.
            Fate::Retired => {
                self.progress.service = Service::Retired;
                self.noted(None);
            }
            Fate::Removed(revision) => {
                let saw_it_go = clean_end.is_some_and(|end| now.since(end) <= LOCATING);
                if saw_it_go && self.log.objects() == 0 {
                    self.log.heard(now);
                } else {
                    self.log
                        .gap("the kind was removed while it was not watched", now);
                    self.log.replace(Vec::new(), now);
                }
                self.progress.service = Service::Removed;
                self.noted(revision);
            }
        }
    }
}
