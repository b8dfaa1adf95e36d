//! Schedules tests, runs their steps and cleans up after them. It tells what happens as events, and
//! never prints.

mod attempt;
mod collect;
mod invariants;
mod namespace;
mod ops;
mod prepare;
mod recording;
mod requires;
mod schedule;
mod secrets;
mod session;
mod setup;
mod vacuity;
mod variant;
mod window;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::clock::Moment;
use crate::cluster::Cluster;
use crate::event::{Event, EventKind, Summary};
use crate::evidence::{Policy, Store, When};
use crate::mask::Masker;
use crate::operator::{Operator, Usages};
use crate::ownership::Journal;
use crate::scope::{DefaultCluster, Pool, Scope};
use crate::source::Diagnostic;
use crate::spec::Suite;
use crate::value::Value;
use crate::walk::Output;
pub use attempt::Ended;
pub use session::Session;
pub use variant::{Examine, Objection, Scene, Variant};

/// What a run is told beyond its suite.
pub struct Options {
    pub cluster: DefaultCluster,
    /// Folders to put first on scripts' PATH.
    pub tools: Vec<PathBuf>,
    /// Variables for scripts.
    pub env: Vec<(String, OsString)>,
    pub evidence: Policy,
    /// It learns the run's secrets, and masks its events.
    pub masker: Masker,
    /// Whether anything shows the output of operations that pass.
    pub shows_output: bool,
    /// A pause before each operation.
    pub pace: Duration,
    pub timeout_scale: f64,
    pub keep_failed: bool,
    pub fail_early: bool,
    pub strict: bool,
    /// It is called at a failure, and returns when the user wants to go on.
    pub pause_on_failure: Option<fn()>,
    /// Gets what the operators ask of the API server.
    pub usages: Arc<Usages>,
    /// Whether `usages` also gets what their ServiceAccounts are granted.
    pub reads_grants: bool,
}

impl Options {
    /// With no flags set, and no evidence.
    pub fn for_cluster(cluster: DefaultCluster) -> Self {
        Self {
            cluster,
            tools: Vec::new(),
            env: Vec::new(),
            evidence: Policy {
                when: When::Never,
                store: Store::new(PathBuf::new()),
            },
            masker: Masker::default(),
            shows_output: false,
            pace: Duration::ZERO,
            timeout_scale: 1.0,
            keep_failed: false,
            fail_early: false,
            strict: false,
            pause_on_failure: None,
            usages: Arc::default(),
            reads_grants: false,
        }
    }
}

/// What all the tests of a run share.
struct Run {
    suite: Suite,
    options: Options,
    masker: Masker,
    journal: Arc<Journal>,
    clusters: Arc<Pool>,
    namespaces: namespace::Namespaces,
    histories: Arc<recording::SharedHistories>,
    schemas: vacuity::Schemas,
    events: UnboundedSender<Event>,
    stop: CancellationToken,
    /// The outputs of `setup` that every test sees.
    setup_outputs: OnceLock<Vec<Output>>,
    /// Those of `setup`.
    shared_operators: OnceLock<Vec<Operator>>,
    /// A test has failed for good.
    has_failed: AtomicBool,
    /// A new namespace has gone without its ServiceAccount, so no controller makes them.
    lacks_accounts: AtomicBool,
}

impl Run {
    fn new(
        suite: Suite,
        options: Options,
        journal: Arc<Journal>,
        events: UnboundedSender<Event>,
        stop: CancellationToken,
    ) -> Arc<Self> {
        let masker = options.masker.clone();
        let clusters = Arc::new(Pool::new(
            &options.cluster,
            masker.clone(),
            journal.run_id(),
        ));
        Arc::new(Self {
            suite,
            options,
            masker,
            journal,
            clusters,
            namespaces: namespace::Namespaces::default(),
            histories: Arc::default(),
            schemas: vacuity::Schemas::default(),
            events,
            stop,
            setup_outputs: OnceLock::new(),
            shared_operators: OnceLock::new(),
            has_failed: AtomicBool::new(false),
            lacks_accounts: AtomicBool::new(false),
        })
    }

    /// The one way out of a run, so the place where secrets are masked.
    fn emit(&self, mut kind: EventKind) {
        self.masker.event(&mut kind);
        // With nobody listening, the run still has to clean up.
        let _ = self.events.send(Event {
            at: Moment::now(),
            kind,
        });
    }

    /// `None` for a cluster that goes with the run, in which nothing can be left.
    fn journal_for(&self, cluster: &Cluster) -> Option<Arc<Journal>> {
        let is_disposable =
            cluster.is_default() && matches!(self.options.cluster, DefaultCluster::Disposable(_));
        (!is_disposable).then(|| self.journal.clone())
    }

    /// What every test starts from: the settings, `$values`, and the outputs of `setup`.
    fn scope(&self) -> Scope {
        let mut scope = Scope::of_run(
            &self.suite.settings,
            &self.suite.values,
            self.clusters.clone(),
            self.options.timeout_scale,
        );
        for output in self.setup_outputs.get().into_iter().flatten() {
            scope.bind(&output.name, output.value.clone());
        }
        scope
    }

    /// Null if there are none.
    fn setup_outputs_by_name(&self) -> Value {
        let outputs = self.setup_outputs.get().into_iter().flatten();
        outputs.fold(Value::Null, |all, output| {
            all.with(&[&output.name], output.value.clone())
        })
    }

    fn parallel(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        if self.options.pause_on_failure.is_some() {
            1
        } else {
            self.suite
                .settings
                .parallel
                .unwrap_or_else(cores)
                .min(1 << 20)
        }
    }
}

/// Runs the suite. Once `stop` is cancelled no test starts, and those that are running go on to
/// `finally` and cleanup. The caller sends `RunFinished`, since only it knows of signals.
pub async fn run(
    suite: Suite,
    options: Options,
    journal: Arc<Journal>,
    events: UnboundedSender<Event>,
    stop: CancellationToken,
) -> Summary {
    schedule::run(Run::new(suite, options, journal, events, stop)).await
}

/// For `kerf assert`: runs a suite's `setup`, which must make nothing, and gives its failures.
pub async fn run_setup_alone(suite: Suite, options: Options, namespace: &str) -> Vec<Diagnostic> {
    let (events, _) = tokio::sync::mpsc::unbounded_channel();
    let run = Run::new(
        suite,
        options,
        Arc::default(),
        events,
        CancellationToken::new(),
    );
    setup::SuiteFixture::run_alone(&run, namespace).await
}

fn interrupted() -> Diagnostic {
    Diagnostic::error("the run was interrupted")
}

/// Turns a panic into a failure.
async fn unwinding<T>(work: impl Future<Output = T>) -> Result<T, Diagnostic> {
    futures::FutureExt::catch_unwind(std::panic::AssertUnwindSafe(work))
        .await
        .map_err(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Diagnostic::error(format!(
                "a bug in kerf stopped this test: {}",
                message.unwrap_or("it panicked")
            ))
            .help("please report it, with this test")
        })
}
