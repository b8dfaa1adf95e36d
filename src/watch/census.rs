//! A list of every object of every kind, for `leftovers`.

use std::sync::Arc;

use futures::future::join_all;

use crate::check::Selection;
use crate::cluster::{Age, ApiError, Cluster, Deadline, Resource, Target};
use crate::value::Value;

/// Why some objects may be missing from a census.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CensusError {
    #[error(transparent)]
    Discovery(ApiError),
    #[error("{api} did not say which kinds it has: {source}")]
    SilentApi { api: String, source: ApiError },
    #[error("{kind} could not be listed: {source}")]
    Unlisted { kind: String, source: ApiError },
}

/// Every object in the namespace or of a cluster-scoped kind, but for Events. A kind that is among
/// the `named` comes in that API version.
pub async fn census(
    cluster: &Cluster,
    namespace: &str,
    named: &[&Selection],
    deadline: Deadline,
) -> Result<Vec<(Arc<Resource>, Value)>, CensusError> {
    let catalogue = cluster
        .catalogue(Age::Fresh, deadline)
        .await
        .map_err(CensusError::Discovery)?;
    if let Some((api, source)) = catalogue.silent.into_iter().next() {
        return Err(CensusError::SilentApi { api, source });
    }
    let kinds = catalogue
        .kinds
        .into_iter()
        .filter(|kind| !(kind.api_version == "v1" && kind.kind == "Event"));
    let lists = kinds.map(async |kind| {
        let kind = in_named_version(cluster, kind, named, deadline).await;
        let listing = cluster
            .list(&Target::all(kind.clone(), Some(namespace)), deadline)
            .await;
        (kind, listing)
    });
    let mut found = Vec::new();
    for (kind, listing) in join_all(lists).await {
        let listing = listing.map_err(|source| CensusError::Unlisted {
            kind: kind.kind.clone(),
            source,
        })?;
        found.extend(
            listing
                .items
                .into_iter()
                .map(|object| (kind.clone(), object)),
        );
    }
    Ok(found)
}

async fn in_named_version(
    cluster: &Cluster,
    kind: Arc<Resource>,
    named: &[&Selection],
    deadline: Deadline,
) -> Arc<Resource> {
    let names_it = |selection: &&&Selection| {
        let group = selection
            .api_version
            .rsplit_once('/')
            .map_or("", |(group, _)| group);
        selection.kind == kind.kind && group == kind.group()
    };
    match named.iter().find(names_it) {
        Some(named) => cluster
            .resource(&named.api_version, &named.kind, deadline)
            .await
            .unwrap_or(kind),
        None => kind,
    }
}
