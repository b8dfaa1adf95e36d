//! The order in which a test's steps, blocks and operations happen, and what each one inherits.
//!
//! A run and a replay share this walk. They differ only in their [`Performer`], which carries out
//! one operation: against a cluster, or against a recording.

use std::ops::ControlFlow;

use crate::event::Phase;
use crate::scope::{Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Operation, OutputScope, Step, TestSpec};
use crate::value::Value;

/// Where an operation stands in its test.
#[derive(Clone, Copy)]
pub struct Position {
    pub phase: Phase,
    /// What [`Performer::begin_step`] gave for its step.
    pub step: usize,
    /// `$operation.id`: its place in its block, counted from 1.
    pub id: usize,
}

/// A binding that an operation made for those that follow it.
#[derive(Clone)]
pub struct Output {
    pub name: String,
    pub value: Value,
    pub scope: OutputScope,
}

/// What the walk needs to know of an operation in order to go on.
pub enum Performed {
    /// It passed, or was skipped.
    Passed(Vec<Output>),
    Failed,
    /// A signal or a broken invariant cut it short, so `continueOnError` does not apply.
    Interrupted,
}

/// Carries out the pieces of a test that the walk hands to it, and keeps their results.
pub trait Performer {
    /// Gives the index by which the step is known from here on.
    fn begin_step(&mut self, name: String) -> usize;

    fn skip_step(&mut self, step: usize, reason: String);

    /// Records the operation's failures too. Under `try`, a broken invariant interrupts it.
    async fn perform(&mut self, at: Position, operation: &Operation, scope: &Scope) -> Performed;

    /// Records a failure that belongs to no operation.
    async fn fail(&mut self, phase: Phase, step: Option<usize>, problem: Diagnostic);

    fn has_failed(&self) -> bool;

    async fn declare_invariants(
        &mut self,
        place: Place,
        invariants: &[Operation],
        scope: &Scope,
    ) -> Result<(), Diagnostic>;

    /// Begins to hold the declared invariants that are not being held.
    async fn open_invariants(&mut self) -> Result<(), Diagnostic>;

    /// Makes sure that a step's invariants have held up to now. [`Place::Test`] means all of them.
    async fn close_invariants(&mut self, place: Place) -> Result<(), Diagnostic>;

    fn forget_invariants(&mut self, place: Place);

    /// Deletes what a step created, the latest first.
    async fn delete_created(&mut self, step: usize, scope: &Scope);
}

/// One pass through a test: [`Walk::run_steps`], and then [`Walk::clean_up`].
pub struct Walk<'a> {
    test: &'a TestSpec,
    /// The configuration's `catch`, which comes before the test's and the step's.
    shared_catch: &'a [Operation],
    /// The test's own, which gains the outputs that have `scope: test`.
    scope: Scope,
    entered: Vec<EnteredStep<'a>>,
}

/// A step that is owed its cleanup.
struct EnteredStep<'a> {
    index: usize,
    step: &'a Step,
    /// With the outputs of the step's operations so far.
    scope: Scope,
}

impl<'a> Walk<'a> {
    /// `scope` has entered the test.
    pub fn new(test: &'a TestSpec, shared_catch: &'a [Operation], scope: Scope) -> Self {
        Self {
            test,
            shared_catch,
            scope,
            entered: Vec::new(),
        }
    }

    pub async fn run_steps(&mut self, performer: &mut impl Performer) {
        let declared =
            performer.declare_invariants(Place::Test, &self.test.invariants, &self.scope);
        if let Err(problem) = declared.await {
            return performer.fail(Phase::Start, None, problem).await;
        }
        for (step, number) in self.test.steps.iter().zip(1..) {
            if self.run_step(performer, step, number).await.is_break() {
                return;
            }
        }
        // If the last step was skipped, the test's invariants are still open.
        if let Err(breach) = performer.close_invariants(Place::Test).await {
            performer.fail(Phase::Try, None, breach).await;
        }
    }

    /// For each step that was entered, the last first: deletes what it made, and runs its `cleanup`.
    pub async fn clean_up(&mut self, performer: &mut impl Performer) {
        while let Some(EnteredStep {
            index,
            step,
            mut scope,
        }) = self.entered.pop()
        {
            performer.delete_created(index, &scope).await;
            let cleanup = Block {
                phase: Phase::Cleanup,
                step: index,
            };
            cleanup
                .run(performer, &step.blocks.cleanup, &mut scope)
                .await;
        }
    }

