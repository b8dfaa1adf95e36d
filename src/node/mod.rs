//! The simulated node: a process that plays scheduler and kubelet for a local control plane. No
//! container runs. A test chooses what becomes of each Pod, over a connection to that process.

mod control;
mod kubelet;
mod moves;
mod rules;
mod status;
#[cfg(test)]
mod tests;

use crate::cluster::{ApiError, Cluster, Deadline, Resource, Target};
use crate::event::Nodes;
use crate::object::{KubeObject, SIMULATED_NODE};
use crate::value::Value;
pub use control::Fates;
pub use kubelet::{is_registered, serve};
pub use moves::{Progress, progress};
pub use rules::{Fate, Rule};

fn target() -> Target {
    Target::all(Resource::core("Node"), None).named(SIMULATED_NODE)
}

/// The Node object of the simulated node, if the cluster has one.
pub async fn find(cluster: &Cluster, deadline: Deadline) -> Result<Option<Value>, ApiError> {
    match cluster.get(&target(), deadline).await {
        // Whoever uses a simulated node made its cluster, and so has every right there.
        Err(error) if error.is_forbidden() => Ok(None),
        outcome => outcome,
    }
}

/// What the cluster has to run Pods on.
pub async fn survey(cluster: &Cluster, deadline: Deadline) -> Result<Nodes, ApiError> {
    let all = Target::all(Resource::core("Node"), None);
    let Some(first) = cluster.peek(&all, deadline).await?.items.pop() else {
        return Ok(Nodes::None);
    };
    if first.name() == SIMULATED_NODE || find(cluster, deadline).await?.is_some() {
        Ok(Nodes::Simulated)
    } else {
        Ok(Nodes::Real)
    }
}
