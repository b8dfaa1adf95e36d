//! What an attempt lends to its operations: the run's services, its namespace, its recording, and
//! all that has to be undone at its end.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tempfile::TempPath;
use tokio_util::sync::CancellationToken;

use super::EarlierAttempts;
use crate::clock::Moment;
use crate::cluster::{Cluster, Target};
use crate::event::{EventKind, TestId, TestInfo};
use crate::mask::Masker;
use crate::node::Fates;
use crate::operator::{AttemptOperators, Role};
use crate::ownership::Inventory;
use crate::process::{self, Group};
use crate::runner::namespace::TestNamespace;
use crate::runner::recording::Recording;
use crate::runner::{Options, Run, Variant, interrupted};
use crate::source::Diagnostic;
use crate::spec::Suite;
use crate::sync::locked;
use crate::timeline::checks::{Marks, Tracker};
use crate::watch::Cursor;

/// What one `transition` has read of a history, for the next to go on from.
pub struct TransitionReader {
    pub tracker: Tracker,
    pub cursor: Cursor,
}

pub struct AttemptState {
    pub(in crate::runner) run: Arc<Run>,
    pub info: Arc<TestInfo>,
    pub began: Moment,
    pub recording: Recording,
    pub earlier: EarlierAttempts,
    pub variant: Variant,
    /// Those of `setup`, and its own.
    pub operators: Arc<AttemptOperators>,
    /// What its `simulate`s have asked for.
    pub fates: Fates,
    /// `forceTerminationGracePeriod`.
    pub termination_grace: Option<Duration>,
    /// `None` with no cluster, and in `setup` and `teardown`.
    namespace: Option<Arc<TestNamespace>>,
    inventory: Mutex<Inventory>,
    marks: Mutex<Marks>,
    transition_readers: Mutex<HashMap<String, TransitionReader>>,
    scripts: Mutex<Scripts>,
    /// The paths of the objects that have been written.
    written: Mutex<HashSet<String>>,
}

#[derive(Default)]
struct Scripts {
    has_any_run: bool,
    /// What they left running.
    groups: Vec<Group>,
    kubeconfigs: Vec<TempPath>,
}

impl AttemptState {
    pub(in crate::runner) fn new(
        run: &Arc<Run>,
        info: Arc<TestInfo>,
        termination_grace: Option<Duration>,
    ) -> Self {
        let began = Moment::now();
        let role = if info.id == TestId::SETUP {
            Role::Suite
        } else {
            Role::Test
        };
        let operators = AttemptOperators::new(role);
        for operator in run.shared_operators.get().into_iter().flatten() {
            operators.add(operator.clone());
        }
        Self {
            operators,
            run: run.clone(),
            info,
            began,
            recording: Recording::new(run.histories.clone(), run.options.evidence.when, began),
            termination_grace: termination_grace
                .or(run.suite.settings.force_termination_grace_period),
            fates: Fates::default(),
            namespace: None,
            inventory: Mutex::default(),
            marks: Mutex::default(),
            transition_readers: Mutex::default(),
            earlier: EarlierAttempts::default(),
            variant: Variant::default(),
            scripts: Mutex::default(),
            written: Mutex::default(),
        }
    }

    pub fn suite(&self) -> &Suite {
        &self.run.suite
    }

    pub fn options(&self) -> &Options {
        &self.run.options
    }

    pub fn masker(&self) -> &Masker {
        &self.run.masker
    }

    /// It is cancelled by the first signal.
    pub fn stop(&self) -> &CancellationToken {
        &self.run.stop
    }

    /// Gives up the work at the first signal.
    pub async fn unless_stopped<T>(
        &self,
        work: impl Future<Output = Result<T, Diagnostic>>,
    ) -> Result<T, Diagnostic> {
        let outcome = self.stop().run_until_cancelled(work).await;
        outcome.unwrap_or_else(|| Err(interrupted()))
    }

    pub fn emit(&self, event: EventKind) {
        self.run.emit(event);
    }

    pub fn notice(&self, diagnostic: &Diagnostic) {
        self.emit(EventKind::Notice {
            test: Some(self.info.id),
            diagnostic: diagnostic.clone(),
        });
    }

    pub fn namespace(&self) -> Option<&TestNamespace> {
        self.namespace.as_deref()
    }

    pub(super) fn set_namespace(&mut self, namespace: TestNamespace) {
        let namespace = Arc::new(namespace);
        self.recording.set_namespace(namespace.clone());
        self.namespace = Some(namespace);
    }

    /// Whether the object is in a namespace that this attempt has to itself.
    pub fn is_in_own_namespace(&self, cluster: &Cluster, target: &Target) -> bool {
        self.namespace()
            .is_some_and(|namespace| namespace.is_exclusive && namespace.holds(cluster, target))
    }

    /// Whether the object is sure to be deleted with the attempt's namespace.
    pub fn goes_with_namespace(&self, cluster: &Cluster, target: &Target) -> bool {
        self.is_in_own_namespace(cluster, target)
            && self
                .namespace()
                .is_some_and(|namespace| namespace.will_be_deleted)
    }

    /// Notes a write, and says whether the object can be taken to be absent with no read: a new
    /// namespace holds only what the test put there, unless a script has run.
    pub fn is_first_write(&self, cluster: &Cluster, target: &Target) -> bool {
        self.is_in_own_namespace(cluster, target)
            && !locked(&self.scripts).has_any_run
            && locked(&self.written).insert(target.path())
    }

    pub fn inventory(&self) -> MutexGuard<'_, Inventory> {
        locked(&self.inventory)
    }

    /// How far this attempt's `transition`s have followed each object.
    pub fn marks(&self) -> MutexGuard<'_, Marks> {
        locked(&self.marks)
    }

    pub fn take_transition_reader(&self, key: &str) -> Option<TransitionReader> {
        locked(&self.transition_readers).remove(key)
    }

    pub fn keep_transition_reader(&self, key: String, reader: TransitionReader) {
        locked(&self.transition_readers).insert(key, reader);
    }

    /// Notes that a script is about to run, and says whether it is the first.
    pub fn begin_script(&self) -> bool {
        let mut scripts = locked(&self.scripts);
        let is_first = !scripts.has_any_run;
        scripts.has_any_run = true;
        is_first
    }

    /// Lets what a script left running live until the attempt ends.
    pub fn keep_running(&self, group: Group) {
        locked(&self.scripts).groups.push(group);
    }

    /// A kubeconfig for one script, which it may edit. It lasts until the attempt ends.
    pub fn kubeconfig(&self, cluster: &Cluster) -> io::Result<PathBuf> {
        let file = tokio::task::block_in_place(|| {
            let mut file = tempfile::Builder::new()
                .prefix("kubeconfig-")
                .tempfile_in(self.run.journal.scratch()?)?;
            file.write_all(cluster.access().to_file_text().as_bytes())?;
            io::Result::Ok(file)
        })?;
        let path = file.path().to_owned();
        locked(&self.scripts)
            .kubeconfigs
            .push(file.into_temp_path());
        Ok(path)
    }

    /// Ends what scripts left running, and removes their kubeconfigs.
    pub async fn end_scripts(&self) {
        let groups = std::mem::take(&mut locked(&self.scripts).groups);
        process::end_all(groups).await;
        locked(&self.scripts).kubeconfigs.clear();
    }
}
