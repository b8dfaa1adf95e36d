//! An attempt in the shape that Chainsaw's reports give it: steps that hold numbered operations,
//! with one for each document of a file.
//!
//! Chainsaw lists only `try` operations. Here every failure has an entry too, so that no grain of
//! report can miss one.

use super::failure::phase_name;
use crate::clock::Moment;
use crate::event::{Attempt, Failure, OperationResult, Outcome, Phase, StepResult};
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
            .any(|listed| is_same(listed, &failure.diagnostic))
        {
            place(failure, &mut steps);
        }
    }
    steps
}

/// A failure may have gained details since its document's result was noted.
fn is_same(listed: &Diagnostic, failure: &Diagnostic) -> bool {
    listed.message == failure.message && listed.excerpt == failure.excerpt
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
    let block = step.operations.iter();
    let mut entries: Vec<Operation<'_>> = block
        .filter(|operation| operation.phase == phase)
        .flat_map(|operation| entries(operation))
        .collect();
    for (entry, number) in entries.iter_mut().zip(1..) {
        entry.name = format!("{word} {number}");
    }
    entries.retain(|entry| phase == Phase::Try || entry.failure.is_some());
    entries
}

/// One for each document, as in Chainsaw. They are yet to be named.
fn entries(operation: &OperationResult) -> Vec<Operation<'_>> {
    let (failure, skip_reason) = match &operation.outcome {
        Outcome::Passed => (None, None),
        Outcome::Failed(diagnostic) => (Some(diagnostic), None),
        Outcome::Skipped(reason) => (None, Some(reason.as_str())),
    };
    let whole = Operation {
        name: String::new(),
        kind: &operation.kind,
        started: operation.started,
        ended: operation.ended,
        skip_reason,
        failure,
        output: &operation.output,
    };
    if operation.documents.is_empty() {
        return vec![whole];
    }
    let documents = operation.documents.iter().enumerate();
    documents
        .map(|(index, document)| Operation {
            name: String::new(),
            started: document.started,
            ended: document.ended,
            failure: document.failure.as_ref(),
            output: if index == 0 { whole.output } else { "" },
            ..whole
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
