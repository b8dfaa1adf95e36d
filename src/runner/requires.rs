//! `requires`: what a test needs of its cluster.

use crate::cluster::{ApiError, Cluster, Deadline, Resource, Target};
use crate::event::Nodes;
use crate::node;
use crate::provision;
use crate::source::Diagnostic;
use crate::spec::Requires;

/// The first thing that the cluster lacks.
pub async fn lack(
    requires: &Requires,
    cluster: Option<&Cluster>,
    deadline: Deadline,
) -> Result<Option<String>, ApiError> {
    let needs = |what: &str| Ok(Some(format!("it requires {what}")));
    let Some(cluster) = cluster else {
        return needs("a cluster, and the run has none");
    };
    for api in &requires.apis {
        if cluster.served(api, deadline).await?.is_empty() {
            return needs(&format!("the API {api}, which the cluster does not serve"));
        }
    }
    if let Some(range) = &requires.kubernetes {
        let version = cluster.version(deadline).await?;
        let version = version["gitVersion"].text();
        if !range.allows(version) {
            return needs(&format!("Kubernetes {range}, and the cluster is {version}"));
        }
    }
    if requires.controllers && !has_controllers(cluster, deadline).await? {
        return needs("Kubernetes' controllers, and the cluster has no controller manager");
    }
    if requires.nodes {
        match node::survey(cluster, deadline).await? {
            Nodes::Real => {}
            Nodes::Simulated => return needs("nodes, and the cluster has only a simulated one"),
            Nodes::None => return needs("nodes, and the cluster has none"),
        }
    }
    Ok(None)
}

/// It is the controller manager that gives each namespace its default ServiceAccount.
async fn has_controllers(cluster: &Cluster, deadline: Deadline) -> Result<bool, ApiError> {
    let account = Target::all(Resource::core("ServiceAccount"), Some("default")).named("default");
    match cluster.get(&account, deadline).await {
        // A cluster on which the user has so few rights is a whole one.
        Err(error) if error.is_forbidden() => Ok(true),
        outcome => outcome.map(|found| found.is_some()),
    }
}

/// Only a control plane that kerf started can have one, so no other cluster is asked.
pub async fn has_simulated_node(cluster: &Cluster, deadline: Deadline) -> Result<bool, Diagnostic> {
    if !provision::is_local(cluster) {
        return Ok(false);
    }
    match node::find(cluster, deadline).await {
        Ok(node) => Ok(node.is_some()),
        Err(error) => Err(Diagnostic::error(format!("cannot read the nodes: {error}"))),
    }
}
