//! Finds the Pod and the container that `exec`, `logs` and `http` are to use.

use std::sync::Arc;

use super::op::{OperationRun, cannot};
use crate::cluster::{Cluster, Resource, Target};
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::Container;
use crate::value::Value;
use crate::watch::{View, ViewChange};

pub fn target(
    op: &mut OperationRun<'_>,
    cluster: &Arc<Cluster>,
    container: &Container,
) -> Result<Target, Diagnostic> {
    let target = op.select(Target::all(Resource::core("Pod"), None), &container.pods)?;
    if target.name.is_none() && target.labels.is_none() {
        return Err(
            Diagnostic::error("the pod's name or selector comes out empty")
                .help("check the bindings that it reads"),
        );
    }
    op.touch(cluster, &target, Default::default());
    Ok(target)
}

/// The one that is named, else the one that kubectl would take.
pub fn container<'a>(pod: &'a Value, named: Option<&'a str>) -> Result<&'a str, Diagnostic> {
    let usual = pod["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"].as_str();
    let name = named
        .or(usual)
        .unwrap_or(pod["spec"]["containers"][0]["name"].text());
    if pod.containers().any(|known| known == name) {
        return Ok(name);
    }
    Err(
        Diagnostic::error(format!("{} has no container `{name}`", pod.title()))
            .help(format!(
                "it has: {}",
                pod.containers().collect::<Vec<_>>().join(", ")
            ))
            .suggest(name, pod.containers()),
    )
}

pub fn status<'a>(pod: &'a Value, container: &str) -> Option<&'a Value> {
    let lists = [
        "initContainerStatuses",
        "containerStatuses",
        "ephemeralContainerStatuses",
    ];
    lists
        .iter()
        .flat_map(|list| pod["status"][*list].items())
        .find(|status| status["name"].text() == container)
}

/// Waits for a selected Pod that is not being deleted and that will do. `wanted` is such as
/// `running`.
pub async fn await_one(
    cluster: &Arc<Cluster>,
    target: &Target,
    Budget { limit, deadline }: Budget,
    wanted: &str,
    will_do: impl Fn(&Value) -> Result<bool, Diagnostic>,
) -> Result<Value, Diagnostic> {
    let mut view = View::new(cluster, target.clone(), deadline);
    let mut last = None;
    while let Some(changes) = view
        .next()
        .await
        .map_err(|error| cannot(format!("read {target}"), &error, limit))?
    {
        for change in changes {
            let ViewChange::Present(pod) = change else {
                continue;
            };
            if !pod["metadata"]["deletionTimestamp"].is_null() {
                continue;
            }
            if will_do(&pod)? {
                return Ok(pod);
            }
            last = Some(pod);
        }
    }
    let message = match last {
        Some(pod) => {
            format!(
                "{} is not {wanted}{}: its phase is {}",
                pod.title(),
                limit.after(),
                pod["status"]["phase"].text()
            )
        }
        None => format!("{target} is not found{}", limit.after()),
    };
    Err(Diagnostic::error(message).detail(limit.explain()))
}
