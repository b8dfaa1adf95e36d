//! Every version of the objects of one kind, recorded in the background for as long as the
//! [`HistoryWatch`] is held.
//!
//! [`machine`] has the logic and its invariant, and [`task`] makes the requests. This file is what
//! readers use.

mod machine;
mod origin;
mod quiet;
mod read;
mod spool;
mod stalls;
mod task;

use std::future::pending;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use crate::clock::Moment;
use crate::cluster::{ApiError, Backoff, Cluster, Deadline, Listing, Target, is_own_group};
use crate::object::KubeObject;
use crate::sync::locked;
use crate::timeline::checks::RevisionDomain;
use crate::timeline::{Entry, StreamScope};
use crate::value::Value;
use machine::{Demand, Progress, Service};
pub use read::{listed, read_all, stream_scope};
use spool::Spool;
use task::HistoryTask;

/// How long a watch gets to bring a change that is known to have happened, before it is replaced.
const DELIVERY: Duration = Duration::from_millis(100);

/// Where lists take longer than this to confirm a revision, a bookmark is asked for as well.
const HEAD_START: Duration = Duration::from_millis(250);

/// Where a history begins.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    Now,
    /// At a past revision of the cluster's main store, from which the server replays. `is_empty` if
    /// nothing in the namespace is older.
    Since {
        revision: u64,
        is_empty: bool,
    },
    /// Now, although it is wanted from earlier.
    Late,
}

/// What to record.
#[derive(Clone)]
pub struct HistoryPlan {
    pub cluster: Arc<Cluster>,
    /// It may name a namespace for a kind that turns out to have none.
    pub scope: StreamScope,
    pub name: Option<String>,
    pub start: Start,
    /// The moment from which it is wanted.
    pub from: Moment,
    /// A watch is renewed this often, which bounds how long a silent one goes unnoticed.
    pub renewal: Duration,
}

#[derive(Clone, Default)]
struct Status {
    progress: Progress,
    /// A reader has shown that nothing happened between the position and this revision.
    quiet_through: Option<u64>,
    /// `None` until the kind is served.
    target: Option<Target>,
    /// `None` unless a replay had to know.
    is_in_main_store: Option<bool>,
    /// Why it has stopped for good.
    refusal: Option<ApiError>,
    /// Why its last request failed.
    trouble: Option<ApiError>,
}

impl Status {
    /// Nothing is missing up to this revision, but for what the gaps say.
    fn complete_through(&self) -> Option<u64> {
        self.progress.position.max(self.quiet_through)
    }

    fn has(&self, revision: u64) -> bool {
        self.complete_through() >= Some(revision)
    }
}

struct Shared {
    spool: Arc<Mutex<Spool>>,
    /// Also signals each new entry.
    status: watch::Sender<Status>,
    demand: watch::Sender<Demand>,
}

pub struct HistoryWatch {
    pub cluster: Arc<Cluster>,
    pub scope: StreamScope,
    pub name: Option<String>,
    pub from: Moment,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

fn revision_of(version: &str) -> Result<u64, ApiError> {
    version.parse().map_err(|_| unnumbered())
}

fn revision_of_list(listing: &Listing) -> Result<u64, ApiError> {
    listing.revision().ok_or_else(unnumbered)
}

fn unnumbered() -> ApiError {
    ApiError::Unusable("its versions are not numbered".into())
}

impl HistoryWatch {
    pub fn open(plan: HistoryPlan) -> Arc<Self> {
        let shared = Arc::new(Shared {
            spool: Arc::default(),
            status: watch::Sender::default(),
            demand: watch::Sender::default(),
        });
        let task = tokio::spawn(HistoryTask::new(plan.clone(), shared.clone()).run());
        Arc::new(Self {
            cluster: plan.cluster,
            scope: plan.scope,
            name: plan.name,
            from: plan.from,
            shared,
            _task: AbortOnDropHandle::new(task),
        })
    }

    fn status(&self) -> Status {
        self.shared.status.borrow().clone()
    }

    /// An error if it has stopped for good.
    pub fn health(&self) -> Result<(), ApiError> {
        match &self.shared.status.borrow().refusal {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(()),
        }
    }

