//! Invariants, each judged over the part of the recording in which it was open.

use super::{Replay, Replayed};
use crate::clock::Moment;
use crate::event::Phase;
use crate::scope::{Place, Scope};
use crate::spec::Operation;

pub(super) struct Invariant {
    pub place: Place,
    pub operation: Operation,
    pub scope: Scope,
    /// `None` while no `try` block runs.
    pub opened_at: Option<Moment>,
    pub has_been_open: bool,
}

impl Replay<'_> {
    pub(super) fn judge_invariants(&mut self, is_due: impl Fn(&Invariant) -> bool) {
        let mut invariants = std::mem::take(&mut self.invariants);
        for invariant in invariants.iter_mut().filter(|invariant| is_due(invariant)) {
            let Some(from) = invariant.opened_at.take() else {
                continue;
            };
            let Invariant {
                operation,
                scope,
                has_been_open,
                ..
            } = &*invariant;
            let verdict = self
                .stretch_from(from, Phase::Try)
                .and_then(|stretch| self.invariant(operation, scope, stretch, *has_been_open));
            let title = format!("invariant: {}", self.title(operation, scope));
            let step = self
                .step_names
                .len()
                .checked_sub(1)
                .filter(|_| invariant.place != Place::Test);
            let verdict = match verdict {
                Ok(()) => Replayed::Passed,
                Err(failure) => Replayed::Failed(failure.or_at(&operation.span)),
            };
            self.note(step, title, verdict);
            invariant.has_been_open = true;
        }
        self.invariants = invariants;
    }
}
