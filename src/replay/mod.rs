//! Checks a test against the recording of an earlier attempt. Its writes and scripts are taken as
//! they were recorded.

mod checks;

use std::sync::Arc;

use crate::clock::Moment;
use crate::event::{OperationResult, Outcome, Phase};
use crate::evidence::Evidence;
use crate::scope::{Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Action, ActionKind, Case, Effect, Operation, OutputScope, Suite};
use crate::timeline::checks::Marks;
use crate::value::Value;
use checks::{Stretch, unrecorded};

/// What became of one operation or invariant.
pub struct Line {
    pub step: String,
    pub title: String,
    pub verdict: Replayed,
}

pub enum Replayed {
    Passed,
    /// A write or a script, which is not run again.
    Assumed,
    Skipped,
    Failed(Diagnostic),
}

struct Replay<'a> {
    evidence: &'a Evidence,
    suite: &'a Suite,
    /// The recorded operations of all `try` blocks, each after the indexes of its step and of
    /// itself.
    recorded: Vec<(usize, usize, &'a Arc<OperationResult>)>,
    /// How many of those have been passed.
    position: usize,
    clock: Moment,
    marks: Marks,
    /// The title of a write or a script that the recording lacks. Nothing after it can be known.
    diverged: Option<String>,
    lines: Vec<Line>,
}

fn effect_of(kind: &str) -> Effect {
    ActionKind::named(kind).map_or(Effect::Runs, |kind| kind.traits().effect)
}

fn changes_things(kind: &str) -> bool {
    effect_of(kind).changes_cluster()
}

/// Whether it is a check that a recording can answer.
fn is_replayed(kind: &str) -> bool {
    effect_of(kind) == Effect::Checks && !["wait", "logs"].contains(&kind)
}

/// It stops at the first failure, as the test would.
pub fn replay(evidence: &Evidence, suite: &Suite, case: &Case, values: &Value) -> Vec<Line> {
    let attempt = &evidence.about.attempt;
    let steps = attempt.steps.iter().enumerate();
    let recorded = steps.flat_map(|(step, it)| {
        it.operations
            .iter()
            .enumerate()
            .map(move |(index, operation)| (step, index, operation))
    });
    let recorded = recorded
        .filter(|(.., operation)| {
            operation.phase == Phase::Try && !matches!(operation.outcome, Outcome::Skipped(_))
        })
        .collect();
    let (marks, diverged, lines) = Default::default();
    let mut replay = Replay {
        evidence,
        suite,
        recorded,
        position: 0,
        clock: attempt.started,
        marks,
        diverged,
        lines,
    };
    replay.clock = replay
        .recorded
        .first()
        .map_or(replay.clock, |(.., first)| first.started);
    let mut scope = Scope::detached(
        &suite.settings,
        values,
        unrecorded("what an expression reads from the cluster"),
    );
    scope.enter_case(case);
    scope.set_namespace(attempt.namespace.as_deref().unwrap_or_default());
    if let Err(problem) = replay.test(case, scope) {
        replay.lines.push(Line {
            step: String::new(),
            title: "bindings".to_owned(),
            verdict: Replayed::Failed(problem),
        });
    }
    replay.lines
}

