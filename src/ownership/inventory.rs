//! The objects that one attempt has created and the fixtures that it has started, in order, for its
//! cleanup.

use std::collections::{BTreeMap, HashSet};

use futures::future::BoxFuture;

use super::CreatedObject;
use crate::cluster::{Cluster, Target};
use crate::object::KubeObject;
use crate::scope::Limit;
use crate::source::Diagnostic;
use crate::value::Value;

/// Something that an operation starts and that lasts beyond it, such as an operator. It is stopped
/// after the objects that were created later have gone, and before those that were created earlier.
pub trait Fixture: Send + Sync {
    fn stop(&self, limit: Limit) -> BoxFuture<'_, Result<(), Diagnostic>>;
}

pub enum Owned {
    Object(CreatedObject),
    Fixture(Box<dyn Fixture>),
}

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
    owned: Owned,
}

impl Entry {
    fn object_at(&self, cluster: &Cluster, target: &Target) -> Option<&CreatedObject> {
        let Owned::Object(object) = &self.owned else {
            return None;
        };
        // The names are compared first, since that is far cheaper.
        let is_there = object.target.name == target.name
            && object.target.path() == target.path()
            && object.cluster.name() == cluster.name();
        is_there.then_some(object)
    }
}

impl Inventory {
    /// Takes on the duty to delete an object when this step is cleaned up.
    pub fn add(&mut self, step: usize, object: CreatedObject) -> Ticket {
        self.push(step, Owned::Object(object))
    }

    /// The same for stopping a fixture.
    pub fn add_fixture(&mut self, step: usize, fixture: Box<dyn Fixture>) {
        self.push(step, Owned::Fixture(fixture));
    }

    fn push(&mut self, step: usize, owned: Owned) -> Ticket {
        self.last_ticket.0 += 1;
        self.entries.insert(self.last_ticket, Entry { step, owned });
        self.last_ticket
    }

    /// Takes the server's answer to a create. An object that is to stay has no ticket.
    pub fn confirm(&mut self, ticket: Option<Ticket>, created: &Value) {
        if let Some(entry) = ticket.and_then(|ticket| self.entries.get_mut(&ticket))
            && let Owned::Object(object) = &mut entry.owned
        {
            object.confirm(created);
        }
        self.uids.insert(created.uid().to_owned());
    }

    /// The create was refused, so there is nothing to delete.
    pub fn cancel(&mut self, ticket: Ticket) {
        if let Some(entry) = self.entries.remove(&ticket)
            && let Owned::Object(object) = entry.owned
        {
            object.release();
        }
    }

    /// The last try of the create was refused, but an earlier one may have gone through.
    pub fn note_refusal(&mut self, ticket: Ticket) {
        if let Some(entry) = self.entries.get_mut(&ticket)
            && let Owned::Object(object) = &mut entry.owned
        {
            object.note_refusal();
        }
    }

    /// Drops an object that the test has deleted itself.
    pub fn forget(&mut self, cluster: &Cluster, target: &Target) {
        self.entries
            .retain(|_, entry| entry.object_at(cluster, target).is_none());
    }

    /// The UID of the latest object that was created at this place.
    pub fn uid_of(&self, cluster: &Cluster, target: &Target) -> Option<String> {
        let mut latest_first = self.entries.values().rev();
        let object = latest_first.find_map(|entry| entry.object_at(cluster, target))?;
        object.uid().map(str::to_owned)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn uids(&self) -> &HashSet<String> {
        &self.uids
    }

    /// What a step created, the latest first.
    pub fn take_step(&mut self, step: usize) -> Vec<Owned> {
        let taken = self.entries.extract_if(.., |_, entry| entry.step == step);
        let mut owned: Vec<Owned> = taken.map(|(_, entry)| entry.owned).collect();
        owned.reverse();
        owned
    }

    /// Everything, the latest first.
    pub fn take_all(&mut self) -> Vec<Owned> {
        std::mem::take(&mut self.entries)
            .into_values()
            .rev()
            .map(|entry| entry.owned)
            .collect()
    }
}
