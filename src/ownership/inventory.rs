//! The objects that one attempt has created, in order, for its cleanup.

use std::collections::{BTreeMap, HashSet};

use super::CreatedObject;
use crate::cluster::Target;
use crate::object::KubeObject;
use crate::value::Value;

/// Names an entry for as long as the answer to its create is awaited.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Ticket(usize);

#[derive(Default)]
pub struct Inventory {
    /// What is to be deleted, the oldest first.
    entries: BTreeMap<Ticket, Entry>,
    last_ticket: Ticket,
    /// The UIDs of all that was created, whether it is to be deleted or not.
    uids: HashSet<String>,
}

struct Entry {
    step: usize,
    object: CreatedObject,
}

impl Inventory {
    /// Takes on the duty to delete an object when this step is cleaned up.
    pub fn add(&mut self, step: usize, object: CreatedObject) -> Ticket {
        self.last_ticket.0 += 1;
        self.entries
            .insert(self.last_ticket, Entry { step, object });
        self.last_ticket
    }

    /// Takes the server's answer to a create. An object that is to stay has no ticket.
    pub fn confirm(&mut self, ticket: Option<Ticket>, created: &Value) {
        if let Some(entry) = ticket.and_then(|ticket| self.entries.get_mut(&ticket)) {
            entry.object.confirm(created);
        }
        self.uids.insert(created.uid().to_owned());
    }

    /// The create was refused, so there is nothing to delete.
    pub fn cancel(&mut self, ticket: Ticket) {
        if let Some(entry) = self.entries.remove(&ticket) {
            entry.object.release();
        }
    }

    /// Drops an object that the test has deleted itself.
    pub fn forget(&mut self, target: &Target) {
        let path = target.path();
        // The names are compared first, since that is far cheaper.
        self.entries.retain(|_, entry| {
            entry.object.target.name != target.name || entry.object.target.path() != path
        });
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn uids(&self) -> &HashSet<String> {
        &self.uids
    }

    /// What a step created, the latest first.
    pub fn take_step(&mut self, step: usize) -> Vec<CreatedObject> {
        let taken = self.entries.extract_if(.., |_, entry| entry.step == step);
        let mut objects: Vec<CreatedObject> = taken.map(|(_, entry)| entry.object).collect();
        objects.reverse();
        objects
    }

    /// Everything, the latest first.
    pub fn take_all(&mut self) -> Vec<CreatedObject> {
        std::mem::take(&mut self.entries)
            .into_values()
            .rev()
            .map(|entry| entry.object)
            .collect()
    }
}
