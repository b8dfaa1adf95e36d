//! Finds, before the first operation, what a test's time-aware checks will need.
//!
//! A tree that cannot be read yet, as when a script is to write it, is replayed from the test's
//! first revision instead.

use std::sync::Arc;

use futures::future::join_all;
use tokio::time::Instant;

use super::Recording;
use crate::cluster::{Cluster, LAST_READ, Resource, Target};
use crate::object::KubeObject;
use crate::runner::ops::leftovers::census;
use crate::scope::{Place, Scope};
use crate::spec::{Action, Case, Documents, Files, Operation, TimeoutKind};
use crate::sync::locked;
use crate::watch::{HistoryWatch, Start};
use crate::yaml::Node;

fn is_time_aware(operation: &Operation) -> bool {
    use Action::{Always, Leftovers, Never, Sequence, Transition};
    matches!(
        operation.action,
        Transition(_) | Never(_) | Always(_) | Sequence(_) | Leftovers(_)
    )
}

/// `cx` is the test's. What cannot be watched is left for the check that needs it to report.
pub async fn prepare(recording: &Recording, case: &Case, scope: &Scope, files: &Files) {
    let spec = &case.test.spec;
    let catch = recording
        .0
        .run
        .suite
        .settings
        .catch
        .iter()
        .chain(&spec.catch);
    let mut checks: Vec<(&Operation, Scope)> = spec
        .invariants
        .iter()
        .chain(catch)
        .filter(|it| is_time_aware(it))
        .map(|it| (it, scope.clone()))
        .collect();
    for (step, number) in spec
        .steps
        .iter()
        .zip(1..)
        .filter(|(step, _)| step.blocks.all().any(is_time_aware))
    {
        let mut scope = scope.clone();
        // The bindings before one that fails are still of use.
        let _ = scope.enter(&step.level, Place::Step(number));
        checks.extend(
            step.blocks
                .all()
                .filter(|it| is_time_aware(it))
                .map(|it| (it, scope.clone())),
        );
    }
    let deadline = scope
        .limit(TimeoutKind::Assert, None)
        .deadline()
        .max(Instant::now() + LAST_READ);
    let mut histories = Vec::<Arc<HistoryWatch>>::new();
    let mut clusters = Vec::<Arc<Cluster>>::new();
    for (operation, mut scope) in checks {
        let _ = scope.enter_operation(operation, 1);
        let Ok(cluster) = scope.clusters.connect() else {
            continue;
        };
        for selection in trees(operation, &scope, files)
            .iter()
            .filter_map(|tree| identify(tree, &scope))
        {
            histories.push(recording.history_from(
                Some(Start::Now),
                &cluster,
                &selection,
                &scope.namespace,
            ));
        }
        let name = cluster.name().to_owned();
        if matches!(operation.action, Action::Leftovers(_))
            && !locked(&recording.0.state).baselines.contains_key(&name)
        {
            let found = census(&cluster, &scope.namespace, &[], deadline).await;
            let uids = found.map(|found| {
                Arc::new(
                    found
                        .iter()
                        .map(|(_, object)| object.uid().to_owned())
                        .collect(),
                )
            });
            locked(&recording.0.state).baselines.insert(name, uids);
        }
        clusters.push(cluster);
    }
    let patience = deadline.min(scope.limit(TimeoutKind::Apply, None).deadline());
    for cluster in clusters {
        if !locked(&recording.0.state)
            .bases
            .contains_key(cluster.name())
        {
            let listing = cluster
                .peek(
                    &Target::all(Resource::core("Pod"), Some(&scope.namespace)),
                    patience,
                )
                .await;
            let base = listing.ok().and_then(|listing| listing.revision());
            locked(&recording.0.state)
                .bases
                .extend(base.map(|base| (cluster.name().to_owned(), base)));
        }
    }
    for (history, ready) in histories
        .iter()
        .zip(join_all(histories.iter().map(|history| history.ready(deadline))).await)
    {
        // One that is not watching yet would take what the first operation does for what was there
        // before.
        if ready.is_err() && history.health().is_ok() {
            locked(&recording.0.state)
                .for_checks
                .retain(|_, other| !Arc::ptr_eq(other, history));
        }
    }
}

fn trees(operation: &Operation, scope: &Scope, files: &Files) -> Vec<Node> {
    let mut trees = match operation.action.documents() {
        Some(Documents::Inline(tree)) => Files::unlist(tree).to_vec(),
        Some(Documents::File(file)) => scope
            .text(file)
            .and_then(|path| files.load(&scope.folder, &path, &file.span))
            .map(|all| all.to_vec())
            .unwrap_or_default(),
        None => Vec::new(),
    };
    match &operation.action {
        Action::Never(hold) | Action::Always(hold) => trees.extend(hold.until.clone()),
        Action::Sequence(sequence) => trees.extend(
            sequence
                .events
                .iter()
                .map(|event| event.change.tree().clone()),
        ),
        _ => {}
    }
    trees
}

/// The kind and the namespace alone, since the name often comes from an earlier operation's output.
fn identify(tree: &Node, scope: &Scope) -> Option<crate::check::Selection> {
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
    let api_version = text(tree.get("apiVersion")?)?;
    let kind = text(tree.get("kind")?)?;
    Some(crate::check::Selection {
        api_version,
        kind,
        namespace: namespace.filter(|name| !name.is_empty()),
        ..Default::default()
    })
}
