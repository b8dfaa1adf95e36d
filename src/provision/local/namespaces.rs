//! Empties and removes deleted namespaces, for a control plane that has no controller manager to do
//! it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::cluster::{ApiError, Cluster, Resource, Target, Write};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::value::Value;
use crate::watch::{StateWatch, Update};

/// The time between attempts on a namespace whose objects still have finalizers.
const PAUSE: Duration = Duration::from_millis(250);
const ATTEMPT: Duration = Duration::from_secs(30);

pub fn limits() -> Diagnostic {
    Diagnostic::warning("this control plane has no controller manager, so kerf finishes deleting namespaces itself")
        .detail("Deployments, Jobs and the like will make no Pods, and namespaces will get no default ServiceAccount.")
        .detail("Deleting an owner will not delete what it owns, and foreground and orphan deletions will not end.")
        .help("put kube-controller-manager on PATH or in KUBEBUILDER_ASSETS, or use --on kind")
}

/// Never ends.
pub async fn finish_deletions(cluster: Arc<Cluster>) {
    let namespaces = Target::all(Resource::core("Namespace"), None);
    let mut begun = HashSet::new();
    let mut work = JoinSet::new();
    loop {
        let mut state_watch = StateWatch::new(
            &cluster,
            namespaces.clone(),
            Instant::now() + Duration::from_secs(3600),
        );
        while let Ok(Some(update)) = state_watch.next().await {
            let seen = match update {
                Update::Snapshot(all) => all,
                Update::Changed(one) => vec![one],
                Update::Gone(_) => continue,
            };
            for namespace in seen.into_iter().filter(awaits_emptying) {
                if begun.insert(namespace.uid().to_owned()) {
                    work.spawn(finish(
                        cluster.clone(),
                        namespaces.clone().named(namespace.name()),
                    ));
                }
            }
            while work.try_join_next().is_some() {}
        }
        sleep(PAUSE).await;
    }
}

fn awaits_emptying(namespace: &Value) -> bool {
    !namespace["metadata"]["deletionTimestamp"].is_null()
        && namespace["spec"]["finalizers"].items().iter().any(is_ours)
}

fn is_ours(finalizer: &Value) -> bool {
    finalizer.text() == "kubernetes"
}

async fn finish(cluster: Arc<Cluster>, namespace: Target) {
    while !matches!(attempt(&cluster, &namespace).await, Ok(true)) {
        sleep(PAUSE).await;
    }
}

/// Whether the namespace needs nothing more.
async fn attempt(cluster: &Cluster, target: &Target) -> Result<bool, ApiError> {
    let deadline = Instant::now() + ATTEMPT;
    let Some(namespace) = cluster.get(target, deadline).await?.filter(awaits_emptying) else {
        return Ok(true);
    };
    let versions = cluster.api_versions(deadline).await?;
    // An aggregated API cannot run here, so one that does not answer holds nothing.
    let patience = Instant::now() + ATTEMPT / 6;
    let served = join_all(
        versions
            .iter()
            .map(|version| cluster.served(version, patience)),
    )
    .await;
    let mut seen = HashSet::new();
    let kinds: Vec<Target> = (served.iter().flatten().flat_map(|kinds| kinds.iter()))
        .filter(|kind| {
            kind.namespaced
                && kind.allows("deletecollection")
                && seen.insert((kind.group(), &kind.plural))
        })
        .map(|kind| Target::all(kind.clone(), Some(namespace.name())))
        .collect();
    if try_join_all(kinds.iter().map(|kind| cluster.delete_all(kind, deadline)))
        .await?
        .iter()
        .any(|&found| found > 0)
    {
        return Ok(false);
    }
    let others: Value = namespace["spec"]["finalizers"]
        .items()
        .iter()
        .filter(|name| !is_ours(name))
        .cloned()
        .collect();
    let write = Write {
        subresource: Some("finalize"),
        ..Write::by(deadline)
    };
    cluster
        .replace(
            target,
            &namespace.with(&["spec", "finalizers"], others),
            write,
        )
        .await
        .map(|_| true)
}
