//! The entries that a history gives out, the objects that they leave standing, and their times.

use std::collections::{BTreeMap, HashSet};

use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Gap, Version};
use crate::value::Value;

pub struct Log {
    entries: Vec<Entry>,
    /// The last version of each object that exists, by UID.
    live: BTreeMap<String, Value>,
    /// Whatever is not among the entries yet was stored after this moment.
    heard: Moment,
    replay: Option<Replay>,
}

/// Versions that are read later than they were stored.
#[derive(Clone, Copy)]
struct Replay {
    since: Moment,
    /// The revision of the last of them. Until that is known, every version is one of them.
    through: Option<u64>,
}

impl Log {
    pub fn new(from: Moment) -> Self {
        Self {
            entries: Vec::new(),
            live: BTreeMap::new(),
            heard: from,
            replay: None,
        }
    }

    pub fn take_entries(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.entries)
    }

    pub fn objects(&self) -> usize {
        self.live.len()
    }

    pub fn last_heard(&self) -> Moment {
        self.heard
    }

    /// Notes that the entries hold all that was stored before this moment.
    pub fn heard(&mut self, moment: Moment) {
        self.heard = self.heard.max(moment);
        self.replay = None;
    }

    /// What comes next may have been stored at any time since the server was last heard.
    pub fn expect_replay(&mut self) {
        self.expect_replay_since(self.heard);
    }

    pub fn expect_replay_since(&mut self, since: Moment) {
        let since = since.max(self.heard);
        self.replay = Some(Replay {
            since: self.replay.map_or(since, |replay| replay.since.min(since)),
            through: None,
        });
    }

    pub fn awaits_end_of_replay(&self) -> bool {
        self.replay.is_some_and(|replay| replay.through.is_none())
    }

    pub fn end_replay_at(&mut self, revision: u64) {
        if let Some(replay) = &mut self.replay {
            replay.through = Some(revision);
        }
    }

    pub fn is_late(&self, revision: u64) -> bool {
        self.replay
            .is_some_and(|replay| replay.through.is_none_or(|through| revision <= through))
    }

    pub fn gap(&mut self, reason: &str, until: Moment) {
        self.entries.push(Entry::Gap(Gap {
            from: self.heard,
            until,
            reason: reason.to_owned(),
        }));
    }

    /// Takes a version that has a place in the server's order.
    pub fn push(&mut self, change: Change, object: Value, at: Moment) {
        let is_late = object.revision().is_some_and(|it| self.is_late(it));
        let earliest = self.replay.filter(|_| is_late).map(|replay| replay.since);
        self.keep(Version {
            at,
            earliest,
            change,
            object,
        });
    }

    /// Takes the objects as they were one revision after the last that it knows.
    pub fn step_to(&mut self, objects: Vec<Value>, revision: u64, at: Moment) {
        for gone in self.missing_from(&objects) {
            let gone = gone.with(&["metadata", "resourceVersion"], revision.to_string());
            self.push(Change::Deleted, gone, at);
        }
        for object in objects {
            if !self.live.contains_key(object.uid()) {
                self.push(Change::Added, object, at);
            } else if !self.has(&object) {
                self.push(Change::Modified, object, at);
            }
        }
    }

    /// Takes a list in place of what it knew.
    pub fn replace(&mut self, objects: Vec<Value>, at: Moment) {
        for gone in self.missing_from(&objects) {
            self.keep_unordered(Change::Deleted, gone, at);
        }
        self.list_past(objects, at);
    }

    /// Takes the objects that existed at this moment.
    pub fn list_past(&mut self, objects: Vec<Value>, at: Moment) {
        for object in objects {
            self.keep_unordered(Change::Listed, object, at);
        }
    }

    /// Whether these are the objects that exist, each in the version that it knows.
    pub fn agrees_with(&self, objects: &[Value]) -> bool {
        objects.len() == self.live.len() && objects.iter().all(|object| self.has(object))
    }

    fn has(&self, object: &Value) -> bool {
        let known = self.live.get(object.uid());
        known.is_some_and(|known| known.resource_version() == object.resource_version())
    }

    fn missing_from(&self, objects: &[Value]) -> Vec<Value> {
        let present: HashSet<&str> = objects.iter().map(KubeObject::uid).collect();
        let known = self.live.values();
        known
            .filter(|known| !present.contains(known.uid()))
            .cloned()
            .collect()
    }

    fn keep_unordered(&mut self, change: Change, object: Value, at: Moment) {
        self.keep(Version {
            at,
            earliest: None,
            change,
            object,
        });
    }

    fn keep(&mut self, version: Version) {
        let uid = version.object.uid();
        if version.change == Change::Deleted {
            self.live.remove(uid);
        } else {
            self.live.insert(uid.to_owned(), version.object.clone());
        }
        self.entries.push(Entry::Version(version));
    }
}
