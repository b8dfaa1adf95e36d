//! Dates the versions of a recorded stream by what the test itself wrote and read.

use std::sync::Arc;

use super::{Recording, Sight, Sighting};
use crate::clock::Moment;
use crate::cluster::{ApiError, Deadline};
use crate::object::{Change, KubeObject};
use crate::sync::locked;
use crate::timeline::{Entry, Gap, Scope, Stream, Version};
use crate::value::Value;
use crate::watch::{Feed, listed, read_all};

impl Recording {
    /// Like [`read_all`], with the times of replayed versions narrowed by what the test itself wrote and read.
    pub async fn stream(&self, feed: &Arc<Feed>, deadline: Deadline) -> Result<Option<Stream>, ApiError> {
        let Some(mut stream) = read_all(feed, self.0.began, deadline).await? else { return Ok(None) };
        let state = locked(&self.0.state);
        let sightings: Vec<_> = state.sightings.iter().filter(|it| it.cluster == stream.scope.cluster).collect();
        let mut departures: Vec<_> = state.departures.iter().filter(|(scope, ..)| *scope == stream.scope).collect();
        for entry in &mut stream.entries {
            let Entry::Version(Version { at, earliest, object, change }) = entry else { continue };
            let Some(revision) = object.revision().filter(|_| *change != Change::Listed) else { continue };
            let mut is_first_sight = true;
            for Sighting { uid, revision: seen, between: (asked, answered), sight, .. } in &sightings {
                if revision <= *seen {
                    *at = (*answered).min(*at);
                }
                let is_it = revision == *seen && std::mem::take(&mut is_first_sight);
                let not_before = match sight {
                    Sight::Written | Sight::Created if is_it => Some(*asked),
                    _ if *seen < revision && uid == object.uid() => earliest.map(|_| *answered),
                    Sight::Created if *seen < revision => earliest.map(|_| *asked),
                    _ => None,
                };
                *earliest = not_before.max(*earliest);
            }
            let is_it = |(_, name, seen): &&(Scope, String, Moment)| name == object.name() && Some(*seen) >= *earliest;
            if let Some(found) = departures.iter().position(is_it).filter(|_| *change == Change::Deleted) {
                *at = departures.remove(found).2.min(*at);
            }
            *earliest = earliest.map(|earliest| earliest.min(*at));
        }
        Ok(Some(stream))
    }

    /// Lists that were made once, with a gap for all that came before.
    pub fn snapshot(&self, scope: Scope, objects: Vec<Value>) -> Stream {
        let gap = Gap { from: self.0.began, until: Moment::now(), reason: "it was read only at the end".to_owned() };
        let at = gap.until;
        Stream { scope, entries: [Entry::Gap(gap)].into_iter().chain(listed(objects, at)).collect() }
    }
}
