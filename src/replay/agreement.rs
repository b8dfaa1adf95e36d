//! Holds a replay's verdict against that of the recorded run, which saw more than its recording.

use super::{Replay, Replayed};
use crate::event::{Failure, Phase};
use crate::source::Diagnostic;
use crate::walk::Performer;

impl Replay<'_> {
    /// A replay must not be greener than its run. No edit mends a failure to start or to delete, and
    /// a test that is unchanged keeps any failure that the recording is too coarse to show.
    pub(super) fn keep_recorded_failures(&mut self, is_unchanged: bool) {
        if self.has_failed() {
            return;
        }
        let attempt = &self.evidence.about.attempt;
        let is_outside_operations = |failure: &&Failure| {
            matches!(failure.phase, Phase::Start | Phase::Cleanup)
                && !self.recorded.has_failed_with(&failure.diagnostic)
        };
        let failure = match (
            attempt.failures.iter().find(is_outside_operations),
            attempt.failures.first(),
        ) {
            (Some(failure), _) => not_run_again(&failure.diagnostic),
            (None, Some(failure)) if is_unchanged => not_shown(&failure.diagnostic),
            (None, _) => return,
        };
        self.note(
            None,
            "the recorded run".to_owned(),
            Replayed::Failed(failure),
        );
    }

    /// The run passed this very test, and it placed versions by revision where a replay has only
    /// their times of arrival. So a breach that only the replay sees proves nothing.
    pub(super) fn doubt_failures(&mut self) {
        for line in &mut self.lines {
            if let Replayed::Failed(failure) = &mut line.verdict
                && !failure.is_undecided()
            {
                *failure = Diagnostic::undecided(
                    "this held in the run, and the recording does not show that",
                )
                .detail(failure.message.clone());
            }
        }
    }
}

pub(super) fn not_run_again(failure: &Diagnostic) -> Diagnostic {
    let mut kept = Diagnostic::error(format!(
        "this failed in the recording, and is not run again: {}",
        failure.message
    ));
    kept.verdict = failure.verdict;
    kept
}

pub(super) fn not_shown(failure: &Diagnostic) -> Diagnostic {
    Diagnostic::undecided("this failed in the run, and the recording does not show why")
        .detail(failure.message.clone())
}
