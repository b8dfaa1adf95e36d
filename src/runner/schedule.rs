//! Which test runs when: those that are not concurrent first and alone, then the others as workers
//! and locks allow.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

use super::Run;
use super::attempt::{Ended, attempt};
use super::setup::Frame;
use crate::clock::Moment;
use crate::event::{
    Attempt, EventKind, Failure, Phase, Summary, TestId, TestInfo, TestResult, Verdict,
};
use crate::evidence::When;
use crate::source::Diagnostic;
use crate::spec::Case;
use crate::sync::locked;

type Lock = Arc<tokio::sync::Mutex<()>>;

struct Schedule {
    run: Arc<Run>,
    workers: Arc<Semaphore>,
    /// By name. They are always taken in this order, so no two tests can wait for each other.
    locks: BTreeMap<String, Lock>,
    /// One for each case, so that its rounds never overlap.
    turns: Vec<Lock>,
    summary: Mutex<Summary>,
    setup_failed: bool,
}

/// The right to run.
pub struct Worker {
    run: Arc<Run>,
    held: Option<(OwnedMutexGuard<()>, OwnedSemaphorePermit)>,
    /// No attempt follows this one.
    is_last_chance: bool,
}

impl Worker {
    /// The next test must know of a failure before it starts, for `--fail-fast`.
    pub fn release(&mut self, has_failed: bool) {
        self.run
            .has_failed
            .fetch_or(has_failed && self.is_last_chance, Ordering::Relaxed);
        self.held = None;
    }
}

pub(super) async fn run(run: Arc<Run>) -> Summary {
    let cases = &run.suite.cases;
    let rounds = run.suite.settings.repeat_count;
    let started = Moment::now();
    run.emit(EventKind::RunStarted {
        tests: cases.len().saturating_mul(rounds),
    });
    let info = |round: usize, index: usize| {
        TestInfo::of(
            &cases[index],
            TestId((round - 1) * cases.len() + index + 1),
            (rounds > 1).then_some(round),
        )
    };
    if run.options.evidence.when != When::Never
        && let Err(diagnostic) = run
            .options
            .evidence
            .store
            .retire((0..cases.len()).map(|index| info(1, index)))
    {
        run.emit(EventKind::Notice {
            test: None,
            diagnostic,
        });
    }
    let frame = if cases.iter().all(|case| case.test.spec.skip) {
        None
    } else {
        Some(Frame::open(&run).await)
    };
    let _ = run
        .setup_outputs
        .set(frame.iter().flat_map(Frame::outputs).cloned().collect());
    let schedule = Schedule {
        run: run.clone(),
        workers: Arc::new(Semaphore::new(run.parallel())),
        locks: cases
            .iter()
            .flat_map(|case| &case.test.spec.locks)
            .map(|name| (name.clone(), Lock::default()))
            .collect(),
        turns: cases.iter().map(|_| Lock::default()).collect(),
        summary: Mutex::new(Summary {
            started,
            ..Summary::default()
        }),
        setup_failed: frame.as_ref().is_some_and(Frame::has_failed),
    };
    let (concurrent, serial): (Vec<usize>, Vec<usize>) =
        (0..cases.len()).partition(|index| cases[*index].is_concurrent());
    let mut running = FuturesUnordered::new();
    for round in 1..=rounds {
        for index in &serial {
            while running.next().await.is_some() {}
            schedule.test(*index, info(round, *index)).await;
        }
        running.extend(
            concurrent
                .iter()
                .map(|index| schedule.test(*index, info(round, *index))),
        );
        // Rounds overlap only so far that namespaces can drain meanwhile.
        while running.len() > concurrent.len().max(256) {
            running.next().await;
        }
    }
    while running.next().await.is_some() {}
    if let Some(frame) = frame
        && let Some(result) = frame.close(&run).await
    {
        schedule.finish(result);
    }
    Summary {
        ended: Moment::now(),
        ..locked(&schedule.summary).clone()
    }
}

