//! What one attempt records. The kinds that its time-aware checks name are watched from before its
//! first operation. The rest is for diagnosis, and costs no request until the attempt is two
//! seconds old or fails.

mod pod_logs;
mod stream;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::task::JoinHandle;

use super::namespace::TestNamespace;
use crate::check::Selection;
use crate::clock::Moment;
use crate::cluster::{Cluster, Resource, Target};
use crate::evidence::When;
use crate::object::KubeObject;
use crate::sync::locked;
use crate::timeline::StreamScope;
use crate::timeline::diagnosis::Subject;
use crate::value::Value;
use crate::watch::{HistoryPlan, HistoryWatch, Start, stream_scope};

/// The server can replay about a minute, so nothing is lost by waiting this long.
const GRACE: Duration = Duration::from_secs(2);
/// Beyond this many, what a test touches is read only when it fails.
const MOST_HISTORIES: usize = 24;
const MOST_SUBJECTS: usize = 5_000;
const MOST_OBSERVATIONS: usize = 2_000;
const RENEWAL_FOR_CHECKS: Duration = Duration::from_secs(15);
const RENEWAL_FOR_DIAGNOSIS: Duration = Duration::from_secs(120);

/// The server, the scope and the one name, if a feed is for a single object.
type Key = (String, StreamScope, Option<String>);

/// The feeds for diagnosis, which tests in one namespace share.
#[derive(Default)]
pub struct SharedHistories(Mutex<HashMap<Key, Weak<HistoryWatch>>>);

pub struct Recording(Arc<Inner>);

struct Inner {
    shared: Arc<SharedHistories>,
    /// Which attempts leave evidence.
    when: When,
    began: Moment,
    state: Mutex<RecordingState>,
}

#[derive(Clone)]
pub struct Touched {
    pub cluster: Arc<Cluster>,
    pub target: Target,
    pub subject: Subject,
}

/// An object was in some version between two moments, which helps to date the versions that are
/// replayed late.
struct Observation {
    cluster: String,
    uid: String,
    revision: u64,
    between: (Moment, Moment),
    via: ObservedVia,
}

/// How a version came to be seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObservedVia {
    Read,
    /// The write may have changed nothing, and then gave an old version.
    Written,
    Created,
}

#[derive(Default)]
struct RecordingState {
    home: Option<Arc<TestNamespace>>,
    /// By cluster: a revision from before the first operation.
    bases: HashMap<String, u64>,
    touched: Vec<Touched>,
    observations: Vec<Observation>,
    /// When the test saw that an object which it had deleted was gone.
    deletions: Vec<(StreamScope, String, Moment)>,
    for_checks: BTreeMap<Key, Arc<HistoryWatch>>,
    for_diagnosis: BTreeMap<Key, Arc<HistoryWatch>>,
    mode: Diagnosis,
    pod_logs: pod_logs::PodLogs,
}

#[derive(Default)]
enum Diagnosis {
    #[default]
    Idle,
    Waiting(JoinHandle<()>),
    Diagnosing,
    Stopped,
}

impl Recording {
    pub(super) fn new(shared: Arc<SharedHistories>, when: When, began: Moment) -> Self {
        Self(Arc::new(Inner {
            shared,
            when,
            began,
            state: Mutex::default(),
        }))
    }

    /// Takes the test's namespace. Its creation is a revision to replay from that costs no request.
    pub fn set_namespace(&self, namespace: Arc<TestNamespace>) {
        if let Some(revision) = namespace.created_at {
            self.set_first_revision(&namespace.cluster, revision);
        }
        let mut state = locked(&self.0.state);
        state.home = Some(namespace);
        self.arm(&mut state);
    }

    pub fn has_first_revision(&self, cluster: &Cluster) -> bool {
        locked(&self.0.state).bases.contains_key(cluster.name())
    }

    /// Takes a revision from before the first operation, from which a late watch can be replayed.
    pub fn set_first_revision(&self, cluster: &Cluster, revision: u64) {
        locked(&self.0.state)
            .bases
            .insert(cluster.name().to_owned(), revision);
    }

    pub fn touched(&self) -> Vec<Touched> {
        locked(&self.0.state).touched.clone()
    }

    /// Whether the attempt has had nothing to do with a cluster.
    pub fn is_untouched(&self) -> bool {
        let state = locked(&self.0.state);
        state.home.is_none() && state.touched.is_empty()
    }

