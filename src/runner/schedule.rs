//! Which test runs when: those that are not concurrent first and alone, then the others as workers
//! and locks allow.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

use super::attempt::{EarlierAttempts, Ended, run_attempt};
use super::setup::SuiteFixture;
use super::{Run, Variant};
use crate::clock::Moment;
use crate::event::{
    Attempt, EventKind, Failure, Phase, Summary, TestId, TestInfo, TestResult, Verdict,
};
use crate::evidence::When;
use crate::scope::with_read_limits;
use crate::source::Diagnostic;
use crate::spec::Case;
use crate::sync::locked;

/// Rounds overlap by at most this many tests, which is enough for namespaces to go meanwhile.
const MOST_PENDING: usize = 256;

type Lock = Arc<tokio::sync::Mutex<()>>;

/// One round of one case: what gets a verdict, after one attempt or several.
#[derive(Clone, Copy)]
struct Job {
    /// An index into the suite's cases.
    case: usize,
    /// Counted from 1.
    round: usize,
}

impl Job {
    fn info(self, run: &Run) -> TestInfo {
        let cases = &run.suite.cases;
        let id = TestId((self.round - 1) * cases.len() + self.case + 1);
        let is_repeated = run.suite.settings.repeat_count > 1;
        TestInfo::of(&cases[self.case], id, is_repeated.then_some(self.round))
    }
}

pub(super) struct Schedule {
    run: Arc<Run>,
    workers: Arc<Semaphore>,
    /// By name. They are always taken in this order, so no two tests can wait for each other.
    locks: BTreeMap<String, Lock>,
    /// One for each case, so that its rounds never overlap.
    case_locks: Vec<Lock>,
    summary: Mutex<Summary>,
    /// `None` if every test is skipped.
    fixture: Mutex<Option<SuiteFixture>>,
    has_setup_failed: bool,
}

/// The right to run.
pub struct Worker {
    run: Arc<Run>,
    case_lock: Option<OwnedMutexGuard<()>>,
    permit: Option<OwnedSemaphorePermit>,
    is_last_attempt: bool,
}

impl Worker {
    /// Lets the next test start, which for `--fail-fast` must know of a failure by then.
    pub fn release(&mut self, has_failed: bool) {
        if has_failed && self.is_last_attempt {
            self.run.has_failed.store(true, Ordering::Relaxed);
        }
        self.case_lock = None;
        self.permit = None;
    }
}

pub(super) async fn run(run: Arc<Run>) -> Summary {
    let suite = &run.suite;
    let tests = suite
        .cases
        .len()
        .saturating_mul(suite.settings.repeat_count);
    let schedule = Schedule::open(run, tests).await;
    schedule.run_rounds().await;
    schedule.close().await
}

/// Removes what earlier runs of these tests left, lest it be taken for this run's.
fn retire_evidence(run: &Run) {
    let evidence = &run.options.evidence;
    if evidence.when == When::Never {
        return;
    }
    let tests = (0..run.suite.cases.len()).map(|case| Job { case, round: 1 }.info(run));
    if let Err(diagnostic) = evidence.store.retire(tests) {
        run.emit(EventKind::Notice {
            test: None,
            diagnostic,
        });
    }
}

impl Schedule {
    /// Announces this many tests, and runs `setup`.
    pub async fn open(run: Arc<Run>, tests: usize) -> Self {
        let started = Moment::now();
        let cases = &run.suite.cases;
        run.emit(EventKind::RunStarted { tests });
        retire_evidence(&run);

        let mut fixture = None;
        if cases.iter().any(|case| !case.test.spec.skip) {
            fixture = Some(SuiteFixture::set_up(&run).await);
        }
        let lock_names = cases.iter().flat_map(|case| &case.test.spec.locks);
        Self {
            run: run.clone(),
            workers: Arc::new(Semaphore::new(run.parallel())),
            locks: lock_names
                .map(|name| (name.clone(), Lock::default()))
                .collect(),
            case_locks: cases.iter().map(|_| Lock::default()).collect(),
            summary: Mutex::new(Summary {
                started,
                ..Summary::default()
            }),
            has_setup_failed: fixture.as_ref().is_some_and(SuiteFixture::has_failed),
            fixture: Mutex::new(fixture),
        }
    }

    pub async fn close(self) -> Summary {
        let fixture = locked(&self.fixture).take();
        if let Some(fixture) = fixture
            && let Some(result) = fixture.tear_down(&self.run).await
        {
            self.finish(result);
        }
        Summary {
            ended: Moment::now(),
            operators: self.run.options.usages.tallies(),
            ..locked(&self.summary).clone()
        }
    }