    /// Whether it records these objects.
    pub fn covers(&self, cluster: &Cluster, target: &Target) -> bool {
        let resource = &target.resource;
        self.cluster.name() == cluster.name()
            && self.scope.api_version == resource.api_version
            && self.scope.kind == resource.kind
            && (!resource.namespaced || self.scope.namespace == target.namespace)
            && (self.name.is_none() || self.name == target.name)
    }

    /// Whether all that happened up to this revision is among the entries, or in their gaps.
    pub fn has(&self, revision: u64) -> bool {
        self.shared.status.borrow().has(revision)
    }

    pub fn was_served(&self) -> bool {
        self.target().is_some()
    }

    pub fn target(&self) -> Option<Target> {
        self.shared.status.borrow().target.clone()
    }

    /// Whether its revisions are known, or can be assumed, to compare with those of most kinds.
    pub fn is_in_main_store(&self) -> bool {
        let found = self.shared.status.borrow().is_in_main_store;
        !is_own_group(&self.scope.api_version) && found.unwrap_or(!self.scope.is_events())
    }

    pub async fn revision_domain(&self, deadline: Deadline) -> Result<RevisionDomain, ApiError> {
        let StreamScope {
            api_version,
            kind,
            namespace,
            ..
        } = &self.scope;
        let is_aggregated = self
            .cluster
            .is_aggregated(api_version, kind, namespace.as_deref(), deadline)
            .await?;
        Ok(RevisionDomain::of(&self.scope, is_aggregated))
    }

    async fn wait(
        &self,
        deadline: Deadline,
        is_done: impl Fn(&Status) -> bool,
    ) -> Result<(), ApiError> {
        let mut status = self.shared.status.subscribe();
        let settled = status.wait_for(|status| is_done(status) || status.refusal.is_some());
        // Whether it ended in time is read from the status below.
        let _ = timeout_at(deadline, settled).await;
        self.health()?;
        if is_done(&status.borrow()) {
            return Ok(());
        }
        Err(self.behind())
    }

    fn behind(&self) -> ApiError {
        let trouble = self.status().trouble;
        trouble.unwrap_or_else(|| ApiError::NoAnswer("the watch fell behind".into()))
    }

    /// Waits until it is watching, or knows that the kind is not served.
    pub async fn ready(&self, deadline: Deadline) -> Result<(), ApiError> {
        self.wait(deadline, |status| status.progress.is_ready).await
    }

    /// Waits until it has these versions, which were just read. If its watch has not brought them
    /// by `hurry_at`, another takes its place.
    pub async fn reach(
        &self,
        objects: &[Value],
        hurry_at: Deadline,
        deadline: Deadline,
    ) -> Result<(), ApiError> {
        let revision = objects.iter().filter_map(KubeObject::revision).max();
        let has_them =
            |status: &Status| status.progress.is_ready && status.complete_through() >= revision;
        let reached = self.wait(hurry_at.min(deadline), has_them).await;
        if reached.is_ok() || hurry_at >= deadline {
            return reached;
        }
        self.hurry(revision);
        self.wait(deadline, has_them).await
    }

    fn hurry(&self, revision: Option<u64>) {
        let demand = &self.shared.demand;
        demand.send_modify(|demand| demand.revision = demand.revision.max(revision));
    }

    /// Waits until it has all that has happened up to now, and gives the revision of now.
    /// [`ApiError::UnknownKind`] if the kind was never served, or has been removed and all that
    /// happened before is among the entries.
    pub async fn catch_up(&self, deadline: Deadline) -> Result<u64, ApiError> {
        let asked = Moment::now();
        let mut backoff = Backoff::default();
        loop {
            let doubt = match self.catch_up_while_served(deadline).await {
                Ok(Some(revision)) => return Ok(revision),
                Ok(None) => self.behind(),
                Err(error) if error.is_not_found() => {
                    self.cluster.forget(&self.scope.api_version);
                    error
                }
                Err(unknown @ ApiError::UnknownKind { .. }) => {
                    if self.confirm_absence(asked, deadline).await? {
                        return Err(unknown);
                    }
                    self.behind()
                }
                Err(error) => return Err(error),
            };
            if !backoff.pause(deadline).await {
                return Err(doubt);
            }
        }
    }

