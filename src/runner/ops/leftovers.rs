//! `leftovers`: waits until nothing is left, of any kind, that was not there when the test began.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use futures::future::select_all;
use tokio::time::{Instant, sleep};

use super::Checked;
use super::op::OperationRun;
use crate::cluster::{Cluster, Deadline, Target};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::Leftovers;
use crate::value::Value;
use crate::watch::{CensusError, View, census};

/// However short the timeout, listing every kind gets this long.
const CENSUS: Duration = Duration::from_secs(5);
/// Objects go in bursts, and each census is many requests.
const BURST: Duration = Duration::from_millis(150);
const MOST_WATCHED: usize = 8;

fn incomplete(why: impl Display) -> Diagnostic {
    Diagnostic::undecided(format!("not everything could be looked for: {why}"))
}

fn uncounted(error: CensusError) -> Diagnostic {
    let failure = incomplete(&error);
    match error.group() {
        Some(group) => failure.help(format!(
            "mend or delete its APIService, or do without it: `ignoreGroups: [{group}]`"
        )),
        None => failure,
    }
}

pub(super) async fn run(op: &mut OperationRun<'_>, written: &spec::Leftovers) -> Checked {
    let earlier = &op.attempt.earlier;
    let mut namespaces = earlier.namespaces();
    namespaces.push(op.scope.namespace.to_string());
    let leftovers = Leftovers::compile(written, &op.eval_env(), namespaces)?;
    let cluster = op.cluster()?;
    let budget = op.begin("", TimeoutKind::Assert);
    let Some(baseline) = earlier.baseline(&cluster) else {
        return Err(incomplete(
            "its cluster could not be read when the test began",
        ));
    };
    let baseline = baseline.map_err(uncounted)?;
    let named: Vec<_> = leftovers.selections().collect();
    let mut created = earlier.created();
    created.extend(op.attempt.inventory().uids().iter().cloned());

    loop {
        let is_last_look = Instant::now() >= budget.deadline;
        let census_by = budget.deadline.max(Instant::now() + CENSUS);
        let found = census(
            &cluster,
            &op.scope.namespace,
            &named,
            &written.ignore_groups,
            census_by,
        )
        .await
        .map_err(uncounted)?;
        let new = found
            .iter()
            .map(|(_, object)| object)
            .filter(|object| !baseline.contains(object.uid()));
        let left = leftovers.among(new, &created);
        if left.is_empty() {
            return Ok(());
        }
        let is_left = |object: &Value| {
            left.iter()
                .take(MOST_WATCHED)
                .any(|left| left.uid() == object.uid())
        };
        let watched: Vec<(Target, &Value)> = found
            .iter()
            .filter(|(_, object)| is_left(object))
            .map(|(kind, object)| (Target::of(kind.clone(), object), object))
            .collect();
        if is_last_look {
            for (target, _) in &watched {
                op.touch(&cluster, target, Default::default());
            }
            return Err(
                Leftovers::failure(&left, budget.limit.duration).detail(budget.limit.explain())
            );
        }
        // Nothing can pass while these stand as they are.
        let changes = watched.into_iter().map(|(target, object)| {
            Box::pin(await_change(&cluster, target, object, budget.deadline))
        });
        select_all(changes).await;
        sleep(BURST).await;
    }
}

/// Ends when the object has changed or gone, or at the deadline.
async fn await_change(cluster: &Arc<Cluster>, target: Target, object: &Value, deadline: Deadline) {
    let mut view = View::new(cluster, target, deadline);
    while let Ok(Some(_)) = view.next().await {
        if !view
            .objects()
            .any(|now| now.resource_version() == object.resource_version())
        {
            return;
        }
    }
}
