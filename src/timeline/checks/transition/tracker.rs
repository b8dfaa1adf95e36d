//! The states of each object in a stream, whatever a `transition` asks of them.

use std::collections::HashMap;

use super::Start;
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::timeline::checks::describe::gap_line;
use crate::timeline::checks::states::{StateHistory, StateSource};
use crate::timeline::checks::target::WatchedTree;
use crate::timeline::{Entry, Version};

#[derive(Default)]
pub struct Tracker {
    /// In the order of their first versions.
    pub(super) objects: Vec<Tracked>,
    by_uid: HashMap<String, usize>,
    /// The latest gap, as a failure shows it.
    pub(super) gap: Option<String>,
    /// The stream lacks the start of the test, so what a list finds may be older than the test.
    lacks_start: bool,
}

#[derive(Default)]
pub(super) struct Tracked {
    pub uid: String,
    pub title: String,
    pub history: StateHistory,
    /// Some version of it has matched the tree.
    pub is_selected: bool,
    pub deleted_at: Option<Moment>,
    /// For an object that is older than the test, the index of the state in which it was found.
    pub found_in: Option<usize>,
    /// It was found only after this gap, so it is not known what it did when.
    pub found_after: Option<String>,
}

impl Tracked {
    /// Why states may be missing after the start of a check, up to the state with this index.
    pub fn hole(&self, start: Start, until: usize) -> Option<&str> {
        let unseen_start = self
            .found_after
            .as_deref()
            .filter(|_| matches!(start, Start::Found(_)));
        unseen_start.or(self.history.hole(start.old_state(), until))
    }
}

impl Tracker {
    /// Gives the index of the object that the entry is about.
    pub(super) fn observe(
        &mut self,
        entry: &Entry,
        tree: &WatchedTree,
        source: &StateSource,
        began: Moment,
    ) -> Option<usize> {
        match entry {
            Entry::Gap(gap) => {
                self.lacks_start |= gap.from <= began;
                let line = self.gap.insert(gap_line(gap, began));
                for object in self
                    .objects
                    .iter_mut()
                    .filter(|object| object.deleted_at.is_none())
                {
                    object.history.interrupt(line);
                }
                None
            }
            Entry::Version(version) => {
                let name = tree.selection.name.as_deref();
                let is_about = name.is_none_or(|name| name == version.object.name());
                is_about.then(|| self.observe_version(version, tree, source))
            }
        }
    }

    fn observe_version(
        &mut self,
        version: &Version,
        tree: &WatchedTree,
        source: &StateSource,
    ) -> usize {
        let object = &version.object;
        let is_new = !self.by_uid.contains_key(object.uid());
        if is_new {
            self.by_uid
                .insert(object.uid().to_owned(), self.objects.len());
            self.objects.push(Tracked {
                uid: object.uid().to_owned(),
                title: object.title(),
                ..Tracked::default()
            });
        }
        let index = self.by_uid[object.uid()];
        let tracked = &mut self.objects[index];
        let is_found_by_list = is_new && version.change == Change::Listed;
        if is_found_by_list && let Some(gap) = &self.gap {
            tracked.history.interrupt(gap);
        }
        tracked.history.add(version, source);
        // After a gap in the middle of the test, a list finds only what was created in that gap.
        if is_found_by_list && (self.gap.is_none() || self.lacks_start) {
            tracked.found_in = tracked.history.visits.len().checked_sub(1);
            tracked.found_after = self.gap.clone();
        }
        // An expression often cannot be evaluated until the fields that it reads are there.
        tracked.is_selected = tracked.is_selected || tree.matches(object).unwrap_or(false);
        if version.change == Change::Deleted {
            tracked.deleted_at = Some(version.at);
        }
        index
    }
}
