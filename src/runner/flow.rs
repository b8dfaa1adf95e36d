//! The course of one attempt: blocks of operations, and the results and failures that they leave.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::collect::{self, Gathered};
use super::invariants::Invariants;
use super::ops::{self, Position};
use super::state::AttemptState;
use crate::clock::Moment;
use crate::event::{Attempt, EventKind, Failure, OperationResult, Outcome, Phase, StepResult};
use crate::evidence::{Outputs, When};
use crate::ownership::Cleaner;
use crate::scope::{Limit, Scope};
use crate::source::Diagnostic;
use crate::spec::{Operation, OutputScope};
use crate::value::Value;

pub(super) struct Flow {
    pub trial: AttemptState,
    pub attempt: Attempt,
    pub gathered: Option<Gathered>,
    /// Every operation's outputs, for the evidence.
    pub outputs: Vec<Outputs>,
    /// The outputs with `scope: test`, in order.
    pub lasting: Vec<(String, Value)>,
    pub cleaner: Cleaner,
}

/// A list of operations, and where it stands.
#[derive(Clone, Copy)]
pub struct Block {
    pub phase: Phase,
    /// An index into the attempt's steps.
    pub step: usize,
}

/// How a block ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Course {
    Completed,
    /// A failure or a signal cut it short, and no later step is to run.
    Halted,
}

