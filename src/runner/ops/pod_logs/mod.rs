//! `podLogs`: what containers have printed so far.

mod workload;

use std::sync::Arc;

use super::get::{existing, none_found};
use super::op::{OperationRun, cannot};
use super::{Checked, simulate};
use crate::cluster::{Cluster, Resource, Target};
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{PodLogs, TimeoutKind};
use crate::value::Value;

const MAX_BYTES: usize = 16 << 20;
/// kubectl's default with a selector.
const LINES_WITH_A_SELECTOR: i64 = 10;

pub async fn run(op: &mut OperationRun<'_>, logs: &PodLogs) -> Checked {
    let cluster = op.cluster()?;
    let target = op.select(Target::all(Resource::core("Pod"), None), &logs.selection)?;
    if target.name.is_none() && target.labels.is_none() {
        return Err(
            Diagnostic::error("`podLogs` does not say which pods").help("add `name` or `selector`")
        );
    }
    let budget = op.begin_asking(&target.to_string(), TimeoutKind::Exec);
    let pods = find_pods(&cluster, &target, budget).await?;
    if pods.is_empty() {
        op.print(&none_found(&cluster, &target).await);
    }
    if simulate::has_no_containers(op).await? {
        op.print("Pods on the simulated node have no logs.");
        return Ok(());
    }

    let options = options(logs, &target);
    let chosen = op.scope.optional_argument(logs.container.as_ref())?;
    // One log that cannot be read does not hold back the others.
    let mut outcome = Ok(());
    for pod in &pods {
        let containers = match &chosen {
            Some(name) => vec![name.as_str()],
            None => pod.containers().collect(),
        };
        for container in containers {
            let source = format!("{}/{container}", pod.name());
            let request = Cluster::log_request(pod, container, &options);
            match cluster.send(&request, budget.deadline).await {
                Ok(log) => print(op, &source, &log),
                Err(error) if outcome.is_ok() => {
                    outcome = Err(cannot(
                        format!("read the log of {source}"),
                        &error,
                        budget.limit,
                    ));
                }
                Err(_) => {}
            }
        }
    }
    outcome
}

async fn find_pods(
    cluster: &Arc<Cluster>,
    target: &Target,
    budget: Budget,
) -> Result<Vec<Value>, Diagnostic> {
    if let Some((type_name, name)) = target.name.as_ref().and_then(|name| name.split_once('/')) {
        let pod = workload::first_pod(cluster, target, type_name, name, budget).await?;
        return Ok(vec![pod]);
    }
    existing(cluster, target, budget.deadline)
        .await
        .map_err(|error| cannot(format!("get {target}"), &error, budget.limit))
}

fn options(logs: &PodLogs, target: &Target) -> String {
    let tail = if target.name.is_some() {
        logs.tail
    } else {
        logs.tail.or(Some(LINES_WITH_A_SELECTOR))
    };
    match tail {
        Some(lines @ 0..) => format!("limitBytes={MAX_BYTES}&tailLines={lines}"),
        // A negative number asks for all lines.
        _ => format!("limitBytes={MAX_BYTES}"),
    }
}

fn print(op: &mut OperationRun<'_>, source: &str, log: &[u8]) {
    // A secret of several lines could not be found once each line has its prefix.
    let log = String::from_utf8_lossy(log);
    let log = op.attempt.masker().text(&log).into_owned();
    for line in log.lines() {
        op.print(&format!("[pod/{source}] {line}"));
    }
}
