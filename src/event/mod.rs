//! The typed, ordered stream of what happened in a run. Every report and the exit code are made
//! from it.
//!
//! Text in an event has had secrets masked, but is otherwise raw: whoever shows it must escape it.

mod exploration;
mod info;
mod result;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::Moment;
use crate::source::Diagnostic;
pub use exploration::{Exploration, PlanInfo};
pub use result::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub at: Moment,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    tag = "event",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum EventKind {
    RunStarted {
        /// How many `TestFinished` events will follow for tests proper.
        tests: usize,
    },
    /// `kerf explore` has run the tests undisturbed, and a `TestFinished` will follow for each plan.
    Planned {
        plans: usize,
        budget_left: Option<Duration>,
    },
    /// Once for each attempt. A skipped test may finish without having started.
    TestStarted {
        test: Arc<TestInfo>,
        /// Counted from 1.
        attempt: usize,
    },
    OperationStarted {
        test: TestId,
        /// Such as `assert ConfigMap settings`.
        title: String,
        timeout: Option<Duration>,
    },
    OperationFinished {
        test: TestId,
        step: String,
        operation: Arc<OperationResult>,
    },
    /// The first failure of an attempt, told at once. `catch`, `finally` and cleanup are still to
    /// come.
    AttemptFailing {
        test: TestId,
        message: String,
    },
    AttemptFailedWillRetry {
        test: Arc<TestInfo>,
        attempt: Arc<Attempt>,
    },
    /// Also sent for the run's own set-up or teardown, but only if that failed.
    TestFinished {
        result: Arc<TestResult>,
    },
    /// A warning or a note, which changes no verdict.
    Notice {
        test: Option<TestId>,
        diagnostic: Diagnostic,
    },
    Interrupted {
        signal: i32,
    },
    /// The last event.
    RunFinished {
        summary: Summary,
    },
}
