//! From which revision a kind can be replayed, and whether one that was removed has stayed away.
//! For a custom kind, the history of its definition tells both.

use std::time::Duration;

use super::{revision_of, revision_of_list};
use crate::cluster::{ApiError, Cluster, Deadline, Target, WatchEvent, is_own_group};
use crate::object::{Change, KubeObject};

/// Long enough for a bookmark, which comes two seconds before the end.
const WATCH_LENGTH: Duration = Duration::from_secs(3);

/// What first happened to a definition after a revision.
enum FirstChange {
    None,
    Created(u64),
    /// It was there already, or its history cannot be read.
    Other,
}

/// `since` is a revision of the cluster's main store. The kind's own installation is a better start
/// where that came later, since the server replays nothing from before it. `None` where the kind is
/// kept in another store, whose revisions have nothing to do with `since`.
pub async fn find(
    cluster: &Cluster,
    target: &Target,
    since: u64,
    deadline: Deadline,
) -> Result<Option<u64>, ApiError> {
    let resource = &target.resource;
    let may_be_custom = resource.group().contains('.');
    if is_own_group(&resource.api_version) || !(may_be_custom || resource.kind == "Event") {
        return Ok(Some(since));
    }
    if may_be_custom {
        let definition = resource.definition();
        match cluster.get(&definition, deadline).await {
            Ok(Some(found)) if found.revision() <= Some(since) => return Ok(Some(since)),
            Ok(Some(_)) => {
                return Ok(
                    match first_change(cluster, &definition, since, deadline).await? {
                        FirstChange::Created(revision) => Some(revision),
                        FirstChange::None | FirstChange::Other => Some(since),
                    },
                );
            }
            Err(error) if error.is_transient() => return Err(error),
            Ok(None) | Err(_) => {}
        }
    }
    let is_shared = cluster.is_in_main_store(target, deadline).await?;
    Ok(is_shared.then_some(since))
}

/// Whether it is proven that the kind has had no definition from the revision `since` until now.
pub async fn stayed_away(
    cluster: &Cluster,
    target: &Target,
    since: u64,
    deadline: Deadline,
) -> Result<bool, ApiError> {
    let definition = target.resource.definition();
    let change = first_change(cluster, &definition, since, deadline).await?;
    Ok(matches!(change, FirstChange::None))
}

async fn first_change(
    cluster: &Cluster,
    definition: &Target,
    since: u64,
    deadline: Deadline,
) -> Result<FirstChange, ApiError> {
    let watching = async {
        let now = revision_of_list(&cluster.peek(definition, deadline).await?)?;
        if now <= since {
            return Ok(FirstChange::None);
        }
        let from = since.to_string();
        let mut watch = cluster
            .watch(definition, &from, WATCH_LENGTH, deadline)
            .await?;
        while let Some(event) = watch.next().await? {
            let revision = revision_of(watch.version())?;
            match event {
                WatchEvent::Object(Change::Added, _) => return Ok(FirstChange::Created(revision)),
                WatchEvent::Object(..) => return Ok(FirstChange::Other),
                WatchEvent::Bookmark if revision >= now => return Ok(FirstChange::None),
                WatchEvent::Bookmark => {}
            }
        }
        if watch.ran_its_course() {
            Ok(FirstChange::None)
        } else {
            Err(ApiError::NoAnswer("the watch ended early".into()))
        }
    };
    match watching.await {
        Err(error) if !error.is_transient() => Ok(FirstChange::Other),
        outcome => outcome,
    }
}
