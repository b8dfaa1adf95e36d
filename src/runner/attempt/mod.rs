//! One attempt at a test. An [`AttemptRunner`] owns all of its state, and is the [`Performer`] that
//! the walk of steps drives.

mod earlier;
mod lifecycle;
mod operators;
mod state;

use std::ops::Range;
use std::sync::Arc;

use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::collect::{self, Gathered};
use super::invariants::Invariants;
use super::ops::{self, OperationReport};
use super::secrets;
use crate::clock::Moment;
use crate::event::{Attempt, EventKind, Failure, OperationResult, Outcome, Phase, StepResult};
use crate::evidence::{Fingerprints, Inputs, Outputs, When};
use crate::ownership::{Cleaner, Owned};
use crate::scope::{Limit, Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Operation, Semantics, Test, TimeoutKind};
use crate::walk::{Performed, Performer, Position};
pub(super) use earlier::EarlierAttempts;
pub use lifecycle::Ended;
pub(super) use lifecycle::run_attempt;
use operators::RequestsNeeded;
pub(super) use state::{AttemptState, TransitionReader};

pub(super) struct AttemptRunner {
    /// The part that operations are lent.
    pub state: AttemptState,
    /// What is reported in the end.
    pub result: Attempt,
    pub cleaner: Cleaner,
    invariants: Invariants,
    /// By invariants and faults, which are declared before a step's own operator is.
    requests_needed: Vec<RequestsNeeded>,
    gathered: Option<Gathered>,
    /// Every operation's outputs, for the evidence.
    outputs: Vec<Outputs>,
}

impl AttemptRunner {
    pub fn new(state: AttemptState) -> Self {
        let result = Attempt {
            started: state.began,
            ..Attempt::default()
        };
        Self {
            state,
            result,
            cleaner: Cleaner::default(),
            invariants: Invariants::default(),
            requests_needed: Vec::new(),
            gathered: None,
            outputs: Vec::new(),
        }
    }

    /// Tells a terminal what is being waited for outside any operation.
    fn announce(&self, title: String, limit: Limit) {
        self.state.emit(EventKind::OperationStarted {
            test: self.state.info.id,
            title,
            timeout: Some(limit.duration),
        });
    }

    /// Runs an operation. Under `try`, the breach of an invariant or the exit of an operator stops
    /// it and takes its place.
    async fn run_guarded(
        &mut self,
        at: Position,
        operation: &Operation,
        scope: &Scope,
        stop: &CancellationToken,
    ) -> OperationReport {
        let mut running = Box::pin(ops::perform(
            &self.state,
            scope,
            operation,
            at,
            stop.clone(),
        ));
        tokio::select! {
            biased;
            breach = self.invariants.breach(&self.state), if at.phase == Phase::Try => {
                stop.cancel();
                let mut report = running.await;
                let interrupted = format!("this invariant interrupted `{}`", report.title);
                report.failures = vec![breach.detail(interrupted)];
                report
            }
            crash = self.state.operators.crashed(), if at.phase == Phase::Try => {
                stop.cancel();
                let mut report = running.await;
                let interrupted = format!("this interrupted `{}`", report.title);
                report.failures = vec![crash.detail(interrupted)];
                report
            }
            report = &mut running => {
                if !report.failures.is_empty() {
                    self.state.recording.blame(&report.blamed);
                }
                report
            }
        }
    }

    /// Adds an operation to its step's results, and tells the reporters.
    fn record(
        &mut self,
        at: Position,
        operation: &Operation,
        time: Range<Moment>,
        report: &OperationReport,
    ) {
        let Range {
            start: started,
            end: ended,
        } = time;
        let outcome = match (report.failures.first(), &report.skipped) {
            (Some(failure), _) => Outcome::Failed(failure.clone()),
            (None, Some(reason)) => Outcome::Skipped(reason.clone()),
            (None, None) => Outcome::Passed,
        };
        let result = Arc::new(OperationResult {
            phase: at.phase,
            kind: operation.action.name().to_owned(),
            title: report.title.clone(),
            started,
            ended,
            outcome,
            output: report.output.clone(),
            documents: report.documents.clone(),
        });
        let step = &mut self.result.steps[at.step];
        if !report.outputs.is_empty() && !report.is_private {
            let values = report
                .outputs
                .iter()
                .map(|output| (output.name.clone(), output.value.clone()));
            self.outputs.push(Outputs {
                step: at.step,
                operation: step.operations.len(),
                values: values.collect(),
            });
        }
        step.operations.push(result.clone());
        // A step's `cleanup` runs after the later steps, so it is no part of the step's own time.
        if at.phase != Phase::Cleanup {
            step.ended = ended;
        }
        self.state.emit(EventKind::OperationFinished {
            test: self.state.info.id,
            step: step.name.clone(),
            operation: result,
        });
    }

    /// Gathers the evidence of the first failure, before anything else can change the cluster.
    async fn investigate(&mut self, failure: &Failure) {
        let state = &self.state;
        // An operation that fails has had this done already.
        let mut operations = self.result.steps.iter().flat_map(|step| &step.operations);
        if !operations.any(|operation| matches!(operation.outcome, Outcome::Failed(_))) {
            secrets::learn_in_own_namespace(state).await;
        }
        // Whoever examines an attempt decides what its failure means.
        let is_news = failure.phase != Phase::Cleanup && state.variant.examiner.is_none();
        if is_news && !state.recording.is_untouched() {
            state.emit(EventKind::AttemptFailing {
                test: state.info.id,
                message: failure.diagnostic.message.clone(),
            });
        }
        if state.options().evidence.when != When::Never {
            let gathered = collect::gather(state).await;
            gathered.explain(state, failure, &mut self.result);
            self.gathered = Some(gathered);
        }
        if let Some(pause) = &state.options().pause_on_failure {
            state.notice(&failure.diagnostic);
            state.notice(&Diagnostic::note(
                "paused, with everything in place: press Enter to go on",
            ));
            state
                .stop()
                .run_until_cancelled(tokio::task::spawn_blocking(*pause))
                .await;
        }
    }

