//! Collects what is known of the declared operators.

use std::sync::Arc;

use crate::clock::Moment;
use crate::cluster::{Cluster, Deadline, Target};
use crate::object::KubeObject;
use crate::operator::Operator;
use crate::runner::attempt::AttemptState;
use crate::timeline::{
    Entry, LogLine, OperatorPods, OperatorRecord, REQUESTS_API, Stream, StreamScope,
};
use crate::value::Value;
use crate::watch::read_dated_logs;

const LARGEST_LOG: usize = 2 << 20;
/// An operator in a crash loop may have said its last words before the attempt began.
const LINES_FROM_BEFORE: usize = 50;

/// An operator that an attempt can see.
pub struct DeclaredOperator {
    pub record: OperatorRecord,
    /// Selects the Pods of one that runs in a cluster.
    pub pods: Option<(Arc<Cluster>, Target)>,
}

pub fn declared(state: &AttemptState) -> Vec<DeclaredOperator> {
    let describe = |operator: Operator| {
        let mut record = OperatorRecord {
            name: operator.name().to_owned(),
            states: operator.states().since(state.began),
            faults: state.operators.faults.fired(operator.name()),
            ..OperatorRecord::default()
        };
        let mut pods = None;
        match operator {
            Operator::Deployed(deployed) => {
                pods = Some((deployed.cluster.clone(), deployed.pods.clone()))
            }
            Operator::Process(process) => {
                record.log = process.log();
                let refusals = process.usage.refusals().into_iter();
                let earlier = refusals.filter(|request| request.ended < state.began);
                record.earlier_refusals = earlier.map(|request| request.to_value()).collect();
            }
        }
        DeclaredOperator { record, pods }
    };
    state
        .operators
        .operators()
        .into_iter()
        .map(describe)
        .collect()
}

/// The requests that the attempt sees, each with its exact time. `None` if no operator is behind
/// the proxy.
pub fn requests(state: &AttemptState) -> Option<Stream> {
    let process = state.operators.processes().into_iter().next()?;
    let home = state.namespace();
    let namespace = home.map(|home| home.name.clone());
    let versions = state.operators.versions(namespace.as_deref());
    let scope = StreamScope {
        cluster: home
            .map_or(&process.cluster, |home| &home.cluster)
            .name()
            .to_owned(),
        api_version: REQUESTS_API.to_owned(),
        kind: "Request".to_owned(),
        namespace,
    };
    Some(Stream {
        scope,
        entries: versions.into_iter().map(Entry::Version).collect(),
    })
}

/// Gives the operator's record, and what could not be collected of it.
pub async fn complete(
    operator: DeclaredOperator,
    began: Moment,
    deadline: Deadline,
) -> (OperatorRecord, Vec<String>) {
    let mut record = operator.record;
    let mut omissions = Vec::new();
    if let Some((cluster, target)) = operator.pods {
        let mut pods = OperatorPods {
            cluster: cluster.name().to_owned(),
            namespace: target.namespace.clone().unwrap_or_default(),
            selector: target.labels.clone().unwrap_or_default(),
            ..OperatorPods::default()
        };
        match cluster.read(&target, deadline).await {
            Ok(found) => {
                record.log = read_dated_logs(&cluster, &found, deadline, &mut omissions).await;
                if found.iter().all(KubeObject::is_being_deleted) {
                    pods.replica_sets = replica_sets(&cluster, &target, deadline).await;
                }
                pods.found = Some(found);
            }
            Err(error) => omissions.push(format!("the Pods of operator {}: {error}", record.name)),
        }
        record.pods = Some(pods);
    }
    let before = record.log.partition_point(|line| line.at < began);
    record.log.drain(..before.saturating_sub(LINES_FROM_BEFORE));
    let excess = oldest_to_drop(&record.log);
    if excess > 0 {
        record.log.drain(..excess);
        omissions.push(format!(
            "the first {excess} lines of the log of operator {}",
            record.name
        ));
    }
    (record, omissions)
}

/// A ReplicaSet has the labels of its Pods, and says why there are none. It only adds detail, so
/// an error gives none.
async fn replica_sets(cluster: &Cluster, pods: &Target, deadline: Deadline) -> Vec<Value> {
    let Ok(resource) = cluster.resource("apps/v1", "ReplicaSet", deadline).await else {
        return Vec::new();
    };
    let target = Target {
        resource,
        ..pods.clone()
    };
    cluster.read(&target, deadline).await.unwrap_or_default()
}

/// How many of the first lines must go for the rest to fit.
fn oldest_to_drop(log: &[LogLine]) -> usize {
    let mut size = 0;
    for (index, line) in log.iter().enumerate().rev() {
        size += line.text.len();
        if size > LARGEST_LOG {
            return index + 1;
        }
    }
    0
}