impl Flow {
    pub fn new(trial: AttemptState) -> Self {
        let attempt = Attempt {
            started: trial.began,
            ..Attempt::default()
        };
        Self {
            trial,
            attempt,
            gathered: None,
            outputs: Vec::new(),
            lasting: Vec::new(),
            cleaner: Cleaner::default(),
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.attempt.failures.is_empty()
    }

    /// Gives the new step's index.
    pub fn begin_step(&mut self, name: String) -> usize {
        let now = Moment::now();
        self.attempt.steps.push(StepResult {
            name,
            started: now,
            ended: now,
            ..StepResult::default()
        });
        self.attempt.steps.len() - 1
    }

    /// Records a failure. At the first, evidence is gathered before anything else can change the
    /// cluster.
    pub async fn fail(&mut self, phase: Phase, step: Option<usize>, diagnostic: Diagnostic) {
        let run = self.trial.run.clone();
        let step = step.map(|step| self.attempt.steps[step].name.clone());
        let failure = Failure {
            at: Moment::now(),
            phase,
            step,
            diagnostic,
        };
        self.attempt.failures.push(failure.clone());
        if self.attempt.failures.len() > 1 || run.stop.is_cancelled() {
            return;
        }
        if phase != Phase::Cleanup && !self.trial.recording.is_untouched() {
            let message = run.masker.text(&failure.diagnostic.message).into_owned();
            run.emit(EventKind::AttemptFailing {
                test: self.trial.info.id,
                message,
            });
        }
        if run.options.evidence.when != When::Never {
            let gathered = collect::gather(&self.trial).await;
            self.attempt.causes = gathered.causes(&failure, &run.suite.lifecycles);
            self.gathered = Some(gathered);
        }
        if run.options.pause_on_failure {
            self.trial.notice(&failure.diagnostic);
            self.trial.notice(&Diagnostic::note(
                "paused, with everything in place: press Enter to go on",
            ));
            let enter =
                tokio::task::spawn_blocking(|| std::io::stdin().read_line(&mut String::new()));
            run.stop.run_until_cancelled(enter).await;
        }
    }

    /// Runs operations in order. Only under `try` does a failure stop them. `cx` gains their
    /// outputs.
    pub async fn run(
        &mut self,
        block: Block,
        operations: &[&Operation],
        scope: &mut Scope,
        invariants: &mut Invariants,
    ) -> Course {
        for (operation, id) in operations.iter().zip(1..) {
            // After a signal, only what puts things back still runs.
            let stop = match block.phase {
                Phase::Finally | Phase::Cleanup => CancellationToken::new(),
                _ => self.trial.run.stop.child_token(),
            };
            if stop.is_cancelled() && block.phase == Phase::Catch {
                return Course::Halted;
            }
            let started = Moment::now();
            let (mut done, breach) = {
                let position = Position {
                    step: block.step,
                    id,
                };
                let mut performing = Box::pin(ops::perform(
                    &self.trial,
                    scope,
                    operation,
                    position,
                    stop.clone(),
                ));
                tokio::select! {
                    biased;
                    breach = invariants.breach(&self.trial) => {
                        stop.cancel();
                        (performing.await, Some(breach))
                    }
                    done = &mut performing => (done, None),
                }
            };
            if let Some(breach) = breach {
                done.failures =
                    vec![breach.detail(format!("this invariant interrupted `{}`", done.title))];
            } else if !done.failures.is_empty() {
                self.trial.recording.blame(&done.blamed);
            }
            let failures = self.record(block, operation, started, done, scope);
            let halts =
                !failures.is_empty() && (!operation.continue_on_error || stop.is_cancelled());
            for failure in failures {
                self.fail(block.phase, Some(block.step), failure).await;
            }
            if halts && matches!(block.phase, Phase::Try | Phase::Start) {
                return Course::Halted;
            }
        }
        Course::Completed
    }

    fn record(
        &mut self,
        block: Block,
        operation: &Operation,
        started: Moment,
        done: ops::OperationReport,
        scope: &mut Scope,
    ) -> Vec<Diagnostic> {
        let run = &self.trial.run;
        let ended = Moment::now();
        let outcome = match (done.failures.first(), done.skipped) {
            (Some(failure), _) => Outcome::Failed(failure.clone()),
            (None, Some(reason)) => Outcome::Skipped(reason),
            (None, None) => Outcome::Passed,
        };
        let phase = block.phase;
        let kind = operation.action.name().to_owned();
        let result = OperationResult {
            phase,
            kind,
            title: done.title,
            started,
            ended,
            outcome,
            output: done.output,
        };
        let result = Arc::new(run.masker.operation(&result));
        let step = &mut self.attempt.steps[block.step];
        if !done.outputs.is_empty() && !done.is_private {
            let values = done
                .outputs
                .iter()
                .map(|(name, value, _)| (name.clone(), value.clone()))
                .collect();
            self.outputs.push(Outputs {
                step: block.step,
                operation: step.operations.len(),
                values,
            });
        }
        step.operations.push(result.clone());
        step.ended = if phase == Phase::Cleanup {
            step.ended
        } else {
            ended
        };
        run.emit(EventKind::OperationFinished {
            test: self.trial.info.id,
            step: step.name.clone(),
            operation: result,
        });
        for (name, value, reach) in done.outputs {
            scope.bind(&name, value.clone());
            self.lasting
                .extend((reach == OutputScope::Test).then_some((name, value)));
        }
        done.failures
    }

    /// Runs operations that no invariant covers, whatever becomes of each.
    pub async fn aftercare(
        &mut self,
        block: Block,
        operations: impl IntoIterator<Item = &Operation>,
        scope: &mut Scope,
    ) {
        let operations: Vec<&Operation> = operations.into_iter().collect();
        self.run(block, &operations, scope, &mut Invariants::default())
            .await;
    }

    /// Deletes what a step made, the latest first.
    pub async fn unmake(&mut self, step: usize, limit: Limit) {
        let made: Vec<_> = self
            .trial
            .state()
            .made
            .extract_if(.., |(by, _)| *by == step)
            .collect();
        for (_, made) in made.into_iter().rev() {
            let cluster = made.cluster.clone();
            let target = made.target.clone();
            self.announce(format!("clean up {target}"), limit);
            if let Err(failure) = self.cleaner.remove(made, limit).await {
                self.trial.recording.blame(&[self.trial.recording.touch(
                    &cluster,
                    &target,
                    Default::default(),
                )]);
                self.fail(Phase::Cleanup, Some(step), failure).await;
            }
        }
    }

    /// Tells a terminal what is being waited for outside any operation.
    pub fn announce(&self, title: String, limit: Limit) {
        self.trial.run.emit(EventKind::OperationStarted {
            test: self.trial.info.id,
            title,
            timeout: Some(limit.duration),
        });
    }

    /// The attempt as it is reported, with its evidence saved. `number` counts from 1.
    pub async fn finish(mut self, number: usize) -> Attempt {
        self.trial.run.masker.attempt(&mut self.attempt);
        let is_wanted = self.has_failed() || self.trial.run.options.evidence.when == When::Always;
        if let Some(gathered) = self.gathered.filter(|_| is_wanted) {
            match gathered
                .save(&self.trial, number, self.attempt.clone(), self.outputs)
                .await
            {
                Ok(folder) => self.attempt.evidence = Some(folder),
                Err(problem) => self.trial.notice(&problem),
            }
        }
        self.attempt
    }
}
