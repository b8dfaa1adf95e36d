//! Writes, scripts and the checks on containers, which a replay cannot run again.

use super::agreement::not_run_again;
use super::recorded::RecordedOperation;
use super::{Replay, unrecorded};
use crate::event::{Outcome, Phase};
use crate::scope::Scope;
use crate::source::Diagnostic;
use crate::spec::{Action, Effect, Operation, OutputScope};
use crate::value::Value;
use crate::walk::Output;

impl Replay<'_> {
    /// Lets an operation that cannot be run again stand for its recorded run, with that run's outputs.
    pub(super) fn assume(
        &mut self,
        phase: Phase,
        operation: &Operation,
        scope: &Scope,
    ) -> Result<Option<Vec<Output>>, Diagnostic> {
        let effect = operation.action.traits().effect;
        let matters = effect.changes_cluster() || effect == Effect::Checks;
        let subject = format!(
            "the `{}` at line {}",
            operation.action.name(),
            operation.span.line()
        );
        let counterpart = self
            .recorded
            .take(phase, operation.action.kind())
            .filter(|_| self.divergence.is_none());
        let Some(recorded) = counterpart else {
            if let Action::Sleep(sleep) = &operation.action {
                self.clock = self.clock + sleep.duration;
            }
            if !matters {
                return Ok(None);
            }
            let failure = unrecorded(format!("{subject}, which did not run"));
            self.divergence.get_or_insert(subject);
            return Err(failure);
        };
        self.clock = self.clock.max(recorded.result.ended);
        // Evidence from an earlier release cannot tell. A write then stands, but a check cannot.
        let is_edited = self
            .is_edited(operation, scope, &recorded)
            .unwrap_or(judges_by_itself(operation));
        if matters && is_edited {
            let failure = unrecorded(format!("{subject} as it is written now"));
            self.divergence.get_or_insert(subject);
            return Err(failure);
        }
        match &recorded.result.outcome {
            Outcome::Failed(failure) => Err(not_run_again(failure)),
            Outcome::Passed | Outcome::Skipped(_) => Ok(Some(outputs(operation, &recorded))),
        }
    }
}

/// Whether an operation that is not run again is there to check something.
pub(super) fn judges_by_itself(operation: &Operation) -> bool {
    matches!(
        operation.action,
        Action::Logs(_) | Action::Exec(_) | Action::Http(_)
    )
}

fn outputs(operation: &Operation, recorded: &RecordedOperation<'_>) -> Vec<Output> {
    let declared = &operation.action.common().outputs;
    let output = |(name, value): (&String, &Value)| {
        let declaration = declared
            .iter()
            .find(|output| output.binding.name.as_str() == Some(name));
        let scope = declaration
            .and_then(|output| output.scope)
            .unwrap_or(OutputScope::Step);
        Output {
            name: name.clone(),
            value: value.clone(),
            scope,
        }
    };
    recorded.outputs.into_iter().flatten().map(output).collect()
}