    /// Notes that an operation is about these objects.
    pub fn touch(
        &self,
        cluster: &Arc<Cluster>,
        target: &Target,
        labels: BTreeMap<String, String>,
    ) -> Subject {
        let subject = Subject {
            scope: stream_scope(cluster, target),
            name: target.name.clone(),
            labels,
            blamed: false,
        };
        let mut state = locked(&self.0.state);
        let is_known = state
            .touched
            .iter()
            .rev()
            .any(|known| known.subject.name == subject.name && known.subject == subject);
        if !is_known {
            if state.touched.len() >= MOST_SUBJECTS {
                state.touched.remove(MOST_SUBJECTS / 2);
            }
            let touched = Touched {
                cluster: cluster.clone(),
                target: target.clone(),
                subject: subject.clone(),
            };
            if matches!(state.mode, Diagnosis::Diagnosing) {
                self.0.cover(&mut state, &touched.cluster, &touched.target);
            }
            state.touched.push(touched);
            self.arm(&mut state);
            self.expect_pods(&mut state, cluster, target);
        }
        subject
    }

    /// Notes that the first failure is about these.
    pub fn blame(&self, subjects: &[Subject]) {
        let mut state = locked(&self.0.state);
        if !state.touched.iter().any(|touched| touched.subject.blamed) {
            state
                .touched
                .iter_mut()
                .for_each(|touched| touched.subject.blamed = subjects.contains(&touched.subject));
        }
    }

    pub fn blame_object(&self, cluster: &Arc<Cluster>, target: &Target) {
        self.blame(&[self.touch(cluster, target, BTreeMap::new())]);
    }

    /// Notes a version that a request got, which was sent at `asked`.
    pub fn observe(&self, cluster: &Cluster, object: &Value, asked: Moment, via: ObservedVia) {
        let mut state = locked(&self.0.state);
        if let Some(revision) = object
            .revision()
            .filter(|_| state.observations.len() < MOST_OBSERVATIONS)
        {
            let cluster = cluster.name().to_owned();
            let uid = object.uid().to_owned();
            state.observations.push(Observation {
                cluster,
                uid,
                revision,
                between: (asked, Moment::now()),
                via,
            });
        }
    }

    pub fn observe_deletion(&self, cluster: &Cluster, target: &Target) {
        let mut state = locked(&self.0.state);
        let name = target
            .name
            .clone()
            .filter(|_| state.deletions.len() < MOST_OBSERVATIONS);
        state
            .deletions
            .extend(name.map(|name| (stream_scope(cluster, target), name, Moment::now())));
    }

    /// The feed for a time-aware check, from the start of the test. `namespace` is the test's.
    pub fn history(
        &self,
        cluster: &Arc<Cluster>,
        selection: &Selection,
        namespace: &str,
    ) -> Arc<HistoryWatch> {
        self.history_from(None, cluster, selection, namespace)
    }

    /// The same, when the first operation is still to come.
    pub fn history_from_now(
        &self,
        cluster: &Arc<Cluster>,
        selection: &Selection,
        namespace: &str,
    ) -> Arc<HistoryWatch> {
        self.history_from(Some(Start::Now), cluster, selection, namespace)
    }

    fn history_from(
        &self,
        start: Option<Start>,
        cluster: &Arc<Cluster>,
        selection: &Selection,
        namespace: &str,
    ) -> Arc<HistoryWatch> {
        let namespace = Some(
            selection
                .namespace
                .as_deref()
                .unwrap_or(namespace)
                .to_owned(),
        )
        .filter(|name| !name.is_empty());
        let api_version = selection.api_version.clone();
        let kind = selection.kind.clone();
        let scope = StreamScope {
            cluster: cluster.name().to_owned(),
            api_version,
            kind,
            namespace,
        };
        let mut state = locked(&self.0.state);
        let start = start
            .or_else(|| state.replay(&scope))
            .unwrap_or(Start::Late);
        let history = state
            .for_checks
            .entry((cluster.access().server().to_owned(), scope.clone(), None))
            .or_insert_with(|| {
                let plan = HistoryPlan {
                    cluster: cluster.clone(),
                    scope,
                    name: None,
                    start,
                    from: self.0.began,
                    renewal: RENEWAL_FOR_CHECKS,
                };
                HistoryWatch::open(plan)
            });
        history.clone()
    }

    /// Drops a history that a check was to use, so that the check opens another.
    pub fn discard(&self, history: &Arc<HistoryWatch>) {
        locked(&self.0.state)
            .for_checks
            .retain(|_, other| !Arc::ptr_eq(other, history));
    }

    /// Every feed, those for checks first. Those for diagnosis are opened if they are not yet.
    pub fn histories(&self) -> Vec<Arc<HistoryWatch>> {
        let mut state = locked(&self.0.state);
        let was_stopped = matches!(state.mode, Diagnosis::Stopped);
        self.0.diagnose(&mut state);
        let histories = state
            .for_checks
            .values()
            .chain(state.for_diagnosis.values())
            .cloned()
            .collect();
        if was_stopped {
            state.stop();
        }
        histories
    }

