//! Consumers of the event stream: the console, report files, the event log and GitHub's job
//! summary.
//!
//! Nothing here knows of the runner or the cluster.

mod console;
mod event_log;
mod failure;
mod files;
pub mod github;
mod job_summary;
mod json;
pub mod junit;
mod kuttl;
mod live;
mod origin;
mod outline;
pub mod outstanding;
mod rerun;
#[cfg(test)]
mod tests;
mod text;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use crate::clock::Moment;
use crate::event::{
    Attempt, Event, EventKind, Failure, Phase, Summary, TestId, TestInfo, TestResult, Verdict,
};
use crate::source::Diagnostic;
pub use console::Detail;
pub use files::{Destination, Format, create};
pub use job_summary::{JobSummary, Row};
pub use origin::{Origin, ShardOrigin};
pub use rerun::{Flag, FlagKind, Rerun, TestIndex, TestKey, Words, quote, quote_path};
pub use text::{label, one_line};

/// What to report, and where.
pub struct Options {
    pub detail: Detail,
    /// Whether a terminal may show what is running. Off where something else writes to it during
    /// the run.
    pub live: bool,
    pub files: Vec<Destination>,
    pub events: Option<PathBuf>,
    pub fail_on_flaky: bool,
    pub rerun: Rerun,
    /// The tests that are to run.
    pub tests: Vec<TestKey>,
    /// The folders in which they were looked for.
    pub roots: Vec<String>,
    pub origin: Origin,
}

/// What all reporters and the exit code must agree on. Nothing else decides what fails a run.
struct Policy {
    fail_on_flaky: bool,
    rerun: Rerun,
    origin: Origin,
}

impl Policy {
    fn is_failure(&self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Failed => true,
            Verdict::Flaky => self.fail_on_flaky,
            Verdict::Passed | Verdict::Skipped => false,
        }
    }

    fn fails(&self, result: &TestResult) -> bool {
        self.is_failure(result.verdict)
    }

    fn fails_for_flakiness(&self, summary: &Summary) -> bool {
        summary.flaky > 0 && self.is_failure(Verdict::Flaky)
    }

    fn fails_run(&self, summary: &Summary) -> bool {
        summary.failed > 0
            || summary.objects_left > 0
            || summary.signal.is_some()
            || self.fails_for_flakiness(summary)
    }
}

trait Reporter: Send {
    /// Called once, before any event.
    fn start(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn handle(&mut self, event: &Event) -> io::Result<()>;

    /// Takes a failure that stands for what broke the run outside any test.
    fn broken(&mut self, _stand_in: &TestResult) {}

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Hands each event to every reporter. One that fails is dropped, and the others go on.
pub struct Reporters {
    /// Each under the name by which the user would miss it.
    working: Vec<(String, Box<dyn Reporter>)>,
    lost: Vec<Diagnostic>,
    policy: Arc<Policy>,
    /// Whether the reports hold a failure.
    show_failure: bool,
    /// Whether the run has reached its end, and passed.
    has_passed: bool,
}

impl Reporters {
    pub fn new(options: Options) -> Self {
        let policy = Arc::new(Policy {
            fail_on_flaky: options.fail_on_flaky,
            rerun: options.rerun,
            origin: options.origin,
        });
        let mut working: Vec<(String, Box<dyn Reporter>)> = Vec::new();
        if let Some(path) = github::summary_path() {
            let name = format!("the job summary {}", path.display());
            working.push((
                name,
                Box::new(job_summary::Writer::new(path, policy.clone())),
            ));
        }
        if let Some(path) = options.events {
            working.push((
                format!("the event log {}", path.display()),
                Box::new(event_log::EventLog::new(path)),
            ));
        }
        for file in options.files {
            working.push((
                format!("the report {}", file.path.display()),
                file.reporter(policy.clone()),
            ));
        }
        let outstanding = outstanding::Keeper::new(options.tests, options.roots, policy.clone());
        working.push(("the list of failed tests".to_owned(), Box::new(outstanding)));
        let console = console::Console::on_stdout(
            options.detail,
            options.live,
            github::Actions::detect(),
            policy.clone(),
        );
        working.push(("to standard output".to_owned(), Box::new(console)));
        Self::of(working, policy)
    }

    fn of(working: Vec<(String, Box<dyn Reporter>)>, policy: Arc<Policy>) -> Self {
        let mut reporters = Self {
            working,
            lost: Vec::new(),
            policy,
            show_failure: false,
            has_passed: false,
        };
        reporters.each(|reporter| reporter.start());
        reporters
    }

    pub fn handle(&mut self, event: &Event) {
        match &event.kind {
            EventKind::TestFinished { result } => self.show_failure |= self.policy.fails(result),
            EventKind::RunFinished { summary } => self.has_passed = !self.policy.fails_run(summary),
            _ => {}
        }
        self.each(|reporter| reporter.handle(event));
    }

    /// Adds a failure that is no test's, such as a cluster that never came up, to the reports. It
    /// prints nothing.
    pub fn broken(&mut self, problem: &Diagnostic) {
        self.show_failure = true;
        let stand_in = stand_in(problem.clone());
        self.each(|reporter| {
            reporter.broken(&stand_in);
            Ok(())
        });
    }

    /// The same as [`Self::broken`], unless the reports hold a failure already.
    pub fn ensure_failure(&mut self, problem: &Diagnostic) {
        if !self.show_failure {
            self.broken(problem);
        }
    }

    pub fn has_passed(&self) -> bool {
        self.has_passed && !self.show_failure
    }

    /// Writes the report files, and gives a diagnostic for each report that was lost.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        if !self.has_passed && !self.show_failure {
            self.broken(&cut_short());
        }
        self.each(|reporter| reporter.finish());
        self.lost
    }

    fn each(&mut self, mut work: impl FnMut(&mut dyn Reporter) -> io::Result<()>) {
        self.working.retain_mut(|(name, reporter)| {
            let problem = match catch_unwind(AssertUnwindSafe(|| work(reporter.as_mut()))) {
                Ok(Ok(())) => return true,
                Ok(Err(error)) => Diagnostic::error(format!("cannot write {name}: {error}"))
                    .help("check that the place can be written to and has room"),
                Err(_) => {
                    Diagnostic::error(format!("cannot write {name}: a bug in kerf stopped it"))
                }
            };
            self.lost.push(problem);
            false
        });
    }
}

fn cut_short() -> Diagnostic {
    Diagnostic::error("the run was stopped before its end")
}

/// A failed test named `run`, which keeps the reports of a broken run from being green.
fn stand_in(diagnostic: Diagnostic) -> TestResult {
    let at = Moment::now();
    let test = TestInfo {
        id: TestId::RUN,
        name: "run".to_owned(),
        concurrent: true,
        ..TestInfo::default()
    };
    let failures = vec![Failure {
        at,
        phase: Phase::Start,
        step: None,
        diagnostic,
    }];
    let attempt = Attempt {
        started: at,
        ended: at,
        failures,
        ..Attempt::default()
    };
    TestResult::of_attempts(Arc::new(test), vec![Arc::new(attempt)])
}
