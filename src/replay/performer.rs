//! What a replay does at each point of the walk of steps.

use super::assumed::judges_by_itself;
use super::invariants::Invariant;
use super::{Line, Replay, Replayed};
use crate::event::Phase;
use crate::scope::{Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Effect, Operation};
use crate::walk::{Performed, Performer, Position};

impl Performer for Replay<'_> {
    fn begin_step(&mut self, name: String) -> usize {
        self.step_names.push(name);
        self.step_names.len() - 1
    }

    fn skip_step(&mut self, step: usize, reason: String) {
        self.note(Some(step), reason, Replayed::Skipped);
    }

    async fn perform(&mut self, at: Position, operation: &Operation, scope: &Scope) -> Performed {
        // The recording ends before `catch`, and the test has failed by then in any case.
        if at.phase == Phase::Catch {
            return Performed::Passed(Vec::new());
        }
        let is_replayed =
            operation.action.traits().effect == Effect::Checks && !judges_by_itself(operation);
        let mut scope = scope.clone();
        let mut outputs = Vec::new();
        let verdict = match scope.enter_operation(operation, at.id) {
            Err(problem) => Err(problem),
            Ok(Some(_)) => Ok(Replayed::Skipped),
            Ok(None) if is_replayed => self
                .replay_check(at.phase, operation, &scope)
                .map(|()| Replayed::Passed),
            Ok(None) => match self.assume(at.phase, operation, &scope) {
                Ok(Some(recorded)) => {
                    outputs = recorded;
                    Ok(Replayed::Assumed)
                }
                Ok(None) => Ok(Replayed::Skipped),
                Err(failure) => Err(failure),
            },
        };
        let performed = if verdict.is_ok() {
            Performed::Passed(outputs)
        } else {
            Performed::Failed
        };
        let verdict =
            verdict.unwrap_or_else(|failure| Replayed::Failed(failure.or_at(&operation.span)));
        self.note(Some(at.step), self.title(operation, &scope), verdict);
        if at.phase == Phase::Try
            && matches!(performed, Performed::Failed)
            && !operation.continue_on_error
        {
            // In the run, the breach of one of these may be what made the operation fail.
            self.judge_invariants(|_| true);
        }
        performed
    }

    async fn fail(&mut self, _: Phase, step: Option<usize>, problem: Diagnostic) {
        let is_told =
            |line: &Line| matches!(&line.verdict, Replayed::Failed(told) if *told == problem);
        if !self.lines.iter().any(is_told) {
            self.note(step, "bindings".to_owned(), Replayed::Failed(problem));
        }
    }

    fn has_failed(&self) -> bool {
        self.lines
            .iter()
            .any(|line| matches!(line.verdict, Replayed::Failed(_)))
    }

    async fn declare_invariants(
        &mut self,
        place: Place,
        invariants: &[Operation],
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        for (operation, id) in invariants.iter().zip(1..) {
            let mut scope = scope.clone();
            if scope.enter_operation(operation, id)?.is_none() {
                self.invariants.push(Invariant {
                    place,
                    operation: operation.clone(),
                    scope,
                    opened_at: None,
                    has_been_open: false,
                });
            }
        }
        Ok(())
    }

    async fn open_invariants(&mut self) -> Result<(), Diagnostic> {
        for invariant in &mut self.invariants {
            invariant.opened_at.get_or_insert(self.clock);
        }
        Ok(())
    }

    async fn close_invariants(&mut self, place: Place) -> Result<(), Diagnostic> {
        let first_new_line = self.lines.len();
        self.judge_invariants(|invariant| place == Place::Test || invariant.place == place);
        for line in &self.lines[first_new_line..] {
            if let Replayed::Failed(breach) = &line.verdict {
                return Err(breach.clone());
            }
        }
        Ok(())
    }

    fn forget_invariants(&mut self, place: Place) {
        self.invariants.retain(|invariant| invariant.place != place);
    }

    async fn delete_created(&mut self, _: usize, _: &Scope) {}
}