    /// One attempt that gets no verdict here. The caller runs nothing beside it, so it takes no lock.
    pub async fn run_variant(&self, case: &Case, info: &Arc<TestInfo>, variant: Variant) -> Ended {
        let worker = Worker {
            run: self.run.clone(),
            case_lock: None,
            permit: None,
            is_last_attempt: false,
        };
        self.attempt(case, info, 1, EarlierAttempts::default(), variant, worker)
            .await
    }

    async fn run_rounds(&self) {
        let cases = &self.run.suite.cases;
        let (concurrent, serial): (Vec<usize>, Vec<usize>) =
            (0..cases.len()).partition(|index| cases[*index].is_concurrent());
        let mut pending = FuturesUnordered::new();
        for round in 1..=self.run.suite.settings.repeat_count {
            for &case in &serial {
                while pending.next().await.is_some() {}
                self.run_job(Job { case, round }).await;
            }
            for &case in &concurrent {
                pending.push(self.run_job(Job { case, round }));
            }
            while pending.len() > concurrent.len().max(MOST_PENDING) {
                pending.next().await;
            }
        }
        while pending.next().await.is_some() {}
    }

    async fn run_job(&self, job: Job) {
        let case = &self.run.suite.cases[job.case];
        let info = Arc::new(job.info(&self.run));
        if case.test.spec.skip {
            return self.finish(TestResult::skipped(info, "it has `skip: true`"));
        }
        let mut held_locks = Vec::new();
        for name in BTreeSet::from_iter(&case.test.spec.locks) {
            held_locks.push(self.locks[name].lock().await);
        }
        let retries = case
            .test
            .spec
            .retries
            .unwrap_or(self.run.suite.settings.retries);
        let earlier = EarlierAttempts::default();
        let mut attempts: Vec<Arc<Attempt>> = Vec::new();
        loop {
            let worker = self.await_worker(job, attempts.len() >= retries).await;
            let ended = match self.skip_reason() {
                Some(reason) => Ended::Skipped(reason.to_owned()),
                None => {
                    self.attempt(
                        case,
                        &info,
                        attempts.len() + 1,
                        earlier.clone(),
                        Variant::default(),
                        worker,
                    )
                    .await
                }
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

    async fn await_worker(&self, job: Job, is_last_attempt: bool) -> Worker {
        let case_lock = self.case_locks[job.case].clone().lock_owned().await;
        let permit = self.workers.clone().acquire_owned().await.ok();
        Worker {
            run: self.run.clone(),
            case_lock: Some(case_lock),
            permit,
            is_last_attempt,
        }
    }

    /// In a task of its own, so that an expression that blocks holds up no other test.
    async fn attempt(
        &self,
        case: &Case,
        info: &Arc<TestInfo>,
        number: usize,
        earlier: EarlierAttempts,
        variant: Variant,
        mut worker: Worker,
    ) -> Ended {
        self.run.emit(EventKind::TestStarted {
            test: info.clone(),
            attempt: number,
        });
        let started = Moment::now();
        let run = self.run.clone();
        let case = case.clone();
        let info = info.clone();
        let task = tokio::spawn(async move {
            let attempt = Box::pin(run_attempt(
                &run,
                &case,
                info,
                number,
                earlier,
                variant,
                &mut worker,
            ));
            let ended = with_read_limits(run.stop.clone(), attempt).await;
            worker.release(matches!(&ended, Ended::Ran(attempt) if !attempt.failures.is_empty()));
            ended
        });
        task.await.unwrap_or_else(|error| {
            let ended = Moment::now();
            let failure = Failure {
                at: ended,
                phase: Phase::Cleanup,
                step: None,
                diagnostic: Diagnostic::error(format!("a bug in kerf stopped this test: {error}")),
            };
            Ended::Ran(Box::new(Attempt {
                started,
                ended,
                failures: vec![failure],
                ..Attempt::default()
            }))
        })
    }

    /// Why no further attempt is to start.
    pub fn skip_reason(&self) -> Option<&'static str> {
        if self.run.stop.is_cancelled() {
            Some("the run was interrupted")
        } else if self.has_setup_failed {
            Some("the run's setup failed")
        } else if self.run.suite.settings.fail_fast && self.run.has_failed.load(Ordering::Relaxed) {
            Some("an earlier test failed, and --fail-fast is set")
        } else {
            None
        }
    }

    pub fn finish(&self, result: TestResult) {
        if result.verdict == Verdict::Failed {
            self.run.has_failed.store(true, Ordering::Relaxed);
        }
        locked(&self.summary).add(&result);
        self.run.emit(EventKind::TestFinished {
            result: Arc::new(result),
        });
    }
}
