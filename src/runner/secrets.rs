//! Reads the Secrets that others made, before a text that may quote them leaves the run.
//!
//! The masker learns from every answer, so the reads are all that is needed. A read that fails
//! changes no verdict.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::attempt::AttemptState;
use super::ops::OperationReport;
use crate::cluster::{Cluster, Resource, Target, one_read_from_now};
use crate::scope::Scope;

/// Reads those of the namespaces that the operation was about, unless nothing of it is shown.
pub async fn learn_for_report(attempt: &AttemptState, scope: &Scope, report: &OperationReport) {
    let shows_output = attempt.options().shows_output && !report.output.is_empty();
    if report.failures.is_empty() && !shows_output {
        return;
    }
    let Ok(Some(cluster)) = scope.clusters.connect_if_any() else {
        return;
    };
    let blamed = report.blamed.iter().map(|subject| &subject.scope);
    let mut namespaces: BTreeSet<&str> = blamed.filter_map(|it| it.namespace.as_deref()).collect();
    if !scope.namespace.is_empty() {
        namespaces.insert(&scope.namespace);
    }
    let mut reads = Vec::new();
    for namespace in namespaces {
        reads.push(read(&cluster, namespace));
    }
    join_all(reads).await;
}

pub async fn learn_in_own_namespace(attempt: &AttemptState) {
    if let Some(namespace) = attempt.namespace() {
        read(&namespace.cluster, &namespace.name).await;
    }
}

async fn read(cluster: &Cluster, namespace: &str) {
    let secrets = Target::all(Resource::core("Secret"), Some(namespace));
    let _ = cluster.read(&secrets, one_read_from_now()).await;
}
