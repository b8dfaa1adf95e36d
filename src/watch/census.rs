//! A list of every object of every kind, for `leftovers`.

use std::sync::Arc;

use futures::future::join_all;

use crate::check::Selection;
use crate::cluster::{Age, ApiError, Cluster, Deadline, Resource, Target};
use crate::object::KubeObject;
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

impl CensusError {
    /// The API group without which the census would have been whole.
    pub fn group(&self) -> Option<&str> {
        match self {
            Self::SilentApi { api, .. } => Some(api.split_once('/')?.0),
            Self::Discovery(_) | Self::Unlisted { .. } => None,
        }
    }
}

/// Every object in the namespace or of a cluster-scoped kind, but for Events, the kinds of the
/// `ignored_groups` and what OpenShift puts into each namespace. A kind that is among the `named`
/// comes in that API version.
pub async fn census(
    cluster: &Cluster,
    namespace: &str,
    named: &[&Selection],
    ignored_groups: &[String],
    deadline: Deadline,
) -> Result<Vec<(Arc<Resource>, Value)>, CensusError> {
    let mut catalogue = cluster
        .catalogue_without(ignored_groups, Age::Fresh, deadline)
        .await
        .map_err(CensusError::Discovery)?;
    if let Some((api, source)) = catalogue.silent.into_iter().next() {
        return Err(CensusError::SilentApi { api, source });
    }
    let is_openshift = catalogue
        .kinds
        .iter()
        .any(|kind| kind.group() == "project.openshift.io");
    catalogue
        .kinds
        .retain(|kind| kind.api_version != "v1" || kind.kind != "Event");
    let lists = catalogue.kinds.into_iter().map(async |kind| {
        let kind = in_named_version(cluster, kind, named, deadline).await;
        let target = Target::all(kind.clone(), Some(namespace));
        (kind, cluster.list(&target, deadline).await)
    });
    let mut found = Vec::new();
    for (kind, listing) in join_all(lists).await {
        let listing = listing.map_err(|source| CensusError::Unlisted {
            kind: kind.kind.clone(),
            source,
        })?;
        for object in listing.items {
            if !(is_openshift && is_openshifts_own(&object)) {
                found.push((kind.clone(), object));
            }
        }
    }
    Ok(found)
}

/// OpenShift's controllers add these some time after a namespace is made, so they may miss a test's
/// first census.
fn is_openshifts_own(object: &Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    match object.kind() {
        "ServiceAccount" => matches!(object.name(), "builder" | "deployer"),
        "ConfigMap" => object.name() == "openshift-service-ca.crt",
        "RoleBinding" => matches!(
            object.name(),
            "system:image-pullers" | "system:image-builders" | "system:deployers"
        ),
        // Each ServiceAccount gets a Secret for the internal registry, and in older releases a
        // token, which go when the account does.
        "Secret" => {
            annotations
                .get("openshift.io/internal-registry-auth-token.service-account")
                .is_some()
                || annotations.get("openshift.io/token-secret.name").is_some()
                || annotations["kubernetes.io/created-by"].text()
                    == "openshift.io/create-dockercfg-secrets"
                || matches!(
                    annotations["kubernetes.io/service-account.name"].text(),
                    "default" | "builder" | "deployer"
                )
        }
        _ => false,
    }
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