    async fn run_step(
        &mut self,
        performer: &mut impl Performer,
        step: &'a Step,
        number: usize,
    ) -> ControlFlow<()> {
        let name = step
            .name
            .clone()
            .unwrap_or_else(|| format!("step {number}"));
        let index = performer.begin_step(name);
        let mut scope = self.scope.clone();
        match scope.enter(&step.level, Place::Step(number)) {
            Ok(None) => {}
            Ok(Some(reason)) => {
                performer.skip_step(index, reason);
                return ControlFlow::Continue(());
            }
            Err(problem) => {
                performer.fail(Phase::Try, Some(index), problem).await;
                return ControlFlow::Break(());
            }
        }
        // It is noted now, so that it is cleaned up even if what follows panics.
        self.entered.push(EnteredStep {
            index,
            step,
            scope: scope.clone(),
        });

        let tried = self
            .run_try(performer, step, number, index, &mut scope)
            .await;
        let mut lasting = tried.lasting;
        if performer.has_failed() {
            let operations: Vec<&Operation> = self
                .shared_catch
                .iter()
                .chain(&self.test.catch)
                .chain(&step.blocks.catch)
                .collect();
            let catch = Block {
                phase: Phase::Catch,
                step: index,
            };
            lasting.extend(catch.run(performer, operations, &mut scope).await.lasting);
        }
        let finally = Block {
            phase: Phase::Finally,
            step: index,
        };
        lasting.extend(
            finally
                .run(performer, &step.blocks.finally, &mut scope)
                .await
                .lasting,
        );

        for output in lasting {
            self.scope.bind(&output.name, output.value);
        }
        if let Some(entered) = self.entered.last_mut() {
            entered.scope = scope;
        }
        if tried.is_complete {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    /// Runs a step's `try` inside its invariants and the test's.
    async fn run_try(
        &self,
        performer: &mut impl Performer,
        step: &Step,
        number: usize,
        index: usize,
        scope: &mut Scope,
    ) -> BlockEnd {
        let place = Place::Step(number);
        let mut held = performer
            .declare_invariants(place, &step.blocks.invariants, scope)
            .await;
        if held.is_ok() {
            held = performer.open_invariants().await;
        }
        let mut end = BlockEnd::default();
        if held.is_ok() {
            let block = Block {
                phase: Phase::Try,
                step: index,
            };
            end = block.run(performer, &step.blocks.operations, scope).await;
        }
        if end.is_complete {
            // The test's invariants cover `try` blocks alone, so they close before anything else.
            let is_try_next = !performer.has_failed()
                && step.blocks.finally.is_empty()
                && number < self.test.steps.len();
            held = performer
                .close_invariants(if is_try_next { place } else { Place::Test })
                .await;
        }
        if let Err(breach) = held {
            performer.fail(Phase::Try, Some(index), breach).await;
            end.is_complete = false;
        }
        performer.forget_invariants(place);
        end
    }
}

/// A list of operations: a `try`, a `catch`, a `finally`, a `cleanup`, `setup` or `teardown`.
#[derive(Clone, Copy)]
pub struct Block {
    pub phase: Phase,
    pub step: usize,
}

#[derive(Default)]
pub struct BlockEnd {
    /// Whether its last operation was reached.
    pub is_complete: bool,
    /// The outputs that have `scope: test`, in order.
    pub lasting: Vec<Output>,
}

impl Block {
    /// Runs the operations in order, and binds their outputs in `scope`. Only under `try` does a
    /// failure stop them.
    pub async fn run<'a>(
        self,
        performer: &mut impl Performer,
        operations: impl IntoIterator<Item = &'a Operation>,
        scope: &mut Scope,
    ) -> BlockEnd {
        let mut end = BlockEnd::default();
        for (operation, id) in operations.into_iter().zip(1..) {
            let at = Position {
                phase: self.phase,
                step: self.step,
                id,
            };
            match performer.perform(at, operation, scope).await {
                Performed::Passed(outputs) => {
                    for output in outputs {
                        scope.bind(&output.name, output.value.clone());
                        if output.scope == OutputScope::Test {
                            end.lasting.push(output);
                        }
                    }
                }
                Performed::Failed if self.phase != Phase::Try || operation.continue_on_error => {}
                Performed::Failed | Performed::Interrupted => return end,
            }
        }
        end.is_complete = true;
        end
    }
}
