//! Which histories an attempt keeps, and where each of them starts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::{Inner, Recording, RecordingState};
use crate::check::Selection;
use crate::clock::Moment;
use crate::cluster::{Cluster, Resource, Target};
use crate::evidence::When;
use crate::sync::locked;
use crate::timeline::StreamScope;
use crate::watch::{HistoryPlan, HistoryWatch, Start, stream_scope};

/// The server can replay about a minute, so nothing is lost by waiting this long.
const GRACE: Duration = Duration::from_secs(2);
/// Beyond this many, what a test touches is read only when it fails.
const MOST_HISTORIES: usize = 24;
const RENEWAL_FOR_CHECKS: Duration = Duration::from_secs(15);
const RENEWAL_FOR_DIAGNOSIS: Duration = Duration::from_secs(120);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct HistoryKey {
    server: String,
    scope: StreamScope,
    /// Set if the history is of a single object.
    name: Option<String>,
}

impl HistoryKey {
    pub fn of_kind(cluster: &Cluster, scope: StreamScope) -> Self {
        Self {
            server: cluster.access().server().to_owned(),
            scope,
            name: None,
        }
    }
}

/// The histories for diagnosis, which tests in one namespace share.
#[derive(Default)]
pub struct SharedHistories(Mutex<HashMap<HistoryKey, Weak<HistoryWatch>>>);

#[derive(Default)]
pub(super) enum Diagnosis {
    #[default]
    Idle,
    /// For the timer that begins it.
    Waiting(#[expect(dead_code, reason = "dropping it stops it")] AbortOnDropHandle<()>),
    Diagnosing,
    Stopped,
}

impl Recording {
    /// The history for a check on time, from the start of the test. `namespace` is the test's.
    pub fn history(
        &self,
        cluster: &Arc<Cluster>,
        selection: &Selection,
        namespace: &str,
    ) -> Arc<HistoryWatch> {
        let scope = scope_of(cluster, selection, namespace);
        let start = locked(&self.0.state).replay_start(&scope);
        self.history_for_checks(cluster, scope, start.unwrap_or(Start::Late))
    }

    /// The same, when the first operation is still to come.
    pub fn history_from_now(
        &self,
        cluster: &Arc<Cluster>,
        selection: &Selection,
        namespace: &str,
    ) -> Arc<HistoryWatch> {
        let scope = scope_of(cluster, selection, namespace);
        self.history_for_checks(cluster, scope, Start::Now)
    }

    fn history_for_checks(
        &self,
        cluster: &Arc<Cluster>,
        scope: StreamScope,
        start: Start,
    ) -> Arc<HistoryWatch> {
        let key = HistoryKey::of_kind(cluster, scope.clone());
        let plan = HistoryPlan {
            cluster: cluster.clone(),
            scope,
            name: None,
            start,
            from: self.0.began,
            renewal: RENEWAL_FOR_CHECKS,
        };
        let mut state = locked(&self.0.state);
        let entry = state.for_checks.entry(key);
        entry.or_insert_with(|| HistoryWatch::open(plan)).clone()
    }

    /// Drops a history that a check was to use, so that the check opens another.
    pub fn discard(&self, history: &Arc<HistoryWatch>) {
        locked(&self.0.state)
            .for_checks
            .retain(|_, other| !Arc::ptr_eq(other, history));
    }

    /// Every history, those for checks first. Those for diagnosis are opened if they are not yet.
    pub fn histories(&self) -> Vec<Arc<HistoryWatch>> {
        let mut state = locked(&self.0.state);
        let was_stopped = matches!(state.mode, Diagnosis::Stopped);
        self.0.diagnose(&mut state);
        let all = state
            .for_checks
            .values()
            .chain(state.for_diagnosis.values());
        let histories = all.cloned().collect();
        if was_stopped {
            state.stop();
        }
        histories
    }

    /// What happens from here on is cleanup, which is of no interest.
    pub fn stop_diagnosing(&self) {
        locked(&self.0.state).stop();
    }

    /// Starts the timer after which the histories for diagnosis are opened.
    pub(super) fn arm(&self, state: &mut RecordingState) {
        let delay = match self.0.when {
            When::Never => return,
            When::Always => Duration::ZERO,
            When::Failure => GRACE.saturating_sub(Moment::now().since(self.0.began)),
        };
        if !matches!(state.mode, Diagnosis::Idle) {
            return;
        }
        let inner = Arc::downgrade(&self.0);
        let timer = tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            if let Some(inner) = inner.upgrade() {
                let mut state = locked(&inner.state);
                if matches!(state.mode, Diagnosis::Waiting(_)) {
                    inner.diagnose(&mut state);
                }
            }
        });
        state.mode = Diagnosis::Waiting(AbortOnDropHandle::new(timer));
    }
}

