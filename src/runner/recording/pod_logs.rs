//! Has the logs of failing Pods saved while the attempt runs.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::{Diagnosis, HistoryKey, Inner, Recording, RecordingState};
use crate::clock::Moment;
use crate::cluster::{Cluster, Deadline, Resource, Target};
use crate::object::is_custom_group;
use crate::sync::locked;
use crate::timeline::diagnosis::Log;
use crate::watch::{LogKeeper, stream_scope};

/// No container starts, fails and is deleted sooner than this after the start of a test.
const BEFORE_ANY_CONTAINER: Duration = Duration::from_millis(500);
/// The built-in kinds from which Pods come. Any custom kind may have them too.
const WORKLOADS: [&str; 7] = [
    "CronJob",
    "DaemonSet",
    "Deployment",
    "Job",
    "Pod",
    "ReplicaSet",
    "StatefulSet",
];

#[derive(Default)]
pub(super) struct PodLogs {
    keeper: LogKeeper,
    /// Opens a watch of Pods ahead of the other watches for diagnosis.
    early_watch: Option<AbortOnDropHandle<()>>,
}

impl PodLogs {
    pub fn stop(&mut self) {
        self.keeper.stop();
        self.early_watch = None;
    }
}

impl Recording {
    /// The logs that were read when their containers failed or their Pods began to go.
    pub async fn kept_logs(&self, deadline: Deadline) -> Vec<Log> {
        let logs = locked(&self.0.state).pod_logs.keeper.take(deadline);
        logs.await
    }

    /// The server can replay a Pod's versions but not its log. So once a test touches a kind that
    /// may have Pods, they are watched sooner than the rest.
    pub(super) fn expect_pods(
        &self,
        state: &mut RecordingState,
        cluster: &Arc<Cluster>,
        target: &Target,
    ) {
        let resource = &target.resource;
        let may_have_pods =
            WORKLOADS.contains(&resource.kind.as_str()) || is_custom_group(resource.group());
        let is_waiting = matches!(state.mode, Diagnosis::Waiting(_));
        let Some(namespace) = &target.namespace else {
            return;
        };
        if !may_have_pods || !is_waiting || state.pod_logs.early_watch.is_some() {
            return;
        }
        let pods = Target::all(Resource::core("Pod"), Some(namespace));
        let cluster = cluster.clone();
        let delay = BEFORE_ANY_CONTAINER.saturating_sub(Moment::now().since(self.0.began));
        let inner = Arc::downgrade(&self.0);
        let timer = tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            if let Some(inner) = inner.upgrade() {
                inner.watch_pods(&cluster, &pods);
            }
        });
        state.pod_logs.early_watch = Some(AbortOnDropHandle::new(timer));
    }
}

impl Inner {
    fn watch_pods(&self, cluster: &Arc<Cluster>, pods: &Target) {
        let mut state = locked(&self.state);
        if !matches!(state.mode, Diagnosis::Waiting(_)) {
            return;
        }
        let key = HistoryKey::of_kind(cluster, stream_scope(cluster, pods));
        if !state.for_checks.contains_key(&key) {
            let history = self.share(&state, cluster, &key);
            state.for_diagnosis.insert(key, history);
        }
        self.keep_logs(&mut state);
    }

    /// Has every history of Pods followed.
    pub(super) fn keep_logs(&self, state: &mut RecordingState) {
        let histories = state.for_checks.values();
        for history in histories.chain(state.for_diagnosis.values()) {
            state.pod_logs.keeper.follow(history, self.began);
        }
    }
}
