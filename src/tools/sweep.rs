//! Removes what runs that were killed left in clusters, going by their journals.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use crate::clock::brief;
use crate::cluster::{
    Access, ApiError, Cluster, Deadline, Overrides, Removal, Target, was_created_by,
};
use crate::object::KubeObject;
use crate::ownership::journal::{Abandoned, Claim};
use crate::ownership::{Stuck, await_gone};
use crate::source::Diagnostic;
use crate::value::Value;

/// A create that was on its way when the run died took effect within this long, by the server's
/// clock.
const IN_FLIGHT: Duration = Duration::from_secs(60);

pub struct Sweeper {
    /// The cluster that the user's kubeconfig and flags name now.
    pub current: Option<Access>,
    /// The namespaces that live runs are using, each after its server.
    pub in_use: Vec<(String, String)>,
    pub dry_run: bool,
    pub timeout: Duration,
    pub clusters: HashMap<String, Arc<Cluster>>,
}

pub enum Swept {
    Removed(String),
    /// With the reason. The journal keeps it for the next sweep.
    Spared(String),
    Failed(Diagnostic),
}

impl Sweeper {
    /// The latest first, as cleanup would have. The journal goes once nothing of it is left.
    pub async fn sweep(&mut self, journal: Abandoned) -> Vec<Swept> {
        let mut swept = Vec::new();
        let mut lingering = Vec::new();
        let mut unreachable = Vec::new();
        for claim in journal.claims.iter().rev() {
            let name = claim.object.in_full();
            let deadline = Instant::now() + self.timeout;
            if claim.object.kind == "Namespace"
                && self
                    .in_use
                    .contains(&(claim.server.clone(), claim.object.name.clone()))
            {
                swept.push(Swept::Spared(format!(
                    "{name}, which a running kerf is using"
                )));
                continue;
            }
            let cluster = match self.connect(claim) {
                Ok(Some(cluster)) if !unreachable.contains(&&claim.server) => cluster,
                Ok(_) => continue,
                Err(problem) => {
                    swept.push(Swept::Failed(problem));
                    continue;
                }
            };
            match self.remove(&cluster, claim, &journal, deadline).await {
                Ok(None) => {}
                Ok(Some((_, Removal::Gone))) => swept.push(Swept::Removed(name)),
                Ok(Some((target, Removal::Begun(object)))) => {
                    lingering.push((name, cluster, target, object))
                }
                Err(error) => {
                    unreachable.extend(error.is_transient().then_some(&claim.server));
                    let help = format!(
                        "try again, or if that cluster is gone for good, delete {}",
                        journal.path.display()
                    );
                    swept.push(Swept::Failed(
                        Diagnostic::error(format!("cannot remove {name}: {error}")).help(help),
                    ));
                }
            }
        }
        let deadline = Instant::now() + self.timeout;
        let after = format!(" after {}", brief(self.timeout));
        let ends = lingering
            .into_iter()
            .map(async |(name, cluster, target, object)| {
                let gone = await_gone(&cluster, &target, object, deadline).await;
                gone.map_or_else(
                    |stuck: Stuck| Swept::Failed(stuck.describe(&target, &after)),
                    |()| Swept::Removed(name),
                )
            });
        swept.extend(join_all(ends).await);
        if !self.dry_run {
            // Its name shows that kerf made it.
            let is_own = |folder: &&Path| {
                folder.file_name().is_some_and(|name| {
                    name.to_string_lossy()
                        .starts_with(&format!("{}-", journal.manager))
                })
            };
            journal
                .scratch
                .as_deref()
                .filter(is_own)
                .into_iter()
                .for_each(|folder| drop(std::fs::remove_dir_all(folder)));
            if swept.iter().all(|swept| matches!(swept, Swept::Removed(_))) {
                // One that stays is swept again, and finds nothing.
                let _ = std::fs::remove_file(&journal.path);
            }
        }
        swept
    }

    /// `None` for a cluster that kerf kept and has since taken down.
    fn connect(&mut self, claim: &Claim) -> Result<Option<Arc<Cluster>>, Diagnostic> {
        if let Some(cluster) = self.clusters.get(&claim.server) {
            return Ok(Some(cluster.clone()));
        }
        let recorded = || {
            Access::read(
                &claim.kubeconfigs,
                &Overrides {
                    context: claim.context.clone(),
                    ..Overrides::default()
                },
            )
            .ok()
        };
        let is_it = |access: &Access| access.server() == claim.server;
        if let Some(access) = self
            .current
            .clone()
            .filter(is_it)
            .or_else(|| recorded().filter(is_it))
        {
            return Ok(Some(
                self.clusters
                    .entry(claim.server.clone())
                    .or_insert_with(|| Cluster::new("", access))
                    .clone(),
            ));
        }
        let was_kept = |file: &std::path::PathBuf| {
            !file.exists() && crate::home::state().is_ok_and(|state| file.starts_with(state))
        };
        if claim.kubeconfigs.first().is_some_and(was_kept) {
            return Ok(None);
        }
        // The same cluster may be at another address by now. Only a UID can tell, and no two
        // objects share one.
        let elsewhere = self
            .current
            .clone()
            .filter(|_| claim.uid.is_some())
            .map(|access| Cluster::new("", access));
        elsewhere.map(Some).ok_or_else(|| {
            Diagnostic::error(format!(
                "cannot remove {}: no kubeconfig leads to {} any more",
                claim.object.in_full(),
                claim.server
            ))
            .help("set KUBECONFIG to one that does")
        })
    }

    /// `None` if the run's object is not there.
    async fn remove(
        &self,
        cluster: &Cluster,
        claim: &Claim,
        journal: &Abandoned,
        deadline: Deadline,
    ) -> Result<Option<(Target, Removal)>, ApiError> {
        let reading = deadline.min(Instant::now() + Duration::from_secs(10));
        let target = match cluster
            .resource(&claim.object.api_version, &claim.object.kind, reading)
            .await
        {
            Err(ApiError::UnknownKind { .. }) => return Ok(None),
            resource => {
                Target::all(resource?, claim.object.namespace.as_deref()).named(&claim.object.name)
            }
        };
        let is_the_runs = |found: &Value| match &claim.uid {
            Some(uid) => uid == found.uid(),
            None => {
                let created = found["metadata"]["creationTimestamp"]
                    .text()
                    .parse::<jiff::Timestamp>();
                was_created_by(found, &journal.manager)
                    && created.is_ok_and(|created| {
                        std::time::SystemTime::from(created) <= journal.written + IN_FLIGHT
                    })
            }
        };
        let Some(found) = cluster.get(&target, reading).await?.filter(is_the_runs) else {
            let is_elsewhere = cluster.access().server() != claim.server;
            return if is_elsewhere {
                Err(ApiError::Unusable(format!(
                    "no kubeconfig leads to {} any more",
                    claim.server
                )))
            } else {
                Ok(None)
            };
        };
        let removal = if self.dry_run {
            Removal::Gone
        } else {
            cluster
                .delete(&target, Some(found.uid()), "Background", deadline)
                .await?
        };
        Ok(Some((target, removal)))
    }
}