fn scope_of(cluster: &Cluster, selection: &Selection, namespace: &str) -> StreamScope {
    let namespace = selection.namespace.as_deref().unwrap_or(namespace);
    StreamScope {
        cluster: cluster.name().to_owned(),
        api_version: selection.api_version.clone(),
        kind: selection.kind.clone(),
        namespace: Some(namespace.to_owned()).filter(|name| !name.is_empty()),
    }
}

impl RecordingState {
    fn stop(&mut self) {
        self.mode = Diagnosis::Stopped;
        self.for_diagnosis.clear();
        self.pod_logs.stop();
    }

    /// The start for a replay of the whole test, if a revision from before it is known.
    fn replay_start(&self, scope: &StreamScope) -> Option<Start> {
        let is_new_namespace = self.namespace.as_ref().is_some_and(|own| {
            own.created_at.is_some()
                && own.cluster.name() == scope.cluster
                && Some(&own.name) == scope.namespace.as_ref()
        });
        Some(Start::Since {
            revision: *self.first_revisions.get(&scope.cluster)?,
            is_empty: is_new_namespace,
        })
    }

    fn is_recording(&self, key: &HistoryKey) -> bool {
        let whole_kind = HistoryKey {
            name: None,
            ..key.clone()
        };
        self.for_checks.contains_key(&whole_kind)
            || self.for_diagnosis.contains_key(&whole_kind)
            || self.for_diagnosis.contains_key(key)
    }
}

impl Inner {
    fn diagnose(&self, state: &mut RecordingState) {
        state.mode = Diagnosis::Diagnosing;
        if let Some(own) = state.namespace.clone() {
            let pods = Target::all(Resource::core("Pod"), Some(&own.name));
            self.cover(state, &own.cluster, &pods);
        }
        let mut touched = state.touched.clone();
        touched.sort_by_key(|touched| !touched.subject.blamed);
        for touched in touched {
            self.cover(state, &touched.cluster, &touched.target);
        }
    }

    /// Records the target's kind, and the Pods and Events around it.
    pub(super) fn cover(
        &self,
        state: &mut RecordingState,
        cluster: &Arc<Cluster>,
        target: &Target,
    ) {
        let key_of = |target: &Target| HistoryKey::of_kind(cluster, stream_scope(cluster, target));
        let mut keys = vec![key_of(target)];
        let own_namespace = state.namespace.as_ref().map(|own| &own.name);
        // Outside the test's namespace a kind can be vast, as the CustomResourceDefinitions are.
        if own_namespace.is_none() || own_namespace != target.namespace.as_ref() {
            keys[0].name.clone_from(&target.name);
        }
        if let Some(namespace) = &target.namespace {
            for kind in ["Pod", "Event"] {
                keys.push(key_of(&Target::all(Resource::core(kind), Some(namespace))));
            }
        }
        for key in keys {
            if !state.is_recording(&key) && state.for_diagnosis.len() < MOST_HISTORIES {
                let history = self.share(state, cluster, &key);
                state.for_diagnosis.insert(key, history);
            }
        }
        self.keep_logs(state);
    }

    /// Another test's history will do if it began about as early as this test.
    pub(super) fn share(
        &self,
        state: &RecordingState,
        cluster: &Arc<Cluster>,
        key: &HistoryKey,
    ) -> Arc<HistoryWatch> {
        let mut shared = locked(&self.shared.0);
        if let Some(history) = shared.get(key).and_then(Weak::upgrade)
            && history.from <= self.began + GRACE / 2
        {
            return history;
        }
        let mut plan = HistoryPlan {
            cluster: cluster.clone(),
            scope: key.scope.clone(),
            name: key.name.clone(),
            start: Start::Late,
            from: self.began,
            renewal: RENEWAL_FOR_DIAGNOSIS,
        };
        if let Some(start) = state.replay_start(&key.scope) {
            plan.start = start;
        } else if let Some(write) = state.first_write(&key.scope.cluster) {
            // In a namespace that was there before, the test knows no older revision.
            plan.start = Start::Since {
                revision: write.revision.saturating_sub(1),
                is_empty: false,
            };
            plan.from = write.asked;
        }
        let history = HistoryWatch::open(plan);
        shared.retain(|_, history| history.strong_count() > 0);
        shared.insert(key.clone(), Arc::downgrade(&history));
        history
    }
}
