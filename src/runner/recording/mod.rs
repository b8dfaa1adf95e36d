//! What one attempt records. The kinds that its checks on time name are watched from before its
//! first operation. The rest is for diagnosis, and costs no request until the attempt is two
//! seconds old or fails.

mod dating;
mod histories;
mod pod_logs;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use super::namespace::TestNamespace;
use crate::clock::Moment;
use crate::cluster::{Cluster, Target};
use crate::evidence::When;
use crate::sync::locked;
use crate::timeline::diagnosis::Subject;
use crate::watch::{HistoryWatch, stream_scope};
pub use dating::ObservedVia;
use dating::{Deletion, Observation};
pub use histories::SharedHistories;
use histories::{Diagnosis, HistoryKey};

const MOST_SUBJECTS: usize = 5_000;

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

#[derive(Default)]
struct RecordingState {
    namespace: Option<Arc<TestNamespace>>,
    /// By cluster: a revision of its main store from before the first operation.
    first_revisions: HashMap<String, u64>,
    touched: Vec<Touched>,
    observations: Vec<Observation>,
    deletions: Vec<Deletion>,
    for_checks: BTreeMap<HistoryKey, Arc<HistoryWatch>>,
    for_diagnosis: BTreeMap<HistoryKey, Arc<HistoryWatch>>,
    mode: Diagnosis,
    pod_logs: pod_logs::PodLogs,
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
        state.namespace = Some(namespace);
        self.arm(&mut state);
    }

    pub fn has_first_revision(&self, cluster: &Cluster) -> bool {
        locked(&self.0.state)
            .first_revisions
            .contains_key(cluster.name())
    }

    /// Takes a revision from before the first operation, from which a late watch can be replayed.
    pub fn set_first_revision(&self, cluster: &Cluster, revision: u64) {
        locked(&self.0.state)
            .first_revisions
            .insert(cluster.name().to_owned(), revision);
    }

    pub fn touched(&self) -> Vec<Touched> {
        locked(&self.0.state).touched.clone()
    }

    /// Whether the attempt has had nothing to do with a cluster.
    pub fn is_untouched(&self) -> bool {
        let state = locked(&self.0.state);
        state.namespace.is_none() && state.touched.is_empty()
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
        if state.touched.iter().any(|touched| touched.subject.blamed) {
            return;
        }
        for touched in &mut state.touched {
            touched.subject.blamed = subjects.contains(&touched.subject);
        }
    }

    pub fn blame_object(&self, cluster: &Arc<Cluster>, target: &Target) {
        self.blame(&[self.touch(cluster, target, BTreeMap::new())]);
    }
}
