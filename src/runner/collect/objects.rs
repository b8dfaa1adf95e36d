//! Gathers the versions of objects: those that were recorded, and one list of all that was not.

use std::sync::Arc;

use futures::future::join_all;

use super::sift::Part;
use crate::cluster::{Age, Cluster, Deadline, Target};
use crate::runner::attempt::AttemptState;
use crate::watch::{HistoryWatch, stream_scope};

const MOST_SINGLE_READS: usize = 100;

/// What cannot be read is added to `omissions`.
pub async fn gather(
    state: &AttemptState,
    deadline: Deadline,
    omissions: &mut Vec<String>,
) -> Vec<Part> {
    let recording = &state.recording;
    let histories = recording.histories();
    let recorded = histories
        .iter()
        .map(|history| recording.stream(history, deadline));
    let listed = async {
        let unrecorded = unrecorded(state, &histories, deadline).await;
        let reads = unrecorded.into_iter().map(async |(cluster, target)| {
            let objects = cluster.read(&target, deadline).await;
            (stream_scope(&cluster, &target), target, objects)
        });
        join_all(reads).await
    };
    let (recorded, listed) = tokio::join!(join_all(recorded), listed);

    let mut parts = Vec::new();
    for (history, stream) in histories.iter().zip(recorded) {
        match stream {
            Ok(Some(stream)) => parts.push(Part {
                name: history.name.clone(),
                stream,
            }),
            Ok(None) => {}
            Err(error) => omissions.push(format!("{}: {error}", history.scope.kind)),
        }
    }
    for (scope, target, objects) in listed {
        match objects {
            Ok(objects) => parts.push(Part {
                name: target.name,
                stream: recording.snapshot(scope, objects),
            }),
            Err(error) => omissions.push(format!("{target}: {error}")),
        }
    }
    parts
}

/// What no history covers: the kinds in the test's namespace, since the test's objects may own
/// any of them, and what the test touched elsewhere.
async fn unrecorded(
    state: &AttemptState,
    histories: &[Arc<HistoryWatch>],
    deadline: Deadline,
) -> Vec<(Arc<Cluster>, Target)> {
    let is_recorded = |cluster: &Cluster, target: &Target| {
        histories
            .iter()
            .any(|history| history.covers(cluster, target))
    };
    let mut wanted = Vec::new();
    if let Some(namespace) = state.namespace() {
        let cluster = &namespace.cluster;
        let catalogue = cluster.catalogue(Age::Any, deadline).await;
        let kinds = catalogue.unwrap_or_default().kinds;
        for kind in kinds.into_iter().filter(|kind| kind.namespaced) {
            let target = Target::all(kind, Some(&namespace.name));
            if !is_recorded(cluster, &target) {
                wanted.push((cluster.clone(), target));
            }
        }
    }
    let is_elsewhere = |target: &Target| {
        let namespace = state.namespace();
        namespace.is_none_or(|namespace| target.namespace.as_ref() != Some(&namespace.name))
    };
    let newest_first = state.recording.touched().into_iter().rev();
    let elsewhere = newest_first
        .filter(|touched| is_elsewhere(&touched.target))
        .filter(|touched| !is_recorded(&touched.cluster, &touched.target));
    for touched in elsewhere.take(MOST_SINGLE_READS) {
        let target = Target {
            labels: None,
            ..touched.target
        };
        wanted.push((touched.cluster, target));
    }
    wanted
}
