//! `requires`: what a test needs of its cluster.

use crate::cluster::{ApiError, Cluster, Deadline, Resource, Target};
use crate::spec::Requires;

/// The first thing that the cluster lacks.
pub async fn lack(
    requires: &Requires,
    cluster: Option<&Cluster>,
    deadline: Deadline,
) -> Result<Option<String>, ApiError> {
    let Some(cluster) = cluster else {
        return Ok(Some(
            "it requires a cluster, and the run has none".to_owned(),
        ));
    };
    for api in &requires.apis {
        if cluster.served(api, deadline).await?.is_empty() {
            return Ok(Some(format!(
                "it requires the API {api}, which the cluster does not serve"
            )));
        }
    }
    if let Some(range) = &requires.kubernetes {
        let version = cluster.version(deadline).await?;
        let version = version["gitVersion"].text();
        if !range.allows(version) {
            return Ok(Some(format!(
                "it requires Kubernetes {range}, and the cluster is {version}"
            )));
        }
    }
    if requires.nodes
        && cluster
            .peek(&Target::all(Resource::core("Node"), None), deadline)
            .await?
            .items
            .is_empty()
    {
        return Ok(Some(
            "it requires nodes, and the cluster has none".to_owned(),
        ));
    }
    Ok(None)
}
