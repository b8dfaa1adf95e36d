//! Begins, before the first operation, to record what a test's checks on time will need.
//!
//! A tree that cannot be read yet, as when a script is to write it, is replayed from the test's
//! first revision instead. What cannot be watched is left for the check that needs it to report.

use std::sync::Arc;

use futures::future::join_all;

use super::attempt::AttemptState;
use crate::check::Selection;
use crate::cluster::{Cluster, Deadline, Margins, Resource, Target};
use crate::object::KubeObject;
use crate::scope::{Place, Scope};
use crate::spec::{Action, Files, Operation, TestSpec, TimeoutKind};
use crate::watch::{HistoryWatch, census};
use crate::yaml::Node;

fn needs_history(operation: &&Operation) -> bool {
    operation.action.traits().needs_history
}

/// `scope` is the test's.
pub async fn for_test(attempt: &AttemptState, spec: &TestSpec, scope: &Scope) {
    let catch = attempt.suite().settings.catch.iter().chain(&spec.catch);
    let mut checks = Vec::new();
    for operation in spec.invariants.iter().chain(catch).filter(needs_history) {
        checks.push((operation, scope.clone()));
    }
    for (step, number) in spec.steps.iter().zip(1..) {
        let operations: Vec<&Operation> = step.blocks.all().filter(needs_history).collect();
        if operations.is_empty() {
            continue;
        }
        let mut scope = scope.clone();
        // The bindings before one that fails are still of use.
        let _ = scope.enter(&step.level, Place::Step(number));
        checks.extend(
            operations
                .into_iter()
                .map(|operation| (operation, scope.clone())),
        );
    }
    for_checks(attempt, checks, scope).await;
}

/// For the checks of `setup` and `teardown`.
pub async fn for_suite(attempt: &AttemptState, scope: &Scope) {
    let settings = &attempt.suite().settings;
    let operations = settings
        .setup
        .iter()
        .chain(&settings.teardown)
        .filter(needs_history);
    let checks = operations
        .map(|operation| (operation, scope.clone()))
        .collect();
    for_checks(attempt, checks, scope).await;
}

/// Each check comes with the scope of its step. `outer` gives the timeouts.
async fn for_checks(attempt: &AttemptState, checks: Vec<(&Operation, Scope)>, outer: &Scope) {
    let recording = &attempt.recording;
    let deadline = outer
        .limit(TimeoutKind::Assert, None)
        .deadline()
        .allowing_one_read();
    let mut histories: Vec<Arc<HistoryWatch>> = Vec::new();
    let mut clusters: Vec<Arc<Cluster>> = Vec::new();
    for (operation, mut scope) in checks {
        let _ = scope.enter_operation(operation, 1);
        let Ok(cluster) = scope.clusters.connect() else {
            continue;
        };
        for tree in trees(operation, &scope, &attempt.suite().files) {
            if let Some(selection) = identify(&tree, &scope) {
                histories.push(recording.history_from_now(&cluster, &selection, &scope.namespace));
            }
        }
        if let Action::Leftovers(leftovers) = &operation.action {
            take_baseline(
                attempt,
                &cluster,
                &scope.namespace,
                &leftovers.ignore_groups,
                deadline,
            )
            .await;
        }
        clusters.push(cluster);
    }
    let revision_deadline = deadline.min(outer.limit(TimeoutKind::Apply, None).deadline());
    for cluster in clusters {
        if !recording.has_first_revision(&cluster) {
            let pods = Target::all(Resource::core("Pod"), Some(&outer.namespace));
            let listing = cluster.peek(&pods, revision_deadline).await;
            if let Some(revision) = listing.ok().and_then(|listing| listing.revision()) {
                recording.set_first_revision(&cluster, revision);
            }
        }
    }
    let readiness = join_all(histories.iter().map(|history| history.ready(deadline))).await;
    for (history, ready) in histories.iter().zip(readiness) {
        // One that is not watching yet would take the first operation's work for what was there before.
        if ready.is_err() && history.health().is_ok() {
            recording.discard(history);
        }
    }
}

async fn take_baseline(
    attempt: &AttemptState,
    cluster: &Cluster,
    namespace: &str,
    ignored_groups: &[String],
    deadline: Deadline,
) {
    // A retry goes by the first attempt's, or what that leaked would count as having been there.
    if let Some(Ok(_)) = attempt.earlier.baseline(cluster) {
        return;
    }
    let found = census(cluster, namespace, &[], ignored_groups, deadline).await;
    let uids = found.map(|found| {
        let uids = found.iter().map(|(_, object)| object.uid().to_owned());
        Arc::new(uids.collect())
    });
    attempt.earlier.set_baseline(cluster, uids);
}

fn trees(operation: &Operation, scope: &Scope, files: &Files) -> Vec<Node> {
    let mut trees = Vec::new();
    if let Some(documents) = operation.action.documents()
        && let Ok(loaded) = scope.documents(files, documents)
    {
        trees.extend(loaded.iter().cloned());
    }
    trees.extend(
        operation
            .action
            .further_watched_trees()
            .into_iter()
            .cloned(),
    );
    trees
}

/// The kind and the namespace alone, since the name often comes from an earlier operation's output.
fn identify(tree: &Node, scope: &Scope) -> Option<Selection> {
    let text = |node: &Node| {
        if scope.template {
            scope.text(node).ok()
        } else {
            node.as_str().map(str::to_owned)
        }
    };
    let namespace = tree
        .get("metadata")
        .and_then(|metadata| metadata.get("namespace"))
        .and_then(text);
    Some(Selection {
        api_version: text(tree.get("apiVersion")?)?,
        kind: text(tree.get("kind")?)?,
        namespace: namespace.filter(|name| !name.is_empty()),
        ..Selection::default()
    })
}