    /// The attempt as it is reported, with its evidence saved. `number` counts from 1. There is no
    /// `test` for `setup` and `teardown`.
    pub async fn finish(mut self, number: usize, test: Option<&Test>) -> Attempt {
        self.state.masker().attempt(&mut self.result);
        let is_wanted = self.has_failed() || self.state.options().evidence.when == When::Always;
        if let Some(gathered) = self.gathered.filter(|_| is_wanted) {
            let suite = self.state.suite();
            let inputs = Inputs {
                values: suite.values.clone(),
                outputs: self.outputs,
                setup_outputs: self.state.run.setup_outputs_by_name(),
                fingerprints: test
                    .map(|test| block_in_place(|| Fingerprints::of(test, &suite.files))),
            };
            match gathered
                .save(&self.state, number, self.result.clone(), inputs)
                .await
            {
                Ok(folder) => self.result.evidence = Some(folder),
                Err(problem) => self.state.notice(&problem),
            }
        }
        self.result
    }
}

impl Performer for AttemptRunner {
    fn begin_step(&mut self, name: String) -> usize {
        let now = Moment::now();
        self.result.steps.push(StepResult {
            name,
            started: now,
            ended: now,
            ..StepResult::default()
        });
        self.result.steps.len() - 1
    }

    fn skip_step(&mut self, step: usize, reason: String) {
        self.result.steps[step].skip_reason = Some(reason);
    }

    async fn perform(&mut self, at: Position, operation: &Operation, scope: &Scope) -> Performed {
        // After a signal, only the blocks that put things back still run.
        let stop = match at.phase {
            Phase::Finally | Phase::Cleanup => CancellationToken::new(),
            Phase::Start | Phase::Try | Phase::Catch => self.state.stop().child_token(),
        };
        if stop.is_cancelled() && at.phase == Phase::Catch {
            return Performed::Interrupted;
        }
        let started = Moment::now();
        let report = self.run_guarded(at, operation, scope, &stop).await;
        let ended = Moment::now();
        secrets::learn_for_report(&self.state, scope, &report).await;
        self.record(at, operation, started..ended, &report);
        if report.failures.is_empty() {
            return Performed::Passed(report.outputs);
        }
        let performed = if stop.is_cancelled() {
            Performed::Interrupted
        } else {
            Performed::Failed
        };
        for failure in report.failures {
            self.fail(at.phase, Some(at.step), failure).await;
        }
        performed
    }

    async fn fail(&mut self, phase: Phase, step: Option<usize>, diagnostic: Diagnostic) {
        let is_first = !self.has_failed();
        let step = step.map(|step| self.result.steps[step].name.clone());
        let failure = Failure {
            at: Moment::now(),
            phase,
            step,
            diagnostic,
        };
        self.result.failures.push(failure.clone());
        if is_first && !self.state.stop().is_cancelled() {
            self.investigate(&failure).await;
        }
    }

    fn has_failed(&self) -> bool {
        !self.result.failures.is_empty()
    }

    async fn declare_invariants(
        &mut self,
        place: Place,
        invariants: &[Operation],
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        for (invariant, id) in invariants.iter().zip(1..) {
            let mut scope = scope.clone();
            if let Ok(None) = scope.enter_operation(invariant, id) {
                self.requests_needed
                    .extend(self.state.requests_needed(invariant, &scope));
            }
        }
        let declaring = self
            .invariants
            .declare(&self.state, invariants, scope, place);
        self.state.unless_stopped(declaring).await
    }

    async fn open_invariants(&mut self) -> Result<(), Diagnostic> {
        self.state
            .unless_stopped(self.invariants.open(&self.state))
            .await
    }

    async fn close_invariants(&mut self, place: Place) -> Result<(), Diagnostic> {
        self.state
            .unless_stopped(self.invariants.close(&self.state, place))
            .await
    }

    fn forget_invariants(&mut self, place: Place) {
        self.invariants.forget(place);
    }

    async fn delete_created(&mut self, step: usize, scope: &Scope) {
        let limit = scope.limit(TimeoutKind::Cleanup, None);
        let created = self.state.inventory().take_step(step);
        for owned in created {
            let object = match owned {
                Owned::Object(object) => object,
                Owned::Fixture(fixture) => {
                    if let Err(failure) = fixture.stop(limit).await {
                        self.fail(Phase::Cleanup, Some(step), failure).await;
                    }
                    continue;
                }
            };
            let cluster = object.cluster.clone();
            let target = object.target.clone();
            self.announce(format!("clean up {target}"), limit);
            // KUTTL's tests create objects in any order, so one may wait for another that is
            // deleted later. The wait for the namespace covers them all.
            if scope.semantics == Semantics::Kuttl
                && self.state.goes_with_namespace(&cluster, &target)
            {
                self.cleaner.begin_removal(object, limit).await;
                continue;
            }
            if let Err(failure) = self.cleaner.remove(object, limit).await {
                self.state.recording.blame_object(&cluster, &target);
                self.fail(Phase::Cleanup, Some(step), failure).await;
            }
        }
    }
}
