//! Dates the versions of a recorded stream by what the test itself wrote and read.

use std::sync::Arc;

use super::{Observation, ObservedVia, Recording};
use crate::clock::Moment;
use crate::cluster::{ApiError, Deadline};
use crate::object::{Change, KubeObject};
use crate::sync::locked;
use crate::timeline::{Entry, Gap, Stream, StreamScope, Version};
use crate::value::Value;
use crate::watch::{HistoryWatch, listed, read_all};

impl Recording {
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
        let state = locked(&self.0.state);
        let observations: Vec<_> = state
            .observations
            .iter()
            .filter(|it| it.cluster == stream.scope.cluster)
            .collect();
        let mut deletions: Vec<_> = state
            .deletions
            .iter()
            .filter(|(scope, ..)| *scope == stream.scope)
            .collect();
        for entry in &mut stream.entries {
            let Entry::Version(Version {
                at,
                earliest,
                object,
                change,
            }) = entry
            else {
                continue;
            };
            let Some(revision) = object.revision().filter(|_| *change != Change::Listed) else {
                continue;
            };
            let mut is_first_sight = true;
            for Observation {
                uid,
                revision: seen,
                between: (asked, answered),
                via,
                ..
            } in &observations
            {
                if revision <= *seen {
                    *at = (*answered).min(*at);
                }
                let is_it = revision == *seen && std::mem::take(&mut is_first_sight);
                let not_before = match via {
                    ObservedVia::Written | ObservedVia::Created if is_it => Some(*asked),
                    _ if *seen < revision && uid == object.uid() => earliest.map(|_| *answered),
                    ObservedVia::Created if *seen < revision => earliest.map(|_| *asked),
                    _ => None,
                };
                *earliest = not_before.max(*earliest);
            }
            let is_it = |(_, name, seen): &&(StreamScope, String, Moment)| {
                name == object.name() && Some(*seen) >= *earliest
            };
            if let Some(found) = deletions
                .iter()
                .position(is_it)
                .filter(|_| *change == Change::Deleted)
            {
                *at = deletions.remove(found).2.min(*at);
            }
            *earliest = earliest.map(|earliest| earliest.min(*at));
        }
        Ok(Some(stream))
    }

    /// Lists that were made once, with a gap for all that came before.
    pub fn snapshot(&self, scope: StreamScope, objects: Vec<Value>) -> Stream {
        let gap = Gap {
            from: self.0.began,
            until: Moment::now(),
            reason: "it was read only at the end".to_owned(),
        };
        let at = gap.until;
        Stream {
            scope,
            entries: [Entry::Gap(gap)]
                .into_iter()
                .chain(listed(objects, at))
                .collect(),
        }
    }
}
