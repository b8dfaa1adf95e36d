//! An attempt in the shape that Chainsaw's reports give it: steps that hold numbered operations.
//!
//! Chainsaw lists only `try` operations. Here every failure has an entry too, so that no grain of
//! report can miss one.

use super::failure::phase_name;
use crate::clock::Moment;
use crate::event::{Attempt, Failure, Outcome, Phase, StepResult};
use crate::source::Diagnostic;

pub struct Step<'a> {
    pub name: String,
    pub started: Moment,
    pub ended: Moment,
    pub skip_reason: Option<&'a str>,
    pub operations: Vec<Operation<'a>>,
}

pub struct Operation<'a> {
    pub name: String,
    pub kind: &'a str,
    pub started: Moment,
    pub ended: Moment,
    pub skip_reason: Option<&'a str>,
    pub failure: Option<&'a Diagnostic>,
    pub output: &'a str,
}

impl Step<'_> {
    pub fn failures(&self) -> impl Iterator<Item = &Diagnostic> {
        self.operations
            .iter()
            .filter_map(|operation| operation.failure)
    }
}

pub fn outline(attempt: &Attempt) -> Vec<Step<'_>> {
    let mut steps: Vec<_> = attempt.steps.iter().map(own_part).collect();
    steps.extend(attempt.steps.iter().rev().filter_map(cleanup_part));
    for failure in &attempt.failures {
        if !steps
            .iter()
            .flat_map(Step::failures)
            .any(|listed| *listed == failure.diagnostic)
        {
            place(failure, &mut steps);
        }
    }
    steps
}

fn own_part(step: &StepResult) -> Step<'_> {
    let operations = [Phase::Start, Phase::Try, Phase::Catch, Phase::Finally]
        .map(|phase| operations(step, phase));
    Step {
        name: step.name.clone(),
        started: step.started,
        ended: step.ended,
        skip_reason: step.skip_reason.as_deref(),
        operations: operations.into_iter().flatten().collect(),
    }
}

fn cleanup_part(step: &StepResult) -> Option<Step<'_>> {
    let cleanup = || {
        step.operations
            .iter()
            .filter(|operation| operation.phase == Phase::Cleanup)
    };
    Some(Step {
        name: format!("cleanup ({})", step.name),
        started: cleanup().next()?.started,
        ended: cleanup().next_back()?.ended,
        skip_reason: None,
        operations: operations(step, Phase::Cleanup),
    })
}

fn operations(step: &StepResult, phase: Phase) -> Vec<Operation<'_>> {
    let word = if phase == Phase::Try {
        "operation"
    } else {
        phase_name(phase)
    };
    let block = step
        .operations
        .iter()
        .filter(|operation| operation.phase == phase)
        .zip(1..);
    let listed = block.filter(|(operation, _)| {
        phase == Phase::Try || matches!(operation.outcome, Outcome::Failed(_))
    });
    listed
        .map(|(operation, number)| Operation {
            name: format!("{word} {number}"),
            kind: &operation.kind,
            started: operation.started,
            ended: operation.ended,
            skip_reason: if let Outcome::Skipped(reason) = &operation.outcome {
                Some(reason)
            } else {
                None
            },
            failure: if let Outcome::Failed(diagnostic) = &operation.outcome {
                Some(diagnostic)
            } else {
                None
            },
            output: &operation.output,
        })
        .collect()
}

/// Gives an entry to a failure that is no operation's, such as a refused namespace or a broken
/// invariant.
fn place<'a>(failure: &'a Failure, steps: &mut Vec<Step<'a>>) {
    let kind = phase_name(failure.phase);
    let at = failure.at;
    let name = match (&failure.step, failure.phase) {
        (Some(step), Phase::Cleanup) => format!("cleanup ({step})"),
        (Some(step), _) => step.clone(),
        (None, _) => kind.to_owned(),
    };
    let failure = Some(&failure.diagnostic);
    let operation = Operation {
        name: kind.to_owned(),
        kind,
        started: at,
        ended: at,
        skip_reason: None,
        failure,
        output: "",
    };
    match steps.iter_mut().rfind(|step| step.name == name) {
        Some(step) => step.operations.push(operation),
        None => steps.push(Step {
            name,
            started: at,
            ended: at,
            skip_reason: None,
            operations: vec![operation],
        }),
    }
}
