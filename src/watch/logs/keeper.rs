//! Reads a container's log when it fails or its Pod starts to be deleted, because the log goes with
//! the Pod.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::{ContainerRun, END_OF_A_LOG, MOST_LOGS, end_of, read};
use crate::clock::Moment;
use crate::cluster::{Cluster, Deadline, Resource, Target};
use crate::object::{Change, KubeObject};
use crate::sync::locked;
use crate::timeline::diagnosis::{Log, LogSource};
use crate::timeline::{Entry, Version};
use crate::watch::{Cursor, HistoryWatch};

const READ_TIMEOUT: Duration = Duration::from_secs(5);

/// The logs that one attempt has saved from Pods that may be gone by the time that it fails.
#[derive(Default)]
pub struct LogKeeper {
    followed: Vec<(Arc<HistoryWatch>, AbortOnDropHandle<()>)>,
    reads: Arc<Mutex<Reads>>,
}

#[derive(Default)]
struct Reads {
    /// Oldest first. Each gives `None` if the log could not be had.
    started: VecDeque<AbortOnDropHandle<Option<Log>>>,
    occasions: HashSet<Occasion>,
    /// How many were of containers that had not failed.
    for_deletions: usize,
}

/// A reason to read a log. Many versions of a Pod show the same one.
#[derive(PartialEq, Eq, Hash)]
struct Occasion {
    source: LogSource,
    restarts: Option<i64>,
    has_failed: bool,
}

impl LogKeeper {
    /// Follows a history from `began` on, if it is one of Pods that is not followed yet.
    pub fn follow(&mut self, history: &Arc<HistoryWatch>, began: Moment) {
        let is_of_pods = history.scope.kind == "Pod" && history.scope.api_version == "v1";
        let mut followed = self.followed.iter();
        if is_of_pods && !followed.any(|(known, _)| Arc::ptr_eq(known, history)) {
            let task = tokio::spawn(follow(history.clone(), began, self.reads.clone()));
            self.followed
                .push((history.clone(), AbortOnDropHandle::new(task)));
        }
    }

    /// Lets go of the histories. What has been read is kept.
    pub fn stop(&mut self) {
        self.followed.clear();
    }

    /// The latest text of each log that was read. Reads that are under way get until the deadline.
    pub fn take(&self, deadline: Deadline) -> impl Future<Output = Vec<Log>> + use<> {
        let started = std::mem::take(&mut locked(&self.reads).started);
        async move {
            let mut logs: Vec<Log> = Vec::new();
            for read in started {
                if let Ok(Ok(Some(log))) = timeout_at(deadline, read).await {
                    logs.retain(|earlier| earlier.source != log.source);
                    logs.push(log);
                }
            }
            logs
        }
    }
}

/// Adds the kept logs of the Pods of which `logs`, which were read later, has none.
pub fn add_kept_logs(logs: &mut Vec<Log>, mut kept: Vec<Log>) {
    kept.retain(|kept| logs.iter().all(|log| log.source.uid != kept.source.uid));
    logs.append(&mut kept);
}

async fn follow(history: Arc<HistoryWatch>, began: Moment, reads: Arc<Mutex<Reads>>) {
    let mut cursor = Cursor::at_start(&history);
    loop {
        // A log is asked for by the Pod's name, so only the newest bearer of each name counts.
        let mut newest = BTreeMap::new();
        for entry in cursor.unread() {
            if let Entry::Version(version) = entry
                && version.at >= began
            {
                let pod = &version.object;
                let name = (pod.namespace().map(str::to_owned), pod.name().to_owned());
                newest.insert(name, version);
            }
        }
        for version in newest.values() {
            locked(&reads).consider(&history.cluster, version);
        }
        cursor.changed().await;
    }
}

impl Reads {
    fn consider(&mut self, cluster: &Arc<Cluster>, version: &Version) {
        if version.change == Change::Deleted {
            return;
        }
        for run in ContainerRun::all_of(cluster, &version.object) {
            let has_failed = run.has_failed();
            // A Deployment that scales down may delete hundreds of healthy Pods.
            let is_going = version.object.is_being_deleted() && self.for_deletions < MOST_LOGS;
            let occasion = Occasion {
                source: run.source.clone(),
                restarts: run.status["restartCount"].as_i64(),
                has_failed,
            };
            if !(has_failed || is_going) || !self.occasions.insert(occasion) {
                continue;
            }
            if !has_failed {
                self.for_deletions += 1;
            }
            if self.started.len() == 2 * MOST_LOGS {
                self.started.pop_front();
            }
            let task = tokio::spawn(read_now(cluster.clone(), version.clone(), run.source));
            self.started.push_back(AbortOnDropHandle::new(task));
        }
    }
}

async fn read_now(cluster: Arc<Cluster>, version: Version, source: LogSource) -> Option<Log> {
    let deadline = Instant::now() + READ_TIMEOUT;
    let pod = &version.object;
    // Since a version that was replayed late, another Pod may have taken the name.
    if version.earliest.is_some() {
        let target = Target::of(Resource::core("Pod"), pod);
        let current = cluster.get(&target, deadline).await.ok()??;
        if current.uid() != pod.uid() {
            return None;
        }
    }
    let text = read(&cluster, pod, &source, END_OF_A_LOG, deadline).await;
    Some(Log {
        source,
        text: end_of(&text.ok()?),
    })
}
