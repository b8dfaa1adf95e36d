//! What the proxy remembers from one request to the next.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use crate::object::ObjectRef;
use crate::sync::locked;

#[derive(Default)]
pub struct Traffic {
    /// By resource and group: the newest revision that the operator has been shown.
    revisions: Mutex<HashMap<String, u64>>,
    /// The resources that the running process has watched.
    watches: watch::Sender<HashSet<String>>,
    /// Those whose watch a fault has ended.
    expired: Mutex<HashSet<String>>,
    holds: watch::Sender<Vec<Hold>>,
    /// The numbers of the writes that have not been answered and recorded yet.
    unanswered: watch::Sender<BTreeSet<u64>>,
    writes: AtomicU64,
    /// Each with the revision that the operator last wrote.
    leases: Mutex<BTreeMap<ObjectRef, u64>>,
}

/// A stretch in which the watches of one resource are held back.
#[derive(Clone)]
pub struct Hold {
    pub resource: String,
    pub until: Instant,
    /// Whether they then end with 410.
    pub expires: bool,
}

/// Stands for a write until it has been recorded.
pub struct Unanswered {
    all: watch::Sender<BTreeSet<u64>>,
    number: u64,
}

impl Drop for Unanswered {
    fn drop(&mut self) {
        self.all.send_if_modified(|all| all.remove(&self.number));
    }
}

impl Traffic {
    pub fn newest_revision(&self, resource: &str) -> Option<u64> {
        locked(&self.revisions).get(resource).copied()
    }

    pub fn note_revision(&self, resource: &str, revision: u64) {
        let mut revisions = locked(&self.revisions);
        let newest = revisions.entry(resource.to_owned()).or_default();
        *newest = revision.max(*newest);
    }

    pub fn note_watch(&self, resource: &str) {
        locked(&self.expired).remove(resource);
        self.watches
            .send_if_modified(|watches| watches.insert(resource.to_owned()));
    }

    pub fn is_watching(&self, resource: &str) -> bool {
        self.watches.borrow().contains(resource)
    }

    pub fn note_expiry(&self, resource: &str) {
        locked(&self.expired).insert(resource.to_owned());
    }

    /// Whether a watch is being held back, or has expired and has not been opened again.
    pub fn is_disturbed(&self) -> bool {
        let now = Instant::now();
        self.holds.borrow().iter().any(|hold| hold.until > now) || !locked(&self.expired).is_empty()
    }

    /// For a process that is about to start.
    pub fn forget_watches(&self) {
        self.watches.send_modify(HashSet::clear);
        locked(&self.expired).clear();
    }

    pub async fn first_watch(&self) {
        // This fails only once the sender is gone, and `self` holds it.
        let _ = self
            .watches
            .subscribe()
            .wait_for(|watches| !watches.is_empty())
            .await;
    }

    pub fn hold(&self, resource: String, length: Duration, expires: bool) {
        let now = Instant::now();
        self.holds.send_modify(|holds| {
            holds.retain(|hold| hold.until > now);
            holds.push(Hold {
                resource,
                until: now + length,
                expires,
            });
        });
    }

    pub fn holds(&self) -> watch::Receiver<Vec<Hold>> {
        self.holds.subscribe()
    }

    /// Lets every watch go on, so that one test's fault does not reach into the next.
    pub fn release_holds(&self) {
        let now = Instant::now();
        self.holds.send_modify(|holds| {
            for hold in holds {
                hold.until = hold.until.min(now);
            }
        });
    }

    pub fn begin_write(&self) -> Unanswered {
        let number = self.writes.fetch_add(1, Ordering::Relaxed);
        self.unanswered.send_modify(|all| {
            all.insert(number);
        });
        Unanswered {
            all: self.unanswered.clone(),
            number,
        }
    }

    /// Waits until the writes that are under way now have been recorded.
    pub async fn writes_recorded(&self) {
        let next = self.writes.load(Ordering::Relaxed);
        let is_done = |all: &BTreeSet<u64>| all.first().is_none_or(|oldest| *oldest >= next);
        // This fails only once the sender is gone, and `self` holds it.
        let _ = self.unanswered.subscribe().wait_for(is_done).await;
    }

    pub fn note_lease(&self, lease: ObjectRef, revision: u64) {
        locked(&self.leases).insert(lease, revision);
    }

    pub fn take_leases(&self) -> BTreeMap<ObjectRef, u64> {
        std::mem::take(&mut locked(&self.leases))
    }
}
