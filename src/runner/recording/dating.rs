//! Dates the versions of a recorded stream by what the test itself wrote and read.

use std::sync::Arc;

use super::{Recording, RecordingState};
use crate::clock::Moment;
use crate::cluster::{ApiError, Cluster, Deadline, Target, is_own_group};
use crate::object::{Change, KubeObject};
use crate::sync::locked;
use crate::timeline::{Entry, Gap, Stream, StreamScope, Version};
use crate::value::Value;
use crate::watch::{HistoryWatch, listed, read_all, stream_scope};

const MOST_OBSERVATIONS: usize = 2_000;

/// An object was in some version between two moments, which helps to date the versions that are
/// replayed late.
pub(super) struct Observation {
    cluster: String,
    kind: String,
    /// Events, and kerf's own kinds, may count their revisions apart from the other kinds.
    is_in_main_store: bool,
    uid: String,
    pub revision: u64,
    pub asked: Moment,
    answered: Moment,
    via: ObservedVia,
}

/// How a version came to be seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObservedVia {
    Read,
    /// The write may have changed nothing, and then gave an old version.
    Written,
    Created,
}

/// The test saw that an object which it had deleted was gone.
pub(super) struct Deletion {
    scope: StreamScope,
    name: String,
    seen: Moment,
}

impl Recording {
    /// Notes a version that a request got, which was sent at `asked`.
    pub fn observe(&self, cluster: &Cluster, object: &Value, asked: Moment, via: ObservedVia) {
        let mut state = locked(&self.0.state);
        if let Some(revision) = object.revision()
            && state.observations.len() < MOST_OBSERVATIONS
        {
            state.observations.push(Observation {
                cluster: cluster.name().to_owned(),
                kind: object.kind().to_owned(),
                is_in_main_store: object.kind() != "Event" && !is_own_group(object.api_version()),
                uid: object.uid().to_owned(),
                revision,
                asked,
                answered: Moment::now(),
                via,
            });
        }
    }

    pub fn observe_deletion(&self, cluster: &Cluster, target: &Target) {
        let mut state = locked(&self.0.state);
        if let Some(name) = target.name.clone()
            && state.deletions.len() < MOST_OBSERVATIONS
        {
            state.deletions.push(Deletion {
                scope: stream_scope(cluster, target),
                name,
                seen: Moment::now(),
            });
        }
    }

    /// Like [`read_all`], with the times of replayed versions narrowed by what the test itself
    /// wrote and read.
    pub async fn stream(
        &self,
        history: &Arc<HistoryWatch>,
        deadline: Deadline,
    ) -> Result<Option<Stream>, ApiError> {
        let Some(mut stream) = read_all(history, self.0.began, deadline).await? else {
            return Ok(None);
        };
        let Stream { scope, entries } = &mut stream;
        let is_in_main_store = history.is_in_main_store();
        let is_comparable = |observation: &&Observation| {
            observation.cluster == scope.cluster
                && (observation.kind == scope.kind
                    || (is_in_main_store && observation.is_in_main_store))
        };
        let state = locked(&self.0.state);
        let observations: Vec<_> = state.observations.iter().filter(is_comparable).collect();
        let deletions = state.deletions.iter();
        let mut deletions: Vec<_> = deletions.filter(|it| it.scope == *scope).collect();
        for entry in entries {
            let (Some(revision), Entry::Version(version)) = (entry.revision(), entry) else {
                continue;
            };
            narrow(version, revision, &observations);
            if version.change == Change::Deleted {
                narrow_deletion(version, &mut deletions);
            }
            version.earliest = version.earliest.map(|earliest| earliest.min(version.at));
        }
        Ok(Some(stream))
    }

    /// Lists that were made once, with a gap for all that came before.
    pub fn snapshot(&self, scope: StreamScope, objects: Vec<Value>) -> Stream {
        let until = Moment::now();
        let mut entries = vec![Entry::Gap(Gap {
            from: self.0.began,
            until,
            reason: "it was read only at the end".to_owned(),
        })];
        entries.extend(listed(objects, until));
        Stream { scope, entries }
    }
}

impl RecordingState {
    /// The test's first write to this cluster's main store.
    pub(super) fn first_write(&self, cluster: &str) -> Option<&Observation> {
        self.observations.iter().find(|observation| {
            observation.cluster == cluster
                && observation.is_in_main_store
                && observation.via != ObservedVia::Read
        })
    }
}

fn narrow(version: &mut Version, revision: u64, observations: &[&Observation]) {
    let was_replayed = version.earliest.is_some();
    for observation in observations {
        if observation.revision >= revision {
            // The server had this version, or a later one, when it answered.
            version.at = version.at.min(observation.answered);
        } else if was_replayed && observation.uid == version.object.uid() {
            // The object was still in an older version.
            version.earliest = version.earliest.max(Some(observation.answered));
        } else if was_replayed && observation.via == ObservedVia::Created {
            version.earliest = version.earliest.max(Some(observation.asked));
        }
    }
    // Where the test first saw this version in the answer to a write, that write made it.
    let first_sight = observations.iter().find(|it| it.revision == revision);
    if let Some(write) = first_sight.filter(|it| it.via != ObservedVia::Read) {
        version.earliest = version.earliest.max(Some(write.asked));
    }
}

/// Each of the test's deletions dates one version.
fn narrow_deletion(version: &mut Version, deletions: &mut Vec<&Deletion>) {
    let is_it = |deletion: &&Deletion| {
        deletion.name == version.object.name() && Some(deletion.seen) >= version.earliest
    };
    if let Some(index) = deletions.iter().position(is_it) {
        version.at = version.at.min(deletions.remove(index).seen);
    }
}
