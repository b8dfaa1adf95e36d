//! `leftovers`: waits until nothing is left, of any kind, that was not there when the test began.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, select_all};
use tokio::time::{Instant, sleep};

use super::Checked;
use super::op::OperationRun;
use crate::check::Selection;
use crate::cluster::{Age, Cluster, Deadline, Resource, Target};
use crate::object::KubeObject;
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::{Leftovers, undecided};
use crate::value::Value;
use crate::watch::{StateWatch, Update};

/// However short the timeout, listing every kind gets this long.
const CENSUS: Duration = Duration::from_secs(5);
/// Objects go in bursts, and each census is many requests.
const BURST: Duration = Duration::from_millis(150);
const MOST_WATCHED: usize = 8;

/// Every object in the namespace or of a cluster-scoped kind, but for Events.
/// Kinds that are `named` come in that version.
pub async fn census(
    cluster: &Cluster,
    namespace: &str,
    named: &[&Selection],
    deadline: Deadline,
) -> Result<Vec<(Arc<Resource>, Value)>, String> {
    let catalogue = cluster
        .catalogue(Age::Fresh, deadline)
        .await
        .map_err(|error| error.to_string())?;
    if let Some((api, error)) = catalogue.silent.first() {
        return Err(format!("{api} did not say which kinds it has: {error}"));
    }
    let kinds = catalogue
        .kinds
        .into_iter()
        .filter(|kind| (kind.api_version.as_str(), kind.kind.as_str()) != ("v1", "Event"));
    let lists = kinds.map(async |mut kind| {
        let group = |selection: &Selection| {
            selection
                .api_version
                .rsplit_once('/')
                .map_or("", |(group, _)| group)
                .to_owned()
        };
        if let Some(named) = named
            .iter()
            .find(|named| named.kind == kind.kind && group(named) == kind.group())
        {
            kind = cluster
                .resource(&named.api_version, &named.kind, deadline)
                .await
                .unwrap_or(kind);
        }
        match cluster
            .list(&Target::all(kind.clone(), Some(namespace)), deadline)
            .await
        {
            Ok(listing) => Ok(listing
                .items
                .into_iter()
                .map(|object| (kind.clone(), object))
                .collect::<Vec<_>>()),
            Err(error) => Err(format!("{} could not be listed: {error}", kind.kind)),
        }
    });
    Ok(join_all(lists)
        .await
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?
        .concat())
}

pub(super) async fn run(op: &mut OperationRun<'_>, written: &spec::Leftovers) -> Checked {
    let leftovers = Leftovers::compile(
        written,
        &op.scope.eval_env(op.attempt.began),
        &op.scope.namespace,
    )?;
    let cluster = op.cluster()?;
    let (limit, deadline) = op.begin("", TimeoutKind::Assert);
    let unknown = |why: String| undecided(format!("not everything could be looked for: {why}"));
    let before = op.attempt.recording.baseline(&cluster).map_err(unknown)?;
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
        .map_err(unknown)?;
        let new = found
            .iter()
            .map(|(_, object)| object)
            .filter(|object| !before.contains(object.uid()));
        let left = leftovers.among(new, &op.attempt.state().created);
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