    /// What happens from here on is cleanup, which is of no interest.
    pub fn stop_diagnosing(&self) {
        locked(&self.0.state).stop();
    }

    fn arm(&self, state: &mut RecordingState) {
        let delay = match self.0.when {
            When::Never => return,
            When::Always => Duration::ZERO,
            When::Failure => GRACE.saturating_sub(Moment::now().since(self.0.began)),
        };
        if matches!(state.mode, Diagnosis::Idle) {
            let inner = Arc::downgrade(&self.0);
            state.mode = Diagnosis::Waiting(tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                if let Some(inner) = inner.upgrade() {
                    let mut state = locked(&inner.state);
                    if matches!(state.mode, Diagnosis::Waiting(_)) {
                        inner.diagnose(&mut state);
                    }
                }
            }));
        }
    }
}

impl RecordingState {
    fn stop(&mut self) {
        if let Diagnosis::Waiting(timer) = std::mem::replace(&mut self.mode, Diagnosis::Stopped) {
            timer.abort();
        }
        self.for_diagnosis.clear();
        self.pod_logs.stop();
    }

    fn replay(&self, scope: &StreamScope) -> Option<Start> {
        let is_new = |home: &TestNamespace| {
            home.created_at.is_some()
                && home.cluster.name() == scope.cluster
                && Some(&home.name) == scope.namespace.as_ref()
        };
        Some(Start::Since {
            revision: *self.bases.get(&scope.cluster)?,
            is_empty: self.home.as_deref().is_some_and(is_new),
        })
    }
}

impl Inner {
    fn diagnose(&self, state: &mut RecordingState) {
        state.mode = Diagnosis::Diagnosing;
        if let Some(home) = state.home.clone() {
            self.cover(
                state,
                &home.cluster,
                &Target::all(Resource::core("Pod"), Some(&home.name)),
            );
        }
        let mut touched = state.touched.clone();
        touched.sort_by_key(|touched| !touched.subject.blamed);
        touched
            .iter()
            .for_each(|touched| self.cover(state, &touched.cluster, &touched.target));
    }

    /// Records the target's kind, and the Pods and Events around it.
    fn cover(&self, state: &mut RecordingState, cluster: &Arc<Cluster>, target: &Target) {
        let is_home = state
            .home
            .as_ref()
            .is_some_and(|home| Some(&home.name) == target.namespace.as_ref());
        // Outside the test's namespace a kind can be vast, as the CustomResourceDefinitions are.
        let own = (
            stream_scope(cluster, target),
            target.name.clone().filter(|_| !is_home),
        );
        let around = target.namespace.iter().flat_map(|namespace| {
            ["Pod", "Event"].map(|kind| {
                (
                    stream_scope(cluster, &Target::all(Resource::core(kind), Some(namespace))),
                    None,
                )
            })
        });
        for (scope, name) in [own].into_iter().chain(around) {
            let whole = (cluster.access().server().to_owned(), scope.clone(), None);
            let key = (whole.0.clone(), scope, name);
            let is_covered = state.for_checks.contains_key(&whole)
                || [&whole, &key]
                    .iter()
                    .any(|key| state.for_diagnosis.contains_key(key));
            if !is_covered && state.for_diagnosis.len() < MOST_HISTORIES {
                let history = self.share(state, cluster, &key);
                state.for_diagnosis.insert(key, history);
            }
        }
        self.keep_logs(state);
    }

    fn share(
        &self,
        state: &RecordingState,
        cluster: &Arc<Cluster>,
        key: &Key,
    ) -> Arc<HistoryWatch> {
        let mut shared = locked(&self.shared.0);
        if let Some(history) = shared
            .get(key)
            .and_then(Weak::upgrade)
            .filter(|history| history.from <= self.began + GRACE / 2)
        {
            return history;
        }
        let (_, scope, name) = key.clone();
        // In a namespace that was there before, what the test first wrote is the oldest revision
        // that it knows.
        let first = state.observations.iter().find(|observation| {
            observation.cluster == scope.cluster && observation.via != ObservedVia::Read
        });
        let before_first = first.map(|first| Start::Since {
            revision: first.revision.saturating_sub(1),
            is_empty: false,
        });
        let (start, from) = match (state.replay(&scope), first.zip(before_first)) {
            (Some(start), _) => (start, self.began),
            (None, Some((first, start))) => (start, first.between.0),
            (None, None) => (Start::Late, self.began),
        };
        let plan = HistoryPlan {
            cluster: cluster.clone(),
            scope,
            name,
            start,
            from,
            renewal: RENEWAL_FOR_DIAGNOSIS,
        };
        let history = HistoryWatch::open(plan);
        shared.retain(|_, history| history.strong_count() > 0);
        shared.insert(key.clone(), Arc::downgrade(&history));
        history
    }
}