impl Schedule {
    async fn test(&self, index: usize, info: TestInfo) {
        let case = &self.run.suite.cases[index];
        let info = Arc::new(info);
        if case.test.spec.skip {
            return self.finish(TestResult::skipped(info, "it has `skip: true`"));
        }
        let mut locks = Vec::new();
        for name in BTreeSet::from_iter(&case.test.spec.locks) {
            locks.push(self.locks[name].lock().await);
        }
        let retries = case
            .test
            .spec
            .retries
            .unwrap_or(self.run.suite.settings.retries);
        let mut attempts: Vec<Arc<Attempt>> = Vec::new();
        loop {
            let held = (
                self.turns[index].clone().lock_owned().await,
                self.workers.clone().acquire_owned().await,
            );
            let worker = Worker {
                run: self.run.clone(),
                held: held.1.ok().map(|permit| (held.0, permit)),
                is_last_chance: attempts.len() >= retries,
            };
            let ended = match self.skip_reason() {
                Some(reason) => Ended::Skipped(reason.to_owned()),
                None => self.attempt(case, &info, attempts.len() + 1, worker).await,
            };
            let attempt: Arc<Attempt> = match ended {
                Ended::Skipped(reason) if attempts.is_empty() => {
                    return self.finish(TestResult::skipped(info, reason));
                }
                Ended::Skipped(_) => break,
                Ended::Ran(attempt) => attempt.into(),
            };
            attempts.push(attempt.clone());
            if attempt.failures.is_empty()
                || attempts.len() > retries
                || self.skip_reason().is_some()
            {
                break;
            }
            self.run.emit(EventKind::AttemptFailedWillRetry {
                test: info.clone(),
                attempt,
            });
        }
        self.finish(TestResult::of_attempts(info, attempts));
    }

    /// In a task of its own, so that an expression that blocks holds up no other test.
    async fn attempt(
        &self,
        case: &Case,
        info: &Arc<TestInfo>,
        number: usize,
        mut worker: Worker,
    ) -> Ended {
        self.run.emit(EventKind::TestStarted {
            test: info.clone(),
            attempt: number,
        });
        let run = self.run.clone();
        let case = case.clone();
        let info = info.clone();
        let started = Moment::now();
        let task = tokio::spawn(async move {
            let ended = Box::pin(attempt(&run, &case, info, number, &mut worker)).await;
            worker.release(matches!(&ended, Ended::Ran(attempt) if !attempt.failures.is_empty()));
            ended
        });
        task.await.unwrap_or_else(|error| {
            let ended = Moment::now();
            let diagnostic = Diagnostic::error(format!("a bug in kerf stopped this test: {error}"));
            let failures = vec![Failure {
                at: ended,
                phase: Phase::Cleanup,
                step: None,
                diagnostic,
            }];
            Ended::Ran(Box::new(Attempt {
                started,
                ended,
                failures,
                ..Attempt::default()
            }))
        })
    }

    /// Why no further attempt is to start.
    fn skip_reason(&self) -> Option<&'static str> {
        let failed_fast =
            self.run.suite.settings.fail_fast && self.run.has_failed.load(Ordering::Relaxed);
        let reasons = [
            (self.run.stop.is_cancelled(), "the run was interrupted"),
            (self.setup_failed, "the run's setup failed"),
            (
                failed_fast,
                "an earlier test failed, and --fail-fast is set",
            ),
        ];
        reasons
            .into_iter()
            .find(|(holds, _)| *holds)
            .map(|(_, reason)| reason)
    }

    fn finish(&self, result: TestResult) {
        self.run
            .has_failed
            .fetch_or(result.verdict == Verdict::Failed, Ordering::Relaxed);
        locked(&self.summary).count(result.verdict);
        self.run.emit(EventKind::TestFinished {
            result: Arc::new(result),
        });
    }
}
