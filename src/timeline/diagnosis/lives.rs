//! A recording sorted by object rather than by kind.

use std::collections::HashMap;

use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Stream, StreamScope, Version};
use crate::value::Value;

/// Every recorded version of one object. One made anew under the same name has a life of its own.
pub struct Life<'a> {
    pub scope: &'a StreamScope,
    /// Oldest first.
    pub versions: Vec<&'a Version>,
    pub newest: &'a Version,
}

impl<'a> Life<'a> {
    pub fn last(&self) -> &'a Value {
        &self.newest.object
    }

    /// The last version that its deletion had not begun to change, or else the last one.
    pub fn before_deletion(&self) -> &'a Value {
        let mut objects = self.versions.iter().rev().map(|version| &version.object);
        objects
            .find(|object| !object.is_being_deleted())
            .unwrap_or(self.last())
    }

    pub fn uid(&self) -> &'a str {
        self.last().uid()
    }

    pub fn is_gone(&self) -> bool {
        self.newest.change == Change::Deleted
    }

    /// The revision of the first version of which this holds.
    pub fn first_revision(&self, holds: impl Fn(&Value) -> bool) -> Option<u64> {
        let mut objects = self.versions.iter().map(|version| &version.object);
        objects.find(|object| holds(object))?.revision()
    }

    pub fn is_pod(&self) -> bool {
        self.last().kind() == "Pod"
    }

    pub fn is_event(&self) -> bool {
        self.scope.is_events()
    }
}

pub struct Lives<'a> {
    lives: Vec<Life<'a>>,
    by_uid: HashMap<&'a str, usize>,
    /// Events by the kind and the name of what they are about.
    events: HashMap<(&'a str, &'a str), Vec<&'a Value>>,
}

impl<'a> Lives<'a> {
    pub fn of(streams: &'a [Stream]) -> Self {
        let mut lives: Vec<Life<'a>> = Vec::new();
        let mut by_uid = HashMap::new();
        // An operator's requests are not objects of the cluster.
        for stream in streams.iter().filter(|stream| !stream.scope.is_requests()) {
            for entry in &stream.entries {
                let Entry::Version(version) = entry else {
                    continue;
                };
                let index = *by_uid.entry(version.object.uid()).or_insert_with(|| {
                    lives.push(Life {
                        scope: &stream.scope,
                        versions: Vec::new(),
                        newest: version,
                    });
                    lives.len() - 1
                });
                // Two streams hold one object where their scopes overlap, or a kind is served in
                // two versions.
                let life = &mut lives[index];
                if *life.scope == stream.scope {
                    life.versions.push(version);
                    life.newest = version;
                }
            }
        }
        let mut events: HashMap<_, Vec<&Value>> = HashMap::new();
        for event in lives.iter().filter(|life| life.is_event()).map(Life::last) {
            let about = &event["involvedObject"];
            events
                .entry((about["kind"].text(), about["name"].text()))
                .or_default()
                .push(event);
        }
        for events in events.values_mut() {
            events.sort_by_key(|event| event.revision());
        }
        Self {
            lives,
            by_uid,
            events,
        }
    }

    /// In the order of the streams.
    pub fn iter(&self) -> impl Iterator<Item = &Life<'a>> {
        self.lives.iter()
    }

    pub fn get(&self, uid: &str) -> Option<&Life<'a>> {
        self.lives.get(*self.by_uid.get(uid)?)
    }

    /// The last version of each Event about this object, the least recently written first.
    pub fn events_about(&self, life: &Life<'a>) -> Vec<&'a Value> {
        let object = life.last();
        let is_about = |event: &&Value| match event["involvedObject"]["uid"].as_str() {
            Some(uid) => uid == object.uid(),
            None => event["involvedObject"]["namespace"].as_str() == object.namespace(),
        };
        self.events
            .get(&(object.kind(), object.name()))
            .into_iter()
            .flatten()
            .copied()
            .filter(is_about)
            .collect()
    }
}
