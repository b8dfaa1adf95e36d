//! `podLogs`: what containers have printed so far.

use super::Checked;
use super::get::{existing, none_found};
use super::op::{OperationRun, cannot};
use crate::cluster::{Cluster, Resource, Target};
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{PodLogs, TimeoutKind};

pub async fn run(op: &mut OperationRun<'_>, logs: &PodLogs) -> Checked {
    let cluster = op.cluster()?;
    let target = op.select(Target::all(Resource::core("Pod"), None), &logs.selection)?;
    if target.name.is_none() && target.labels.is_none() {
        return Err(
            Diagnostic::error("`podLogs` does not say which pods").help("add `name` or `selector`")
        );
    }
    let Budget { limit, deadline } = op.begin_asking(&target.to_string(), TimeoutKind::Exec);
    let pods = existing(&cluster, &target, deadline)
        .await
        .map_err(|error| cannot(format!("get {target}"), &error, limit))?;
    if pods.is_empty() {
        op.print(&none_found(&target));
    }
    if super::simulate::has_no_containers(op).await? {
        op.print("Pods on the simulated node have no logs.");
        return Ok(());
    }
    let tail = logs
        .tail
        .or(target.name.is_none().then_some(10))
        .filter(|tail| *tail >= 0);
    let options = format!(
        "limitBytes={}{}",
        16 << 20,
        tail.map(|tail| format!("&tailLines={tail}"))
            .unwrap_or_default()
    );
    let chosen = op.scope.optional(logs.container.as_ref())?;
    let mut failure = None;
    for pod in &pods {
        for container in chosen
            .as_deref()
            .map_or_else(|| pod.containers().collect(), |name| vec![name])
        {
            match cluster
                .send(&Cluster::log_request(pod, container, &options), deadline)
                .await
            {
                Ok(log) => {
                    let log = op
                        .attempt
                        .masker()
                        .text(&String::from_utf8_lossy(&log))
                        .into_owned();
                    log.lines().for_each(|line| {
                        op.print(&format!("[pod/{}/{container}] {line}", pod.name()))
                    });
                }
                Err(error) => {
                    failure = failure.or(Some(cannot(
                        format!("read the log of {}/{container}", pod.name()),
                        &error,
                        limit,
                    )))
                }
            }
        }
    }
    failure.map_or(Ok(()), Err)
}