    /// `None` if the kind stopped being served meanwhile.
    async fn catch_up_while_served(&self, deadline: Deadline) -> Result<Option<u64>, ApiError> {
        let StreamScope {
            api_version,
            kind,
            namespace,
            ..
        } = &self.scope;
        let resource = self.cluster.resource(api_version, kind, deadline).await?;
        let target = Target {
            name: self.name.clone(),
            ..Target::all(resource, namespace.as_deref())
        };
        let known = self.status().complete_through();
        let now = revision_of_list(&self.cluster.peek(&target, deadline).await?)?;
        if known > Some(now) {
            return Err(ApiError::Unusable(
                "its revisions have gone back, or come from another etcd than was assumed".into(),
            ));
        }
        self.ready(deadline).await?;
        let confirming = async {
            let mut by_lists = pin!(self.confirm_by_lists(&target, now, deadline));
            if timeout(HEAD_START, &mut by_lists).await.is_err() {
                self.hurry(Some(now));
                by_lists.await;
            } else if !self.has(now) {
                self.hurry(Some(now));
            }
            pending().await
        };
        let is_gone = |status: &Status| {
            matches!(status.progress.service, Service::Removed | Service::Retired)
        };
        tokio::select! {
            biased;
            waited = self.wait(deadline, |status| status.has(now) || is_gone(status)) => waited?,
            () = confirming => {}
        }
        Ok(self.has(now).then_some(now))
    }

    /// Tries to show, sooner than a bookmark could, that it has all up to the revision `now`.
    async fn confirm_by_lists(&self, target: &Target, now: u64, deadline: Deadline) {
        let status = self.status();
        let Some(known) = status.complete_through() else {
            return;
        };
        let is_same_path = |watched: &Target| watched.resource.has_the_path_of(&target.resource);
        let is_cheap = status.progress.objects <= quiet::MOST_OBJECTS;
        // kerf's own kinds send a bookmark at once.
        if !status.target.as_ref().is_some_and(is_same_path)
            || !is_cheap
            || is_own_group(&self.scope.api_version)
        {
            return;
        }
        let Some(last) = quiet::last_change(&self.cluster, target, known, now, deadline).await
        else {
            return;
        };
        let by = deadline.min(Instant::now() + DELIVERY);
        if self.wait(by, |status| status.has(last)).await.is_err() {
            return;
        }
        self.shared.status.send_modify(|status| {
            status.quiet_through = status.quiet_through.max(Some(now));
        });
    }

    /// For a kind that was found not to be served at `asked`. `false` if it may be worth looking
    /// for the kind again.
    async fn confirm_absence(&self, asked: Moment, deadline: Deadline) -> Result<bool, ApiError> {
        if self.status().progress.service == Service::Awaited {
            return Ok(true);
        }
        let demand = &self.shared.demand;
        demand.send_modify(|demand| demand.absence = demand.absence.max(Some(asked)));
        let is_confirmed = |status: &Status| status.progress.absent_through >= Some(asked);
        let by = deadline.min(Instant::now() + Duration::from_secs(1));
        if self.wait(by, is_confirmed).await.is_ok() {
            return Ok(true);
        }
        self.health()?;
        if self.status().progress.service == Service::Retired {
            let api_version = &self.scope.api_version;
            return Err(ApiError::Unusable(format!(
                "{api_version} is no longer served, but the kind lives on"
            )));
        }
        Ok(false)
    }
}

/// One reader's place in a history.
pub struct Cursor {
    pub history: Arc<HistoryWatch>,
    position: usize,
    status: watch::Receiver<Status>,
}

impl Cursor {
    pub fn at_start(history: &Arc<HistoryWatch>) -> Self {
        Self {
            history: history.clone(),
            position: 0,
            status: history.shared.status.subscribe(),
        }
    }

    pub fn at_end(history: &Arc<HistoryWatch>) -> Self {
        Self {
            position: locked(&history.shared.spool).len(),
            ..Self::at_start(history)
        }
    }

    /// The entries that had arrived when it was called. It has to be read to its end.
    pub fn unread(&mut self) -> impl Iterator<Item = Entry> {
        self.status.mark_unchanged();
        let spool = &self.history.shared.spool;
        let position = &mut self.position;
        let end = locked(spool).len();
        let batches = move || (*position < end).then(|| spool::read(spool, position));
        std::iter::from_fn(batches).flatten()
    }

    /// Ends when there may be more to read.
    pub async fn changed(&mut self) {
        // The history holds the sender, so it cannot have closed.
        let _ = self.status.changed().await;
    }
}
