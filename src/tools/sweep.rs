//! Removes what runs that were killed left in clusters, going by their journals.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::join_all;
use tokio::time::Instant;

use crate::clock::brief;
use crate::cluster::{Access, ApiError, Cluster, Overrides, Removal, Target, was_created_by};
use crate::object::KubeObject;
use crate::ownership::journal::{Abandoned, Claim};
use crate::ownership::{NamespaceLock, await_gone};
use crate::source::Diagnostic;
use crate::value::Value;

/// An API server gives up on a request after this long, so no create takes effect later.
const IN_FLIGHT: Duration = Duration::from_secs(60);
/// A cluster that is gone should not cost the whole timeout.
const LONGEST_READ: Duration = Duration::from_secs(10);

pub struct Sweeper {
    /// The cluster that the user's kubeconfig and flags name now.
    current: Option<Access>,
    dry_run: bool,
    timeout: Duration,
    /// By server.
    clusters: HashMap<String, Arc<Cluster>>,
}

pub enum Swept {
    Removed(String),
    /// With the reason. The journal keeps it for the next sweep.
    Spared(String),
    Failed(Diagnostic),
}

/// What came of one claim.
enum Progress {
    Absent,
    Done(Swept),
    Lingering(Lingering),
}

struct Lingering {
    cluster: Arc<Cluster>,
    target: Target,
    object: Value,
}

impl Sweeper {
    pub fn new(current: Option<Access>, dry_run: bool, timeout: Duration) -> Self {
        Self {
            current,
            dry_run,
            timeout,
            clusters: HashMap::new(),
        }
    }

    /// The latest first, as cleanup would have. The journal goes once nothing of it is left.
    pub async fn sweep(&mut self, journal: Abandoned) -> Vec<Swept> {
        let mut swept = Vec::new();
        let mut lingering = Vec::new();
        let mut unreachable = HashSet::new();
        for claim in journal.claims.iter().rev() {
            if unreachable.contains(&claim.server) {
                continue;
            }
            let cluster = match self.connect(claim) {
                Ok(Some(cluster)) => cluster,
                Ok(None) => continue,
                Err(problem) => {
                    swept.push(Swept::Failed(problem));
                    continue;
                }
            };
            match self.remove(cluster, claim, &journal).await {
                Ok(Progress::Absent) => {}
                Ok(Progress::Done(outcome)) => swept.push(outcome),
                Ok(Progress::Lingering(object)) => lingering.push(object),
                Err(error) => {
                    if error.is_transient() {
                        unreachable.insert(&claim.server);
                    }
                    let message = format!("cannot remove {}: {error}", claim.object.in_full());
                    swept.push(Swept::Failed(Diagnostic::error(message).help(format!(
                        "try again, or if that cluster is gone for good, delete {}",
                        journal.path.display()
                    ))));
                }
            }
        }
        swept.extend(join_all(lingering.into_iter().map(|it| self.await_end(it))).await);
        if !self.dry_run {
            remove_scratch(&journal);
            if swept.iter().all(|swept| matches!(swept, Swept::Removed(_))) {
                // One that stays is swept again, and finds nothing.
                let _ = std::fs::remove_file(&journal.path);
            }
        }
        swept
    }

    async fn await_end(&self, lingering: Lingering) -> Swept {
        let Lingering {
            cluster,
            target,
            object,
        } = lingering;
        match await_gone(&cluster, &target, object, Instant::now() + self.timeout).await {
            Ok(()) => Swept::Removed(target.reference().in_full()),
            Err(stuck) => {
                Swept::Failed(stuck.describe(&target, &format!(" after {}", brief(self.timeout))))
            }
        }
    }

    /// `None` for a cluster that kerf kept and has since taken down.
    fn connect(&mut self, claim: &Claim) -> Result<Option<Arc<Cluster>>, Diagnostic> {
        if let Some(cluster) = self.clusters.get(&claim.server) {
            return Ok(Some(cluster.clone()));
        }
        if let Some(access) = self.access_to(claim) {
            let cluster = Cluster::new("", access);
            self.clusters.insert(claim.server.clone(), cluster.clone());
            return Ok(Some(cluster));
        }
        let was_kept = |file: &PathBuf| {
            !file.exists() && crate::home::state().is_ok_and(|state| file.starts_with(state))
        };
        if claim.kubeconfigs.first().is_some_and(was_kept) {
            return Ok(None);
        }
        // The same cluster may be at another address by now. Only a UID can tell, and no two
        // objects share one.
        match &self.current {
            Some(access) if claim.uid.is_some() => Ok(Some(Cluster::new("", access.clone()))),
            _ => Err(Diagnostic::error(format!(
                "cannot remove {}: no kubeconfig leads to {} any more",
                claim.object.in_full(),
                claim.server
            ))
            .help("set KUBECONFIG to one that does")),
        }
    }

