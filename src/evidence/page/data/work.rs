//! The steps and the operations, as stretches of time.

use serde::Serialize;

use super::plain;
use crate::event::{OperationResult, Outcome, Phase, StepResult};
use crate::evidence::page::placing::Axis;
use crate::evidence::page::state::Tone;
use crate::evidence::page::verdict::RenderedFailure;
use crate::source::printable;

/// Something that lasted: a step, an operation, an operator's state or a fault.
#[derive(Serialize)]
pub struct Work {
    pub title: String,
    pub at: f64,
    pub to: f64,
    pub tone: Tone,
    pub note: &'static str,
    pub failure: Option<RenderedFailure>,
    pub text: String,
}

impl Work {
    pub fn of_step(step: &StepResult, axis: &Axis) -> Self {
        let mut operations = step.operations.iter();
        let has_failed = operations.any(|it| matches!(it.outcome, Outcome::Failed(_)));
        let (tone, note) = match &step.skip_reason {
            Some(_) => (Tone::Plain, "skipped"),
            None if has_failed => (Tone::Bad, "failed"),
            None => (Tone::Good, "passed"),
        };
        Self {
            title: printable(&step.name),
            at: axis.seconds(step.started),
            to: axis.seconds(step.ended),
            tone,
            note,
            failure: None,
            text: printable(step.skip_reason.as_deref().unwrap_or_default()),
        }
    }

    pub fn of_operation(operation: &OperationResult, axis: &Axis) -> Self {
        let passed = Self {
            title: printable(&title(operation)),
            at: axis.seconds(operation.started),
            to: axis.seconds(operation.ended),
            tone: Tone::Good,
            note: "passed",
            failure: None,
            text: plain(operation.output.trim_matches('\n')),
        };
        match &operation.outcome {
            Outcome::Passed => passed,
            Outcome::Failed(diagnostic) => Self {
                tone: Tone::Bad,
                note: "failed",
                failure: Some(RenderedFailure::of(diagnostic)),
                ..passed
            },
            Outcome::Skipped(reason) => Self {
                tone: Tone::Plain,
                note: "skipped",
                text: printable(reason),
                ..passed
            },
        }
    }
}

pub fn title(operation: &OperationResult) -> String {
    let block = match operation.phase {
        Phase::Start | Phase::Try => "",
        Phase::Catch => "catch: ",
        Phase::Finally => "finally: ",
        Phase::Cleanup => "cleanup: ",
    };
    format!("{block}{}", operation.title)
}
