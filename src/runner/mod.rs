//! Schedules tests, runs their steps and cleans up after them. It tells what happens as events, and
//! never prints.

mod attempt;
mod collect;
mod flow;
mod invariants;
mod namespace;
mod ops;
mod recording;
mod requires;
mod schedule;
mod setup;
mod state;
mod window;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::clock::Moment;
use crate::cluster::{Cluster, Target};
use crate::event::{Event, EventKind, Summary};
use crate::evidence::Policy;
use crate::mask::Masker;
use crate::ownership::{CreatedObject, Journal};
use crate::scope::{DefaultCluster, Pool};
use crate::source::Diagnostic;
use crate::spec::Suite;
use crate::value::Value;

/// What a run is told beyond its suite.
pub struct Options {
    pub cluster: DefaultCluster,
    /// Folders to put first on scripts' PATH.
    pub tools: Vec<PathBuf>,
    /// Variables for scripts.
    pub env: Vec<(String, OsString)>,
    pub evidence: Policy,
    /// A pause before each operation.
    pub pace: Duration,
    pub timeout_scale: f64,
    pub keep_failed: bool,
    pub fail_early: bool,
    pub strict: bool,
    pub pause_on_failure: bool,
}

/// What all the tests of a run share.
struct Run {
    suite: Suite,
    options: Options,
    masker: Masker,
    journal: Arc<Journal>,
    clusters: Arc<Pool>,
    namespaces: namespace::Namespaces,
    histories: recording::SharedHistories,
    events: UnboundedSender<Event>,
    stop: CancellationToken,
    /// The outputs of `setup` that every test sees.
    setup_outputs: OnceLock<Vec<(String, Value)>>,
    /// A test has failed for good.
    has_failed: AtomicBool,
    /// A new namespace has gone without its ServiceAccount, so no controller makes them.
    lacks_accounts: AtomicBool,
}

impl Run {
    fn emit(&self, kind: EventKind) {
        // With nobody listening, the run still has to clean up.
        let _ = self.events.send(Event {
            at: Moment::now(),
            kind,
        });
    }

    /// Notes an object before its create is sent. One that goes with something else that is
    /// journalled, or that is never to be deleted, needs no `journalling`.
    fn intend(&self, cluster: &Arc<Cluster>, target: &Target, journalling: bool) -> CreatedObject {
        let is_disposable = cluster.name().is_empty()
            && matches!(self.options.cluster, DefaultCluster::Disposable(_));
        let journal = (journalling && !is_disposable).then_some(&self.journal);
        CreatedObject::intend(journal, cluster, target)
    }

    fn parallel(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        if self.options.pause_on_failure {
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
    let masker = Masker::default();
    let clusters = Arc::new(Pool::new(&options.cluster, masker.clone()));
    let (namespaces, histories, setup_outputs, has_failed, lacks_accounts) = Default::default();
    let run = Run {
        suite,
        options,
        masker,
        journal,
        clusters,
        namespaces,
        histories,
        events,
        stop,
        setup_outputs,
        has_failed,
        lacks_accounts,
    };
    schedule::run(Arc::new(run)).await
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