    /// The user's present kubeconfig or the run's, if either leads to the claim's server.
    fn access_to(&self, claim: &Claim) -> Option<Access> {
        let leads_there = |access: &Access| access.server() == claim.server;
        if let Some(current) = self.current.clone().filter(leads_there) {
            return Some(current);
        }
        let overrides = Overrides {
            context: claim.context.clone(),
            ..Overrides::default()
        };
        let recorded = Access::read(&claim.kubeconfigs, &overrides);
        recorded.ok().filter(leads_there)
    }

    async fn remove(
        &self,
        cluster: Arc<Cluster>,
        claim: &Claim,
        journal: &Abandoned,
    ) -> Result<Progress, ApiError> {
        let name = claim.object.in_full();
        let spared = |why: &str| Ok(Progress::Done(Swept::Spared(format!("{name}, {why}"))));
        let mut _turn = None;
        if claim.object.kind == "Namespace" {
            _turn = NamespaceLock::take_unused(cluster.access().server(), &claim.object.name)
                .await
                .map_err(|error| ApiError::Unusable(format!("it may be in use: {error}")))?;
            if _turn.is_none() {
                return spared("which a running kerf is using");
            }
        }
        let found = self.find(&cluster, claim).await?;
        if found.is_none() && claim.uid.is_none() && SystemTime::now() < journal.written + IN_FLIGHT
        {
            return spared("whose create may still be on its way; sweep again in a minute");
        }
        let Some((target, object)) = found.filter(|(_, it)| is_the_runs(it, claim, journal)) else {
            if cluster.access().server() != claim.server {
                let message = format!("no kubeconfig leads to {} any more", claim.server);
                return Err(ApiError::Unusable(message));
            }
            return Ok(Progress::Absent);
        };
        if self.dry_run {
            return Ok(Progress::Done(Swept::Removed(name)));
        }
        let deadline = Instant::now() + self.timeout;
        let removal = cluster
            .delete(&target, Some(object.uid()), "Background", deadline)
            .await?;
        Ok(match removal {
            Removal::Gone => Progress::Done(Swept::Removed(name)),
            Removal::Begun(object) => Progress::Lingering(Lingering {
                cluster,
                target,
                object,
            }),
        })
    }

    /// The object that has the claim's name now.
    async fn find(
        &self,
        cluster: &Cluster,
        claim: &Claim,
    ) -> Result<Option<(Target, Value)>, ApiError> {
        let deadline = Instant::now() + self.timeout.min(LONGEST_READ);
        let object = &claim.object;
        let resource = match cluster
            .find_kind(&object.api_version, &object.kind, deadline)
            .await
        {
            Ok(resource) => resource,
            Err(ApiError::UnknownKind { .. }) => return Ok(None),
            Err(error) => return Err(error),
        };
        let target = Target::all(resource, object.namespace.as_deref()).named(&object.name);
        let found = cluster.get(&target, deadline).await?;
        Ok(found.map(|found| (target, found)))
    }
}

fn is_the_runs(found: &Value, claim: &Claim, journal: &Abandoned) -> bool {
    if let Some(uid) = &claim.uid {
        return uid == found.uid();
    }
    let created = found["metadata"]["creationTimestamp"].text();
    let is_in_time = created
        .parse::<jiff::Timestamp>()
        .is_ok_and(|created| SystemTime::from(created) <= journal.written + IN_FLIGHT);
    let manager = journal.manager.as_deref();
    is_in_time && manager.is_some_and(|manager| was_created_by(found, manager))
}

fn remove_scratch(journal: &Abandoned) {
    // Its name shows that kerf made it.
    if let (Some(folder), Some(manager)) = (&journal.scratch, &journal.manager)
        && let Some(name) = folder.file_name()
        && name.to_string_lossy().starts_with(&format!("{manager}-"))
    {
        let _ = std::fs::remove_dir_all(folder);
    }
}