impl Replay<'_> {
    fn test(&mut self, case: &Case, mut scope: Scope) -> Result<(), Diagnostic> {
        let spec = &case.test.spec;
        scope.enter_scenario(case)?;
        scope.enter(&spec.level, Place::Test)?;
        let began = self.clock;
        for (step, number) in spec.steps.iter().zip(1..) {
            let mut inner = scope.clone();
            let name = step
                .name
                .clone()
                .unwrap_or_else(|| format!("step {number}"));
            if inner.enter(&step.level, Place::Step(number))?.is_some() {
                continue;
            }
            let started = self.clock;
            let mut operations = step.blocks.operations.iter().zip(1..);
            let is_halted = operations.any(|(operation, id)| {
                !self.operation(&name, operation, id, [&mut inner, &mut scope])
                    && !operation.continue_on_error
            });
            if !self.invariants(&name, &step.blocks.invariants, &inner, started) || is_halted {
                break;
            }
        }
        self.invariants("", &spec.invariants, &scope, began);
        Ok(())
    }

    fn invariants(
        &mut self,
        step: &str,
        invariants: &[Operation],
        scope: &Scope,
        from: Moment,
    ) -> bool {
        let mut hold = true;
        for (operation, id) in invariants.iter().zip(1..) {
            let mut scope = scope.clone();
            let stretch = Stretch {
                from,
                until: self.horizon(),
            };
            let verdict = scope
                .enter_operation(operation, id)
                .and_then(|skipped| match skipped {
                    Some(_) => Ok(Replayed::Skipped),
                    None => self
                        .check(operation, &scope, stretch, true)
                        .map(|()| Replayed::Passed),
                });
            hold &= self.note(
                step,
                format!(
                    "invariant: {}",
                    checks::title(operation, &scope, self.suite)
                ),
                operation,
                verdict,
            );
        }
        hold
    }

    fn note(
        &mut self,
        step: &str,
        title: String,
        operation: &Operation,
        verdict: Result<Replayed, Diagnostic>,
    ) -> bool {
        let holds = verdict.is_ok();
        let verdict =
            verdict.unwrap_or_else(|failure| Replayed::Failed(failure.or_at(&operation.span)));
        self.lines.push(Line {
            step: step.to_owned(),
            title,
            verdict,
        });
        holds
    }

    /// Says whether it passed. The contexts are the step's and the test's.
    fn operation(
        &mut self,
        step: &str,
        operation: &Operation,
        id: usize,
        contexts: [&mut Scope; 2],
    ) -> bool {
        let mut scope = contexts[0].clone();
        let verdict = scope
            .enter_operation(operation, id)
            .and_then(|skipped| match skipped {
                Some(_) => Ok(Replayed::Skipped),
                None if is_replayed(operation.action.name()) => {
                    // Its own recorded run says best when its first read was made.
                    let counterpart = self.find(operation).map(|found| self.recorded[found].2);
                    self.clock = self
                        .clock
                        .max(counterpart.map_or(self.clock, |it| it.started));
                    self.position = self
                        .find(operation)
                        .map_or(self.position, |found| found + 1);
                    self.check(
                        operation,
                        &scope,
                        Stretch {
                            from: self.clock,
                            until: self.horizon(),
                        },
                        false,
                    )
                    .map(|()| Replayed::Passed)
                }
                None => self.assume(operation, contexts),
            });
        self.note(
            step,
            checks::title(operation, &scope, self.suite),
            operation,
            verdict,
        )
    }

    /// The next recorded operation of the same kind, unless something else changed the cluster
    /// before it.
    fn find(&self, operation: &Operation) -> Option<usize> {
        let kind = operation.action.name();
        let mut rest = self
            .recorded
            .iter()
            .map(|(.., recorded)| recorded.kind.as_str())
            .enumerate()
            .skip(self.position);
        rest.find(|(_, recorded)| *recorded == kind || changes_things(recorded))
            .filter(|(_, recorded)| *recorded == kind)
            .map(|(index, _)| index)
    }

    /// From the next write or script on, the recording shows what a check that was still waiting
    /// would have held back.
    fn horizon(&self) -> Moment {
        let next = self.recorded[self.position..]
            .iter()
            .find(|(.., recorded)| changes_things(&recorded.kind));
        next.map_or(self.evidence.about.until, |(.., next)| next.started)
    }

    fn assume(
        &mut self,
        operation: &Operation,
        [step, test]: [&mut Scope; 2],
    ) -> Result<Replayed, Diagnostic> {
        let kind = operation.action.name();
        let Some(found) = self.find(operation).filter(|_| self.diverged.is_none()) else {
            if let Action::Sleep(sleep) = &operation.action {
                self.clock = self.clock + sleep.duration;
            } else if changes_things(kind) {
                self.diverged
                    .get_or_insert(format!("the `{kind}` at line {}", operation.span.line()));
            } else if effect_of(kind) == Effect::Checks {
                return Err(unrecorded(&format!("this `{kind}`")));
            }
            return Ok(Replayed::Skipped);
        };
        let (recorded_step, index, recorded) = self.recorded[found];
        self.position = found + 1;
        self.clock = self.clock.max(recorded.ended);
        let outputs = self
            .evidence
            .about
            .inputs
            .outputs
            .iter()
            .filter(|it| (it.step, it.operation) == (recorded_step, index));
        for (name, value) in outputs.flat_map(|outputs| &outputs.values) {
            step.bind(name, value.clone());
            let mut declared = operation.action.common().outputs.iter();
            if declared.any(|output| {
                output.scope == Some(OutputScope::Test)
                    && output.binding.name.as_str() == Some(name)
            }) {
                test.bind(name, value.clone());
            }
        }
        match &recorded.outcome {
            Outcome::Failed(failure) => Err(Diagnostic::error(format!(
                "this failed in the recording, and is not run again: {}",
                failure.message
            ))),
            _ => Ok(Replayed::Assumed),
        }
    }
}
