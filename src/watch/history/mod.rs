//! Every version of the objects of one kind, recorded in the background for as long as the feed is
//! held.

mod read;
mod spool;
mod task;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout_at;

use crate::clock::Moment;
use crate::cluster::{ApiError, Cluster, Deadline, Target};
use crate::object::KubeObject;
use crate::sync::locked;
use crate::timeline::checks::RevisionDomain;
use crate::timeline::{Entry, StreamScope};
use crate::value::Value;
pub use read::{listed, read_all, stream_scope};
use spool::Spool;
use task::HistoryTask;

/// Where a feed begins.
#[derive(Clone, Copy)]
pub enum Start {
    Now,
    /// At a revision of the past, from which the server replays. `is_empty` if nothing in the
    /// namespace is older.
    Since {
        revision: u64,
        is_empty: bool,
    },
    /// Now, although it is wanted from earlier.
    Late,
    /// At the installation of a kind that was seen to be absent.
    Installed,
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
    /// It is watching, or knows that the kind is not served.
    pub is_ready: bool,
    /// `None` until the kind is served.
    pub target: Option<Target>,
    /// Nothing is missing up to this revision, but for what the gaps say.
    pub complete_through: u64,
    /// Why it has stopped for good.
    pub refusal: Option<ApiError>,
    /// Why its last request failed.
    pub trouble: Option<ApiError>,
}

struct Shared {
    pub spool: Mutex<Spool>,
    /// Also signals each new entry.
    pub status: watch::Sender<Status>,
    /// The revision that someone waits for it to reach.
    pub wanted: watch::Sender<u64>,
}

pub struct HistoryWatch {
    pub cluster: Arc<Cluster>,
    pub scope: StreamScope,
    pub name: Option<String>,
    pub from: Moment,
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

impl Drop for HistoryWatch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl HistoryWatch {
    pub fn open(plan: HistoryPlan) -> Arc<Self> {
        let shared = Shared {
            spool: Mutex::default(),
            status: watch::Sender::default(),
            wanted: watch::Sender::default(),
        };
        let shared = Arc::new(shared);
        let task = tokio::spawn(HistoryTask::new(plan.clone(), shared.clone()).run());
        let HistoryPlan {
            cluster,
            scope,
            name,
            from,
            ..
        } = plan;
        Arc::new(Self {
            cluster,
            scope,
            name,
            from,
            shared,
            task,
        })
    }

    /// An error if it has stopped for good.
    pub fn health(&self) -> Result<(), String> {
        self.shared
            .status
            .borrow()
            .refusal
            .as_ref()
            .map_or(Ok(()), |refusal| Err(refusal.to_string()))
    }

    /// Whether it records these objects.
    pub fn covers(&self, cluster: &Cluster, target: &Target) -> bool {
        let StreamScope {
            api_version,
            kind,
            namespace,
            ..
        } = &self.scope;
        (self.cluster.name(), api_version, kind)
            == (
                cluster.name(),
                &target.resource.api_version,
                &target.resource.kind,
            )
            && (!target.resource.namespaced || *namespace == target.namespace)
            && (self.name.is_none() || self.name == target.name)
    }

    pub fn was_served(&self) -> bool {
        self.target().is_some()
    }

    pub fn target(&self) -> Option<Target> {
        self.shared.status.borrow().target.clone()
    }

    async fn wait(
        &self,
        deadline: Deadline,
        is_done: impl Fn(&Status) -> bool,
    ) -> Result<(), ApiError> {
        let mut status = self.shared.status.subscribe();
        let _ = timeout_at(
            deadline,
            status.wait_for(|status| is_done(status) || status.refusal.is_some()),
        )
        .await;
        let status = status.borrow();
        match &status.refusal {
            Some(refusal) => Err(refusal.clone()),
            None if is_done(&status) => Ok(()),
            None => Err(status
                .trouble
                .clone()
                .unwrap_or_else(|| ApiError::NoAnswer("the watch fell behind".into()))),
        }
    }

    pub async fn ready(&self, deadline: Deadline) -> Result<(), String> {
        self.wait(deadline, |status| status.is_ready)
            .await
            .map_err(|error| error.to_string())
    }

    /// Waits until it has these versions, which were just read. `patience` is how long it gets
    /// before it is hurried.
    pub async fn reach(
        &self,
        objects: &[Value],
        patience: Deadline,
        deadline: Deadline,
    ) -> Result<(), ApiError> {
        let revision = objects
            .iter()
            .filter_map(KubeObject::revision)
            .max()
            .unwrap_or(0);
        match self
            .wait(patience.min(deadline), |status| {
                status.is_ready && status.complete_through >= revision
            })
            .await
        {
            Err(_) if patience < deadline => self.request_catch_up(revision, deadline).await,
            reached => reached,
        }
    }

    /// Waits until it has all that has happened up to now, and gives the revision of now.
    pub async fn catch_up(&self, deadline: Deadline) -> Result<u64, ApiError> {
        let StreamScope {
            api_version,
            kind,
            namespace,
            ..
        } = &self.scope;
        let target = Target::all(
            self.cluster.resource(api_version, kind, deadline).await?,
            namespace.as_deref(),
        );
        let listing = match self
            .cluster
            .peek(
                &Target {
                    name: self.name.clone(),
                    ..target
                },
                deadline,
            )
            .await
        {
            Err(error) if error.is_not_found() => {
                let api_version = api_version.clone();
                let kind = kind.clone();
                return Err(ApiError::UnknownKind {
                    api_version,
                    kind,
                    served: Vec::new(),
                });
            }
            listing => listing?,
        };
        let revision = listing
            .revision()
            .ok_or_else(|| ApiError::Unusable("its versions are not numbered".into()))?;
        self.request_catch_up(revision, deadline)
            .await
            .map(|()| revision)
    }

    async fn request_catch_up(&self, revision: u64, deadline: Deadline) -> Result<(), ApiError> {
        self.shared
            .wanted
            .send_modify(|wanted| *wanted = revision.max(*wanted));
        self.wait(deadline, |status| status.complete_through >= revision)
            .await
    }

    pub async fn revision_domain(&self, deadline: Deadline) -> Result<RevisionDomain, String> {
        let aggregated = self
            .cluster
            .is_aggregated(&self.scope.api_version, deadline)
            .await;
        Ok(RevisionDomain::of(
            &self.scope,
            aggregated.map_err(|error| error.to_string())?,
        ))
    }
}

/// One reader's place in a feed.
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
        std::iter::from_fn(move || (*position < end).then(|| locked(spool).read(position)))
            .flatten()
    }

    /// Ends when there may be more to read.
    pub async fn changed(&mut self) {
        // The feed holds the sender, so it cannot have closed.
        let _ = self.status.changed().await;
    }
}
