//! Shows that nothing has happened to a kind lately, with no need to wait for a bookmark.
//!
//! One revision is one write. So where the objects are the same at each revision of a stretch, none
//! of them changed in it, and none came and went. Comparing only its two ends would not show that.

use futures::future::try_join_all;

use crate::cluster::{Cluster, Deadline, Detail, Listing, Target, one_read_from_now};
use crate::object::KubeObject;

/// Beyond so many revisions or objects, the lists cost the server more than the wait is worth.
const MOST_REVISIONS: u64 = 48;
pub const MOST_OBJECTS: usize = 50;

/// The revision of the last change to the target between `known` and `now`, or `known` if there was
/// none. `None` where that cannot be found cheaply.
pub async fn last_change(
    cluster: &Cluster,
    target: &Target,
    known: u64,
    now: u64,
    deadline: Deadline,
) -> Option<u64> {
    if now.saturating_sub(known) > MOST_REVISIONS {
        return None;
    }
    let deadline = deadline.min(one_read_from_now());
    let list = |revision| cluster.list_at(target, revision, Detail::Metadata, deadline);
    let lists = try_join_all((known..=now).map(list)).await.ok()?;
    let present = versions(lists.last()?);
    let last_different = lists.iter().rfind(|list| versions(list) != present);
    match last_different {
        Some(list) => Some(list.revision()? + 1),
        None => Some(known),
    }
}

fn versions(list: &Listing) -> Vec<(&str, &str)> {
    let objects = list.items.iter();
    let mut versions: Vec<_> = objects
        .map(|object| (object.uid(), object.resource_version()))
        .collect();
    versions.sort_unstable();
    versions
}
