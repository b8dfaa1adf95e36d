//! `leftovers`: waits until nothing is left, of any kind, that was not there when the test began.

use std::sync::Arc;
use std::time::Duration;

use futures::future::select_all;
use tokio::time::{Instant, sleep};

use super::Checked;
use super::op::OperationRun;
use crate::cluster::{Cluster, Deadline, Target};
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::Leftovers;
use crate::value::Value;
use crate::watch::{StateWatch, Update, census};

/// However short the timeout, listing every kind gets this long.
const CENSUS: Duration = Duration::from_secs(5);
/// Objects go in bursts, and each census is many requests.
const BURST: Duration = Duration::from_millis(150);
const MOST_WATCHED: usize = 8;

pub(super) async fn run(op: &mut OperationRun<'_>, written: &spec::Leftovers) -> Checked {
    let leftovers = Leftovers::compile(
        written,
        &op.scope.eval_env(op.attempt.began),
        &op.scope.namespace,
    )?;
    let cluster = op.cluster()?;
    let Budget { limit, deadline } = op.begin("", TimeoutKind::Assert);
    let unknown =
        |why: String| Diagnostic::undecided(format!("not everything could be looked for: {why}"));
    let before = match op.attempt.baseline(&cluster) {
        Some(baseline) => baseline.map_err(|error| unknown(error.to_string()))?,
        None => {
            return Err(unknown(
                "its cluster could not be read when the test began".to_owned(),
            ));
        }
    };
    let named = Vec::from_iter(leftovers.selections());
    loop {
        let is_last = Instant::now() >= deadline;
        let found = census(
            &cluster,
            &op.scope.namespace,
            &named,
            deadline.max(Instant::now() + CENSUS),
        )
        .await
        .map_err(|error| unknown(error.to_string()))?;
        let new = found
            .iter()
            .map(|(_, object)| object)
            .filter(|object| !before.contains(object.uid()));
        let left = leftovers.among(new, op.attempt.inventory().uids());
        let targets = left.iter().take(MOST_WATCHED).filter_map(|left| {
            found
                .iter()
                .find(|(_, object)| object.uid() == left.uid())
                .map(|(kind, object)| Target::of(kind.clone(), object))
        });
        let targets: Vec<Target> = targets.collect();
        if left.is_empty() {
            return Ok(());
        }
        if is_last {
            targets
                .iter()
                .for_each(|target| op.touch(&cluster, target, Default::default()));
            return Err(Leftovers::failure(&left, limit.duration).detail(limit.explain()));
        }
        // Nothing can pass while these stand as they are.
        select_all(
            targets
                .into_iter()
                .zip(&left)
                .map(|(target, object)| Box::pin(change(&cluster, target, object, deadline))),
        )
        .await;
        sleep(BURST).await;
    }
}

/// Ends when the object has gone or has changed in a way that could excuse it, or at the deadline.
async fn change(cluster: &Arc<Cluster>, target: Target, object: &Value, deadline: Deadline) {
    let mut state_watch = StateWatch::new(cluster, target, deadline);
    while let Ok(Some(Update::Snapshot(now))) = state_watch.next().await
        && now
            .first()
            .is_some_and(|now| now.resource_version() == object.resource_version())
    {}
}
