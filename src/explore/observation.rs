//! What one run of a test did, and how things stood at the end of its steps.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use crate::clock::Moment;
use crate::object::{KubeObject, ObjectRef};
use crate::operator::Request;
use crate::value::Value;

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub namespace: String,
    /// The operators' requests, in the order of their answers.
    pub requests: Vec<Arc<Request>>,
    /// What the steps wrote through kerf.
    pub own_writes: Vec<Arc<Request>>,
    /// Each object that was looked for at the end, if it was there.
    pub objects: Vec<(ObjectRef, Option<Value>)>,
    /// When the test last began to change the cluster.
    pub last_change: Moment,
    pub longest_operation: Duration,
    /// How long the slowest operator took to start.
    pub restart: Duration,
}

impl Observation {
    /// The operators' writes, whatever their answers were.
    pub fn writes(&self) -> impl Iterator<Item = &Request> {
        let requests = self.requests.iter().map(AsRef::as_ref);
        requests.filter(|request| request.is_write() && !request.is_dry_run)
    }

    /// The objects that were there at the end, without those that only wait for the garbage
    /// collector. That one may be half a minute late for the dependents of a new kind.
    pub fn standing(&self) -> Vec<(&ObjectRef, &Value)> {
        let mut standing: Vec<_> = self
            .objects
            .iter()
            .filter_map(|(reference, object)| Some((reference, object.as_ref()?)))
            .collect();
        loop {
            let uids: HashSet<&str> = standing.iter().map(|(_, object)| object.uid()).collect();
            let has_gone =
                |owner: &Value| self.has_looked_for(owner) && !uids.contains(owner["uid"].text());
            let before = standing.len();
            standing.retain(|(_, object)| {
                let owners = object["metadata"]["ownerReferences"].items();
                owners.is_empty() || !owners.iter().all(has_gone)
            });
            if standing.len() == before {
                return standing;
            }
        }
    }

    fn has_looked_for(&self, owner: &Value) -> bool {
        let mut references = self.objects.iter().map(|(reference, _)| reference);
        references.any(|reference| {
            reference.kind == owner.kind() && reference.name == owner["name"].text()
        })
    }
}

/// Whether the write brought an object into being, as a server-side apply can too.
pub fn has_created(request: &Request) -> bool {
    let is_whole = request
        .target
        .as_ref()
        .is_some_and(|target| target.subresource.is_none());
    let is_created = request
        .answer
        .as_ref()
        .is_some_and(|answer| answer.code == 201);
    is_whole && is_created && request.has_changed()
}

pub fn has_deleted(request: &Request) -> bool {
    request.verb == "delete" && request.has_changed()
}
