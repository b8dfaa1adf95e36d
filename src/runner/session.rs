//! A run whose jobs are not known in advance: its caller chooses each attempt by how the ones
//! before it went, and decides the verdicts.

use std::sync::Arc;

use futures::future::join_all;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use super::attempt::Ended;
use super::schedule::Schedule;
use super::{Options, Run, Variant};
use crate::event::{Event, EventKind, Summary, TestInfo, TestResult};
use crate::mask::Masker;
use crate::operator::Operator;
use crate::ownership::Journal;
use crate::source::Diagnostic;
use crate::spec::{Case, Suite};

pub struct Session {
    run: Arc<Run>,
    schedule: Schedule,
}

impl Session {
    /// Runs `setup`. From then on the session has to be closed.
    pub async fn open(
        suite: Suite,
        options: Options,
        journal: Arc<Journal>,
        events: UnboundedSender<Event>,
        stop: CancellationToken,
    ) -> Self {
        let tests = suite.cases.len();
        let run = Run::new(suite, options, journal, events, stop);
        Self {
            schedule: Schedule::open(run.clone(), tests).await,
            run,
        }
    }

    /// Runs `teardown`.
    pub async fn close(self) -> Summary {
        self.schedule.close().await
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

    pub fn emit(&self, event: EventKind) {
        self.run.emit(event);
    }

    pub fn notice(&self, diagnostic: Diagnostic) {
        self.emit(EventKind::Notice {
            test: None,
            diagnostic,
        });
    }

    pub fn is_interrupted(&self) -> bool {
        self.run.stop.is_cancelled()
    }

    /// Why no further attempt is to start.
    pub fn skip_reason(&self) -> Option<&'static str> {
        self.schedule.skip_reason()
    }

    /// One attempt, from its namespace to the end of its cleanup.
    pub async fn attempt(&self, case: &Case, info: &Arc<TestInfo>, variant: Variant) -> Ended {
        self.schedule.run_variant(case, info, variant).await
    }

    /// Kills the processes of `setup`, which the next attempt starts afresh.
    pub async fn kill_operators(&self) {
        let operators = self.run.shared_operators.get().into_iter().flatten();
        join_all(
            operators
                .filter_map(Operator::as_process)
                .map(|process| process.discard()),
        )
        .await;
    }

    /// Counts and reports a verdict.
    pub fn finish(&self, result: TestResult) {
        self.schedule.finish(result);
    }
}
