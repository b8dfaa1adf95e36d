//! The operations that the recorded attempt ran, and how far a replay has come through them.

use std::collections::BTreeMap;

use crate::clock::Moment;
use crate::event::{OperationResult, Outcome, Phase};
use crate::evidence::About;
use crate::source::Diagnostic;
use crate::spec::{ActionKind, Effect};
use crate::value::Value;

#[derive(Clone, Copy)]
pub struct RecordedOperation<'a> {
    pub result: &'a OperationResult,
    pub outputs: Option<&'a BTreeMap<String, Value>>,
    /// `None` in evidence from `kerf record` or from an earlier release.
    pub fingerprint: Option<&'a str>,
    step: usize,
}

pub struct RecordedOperations<'a> {
    about: &'a About,
    /// In the order in which they ran, without those of `catch` and those that were skipped.
    all: Vec<RecordedOperation<'a>>,
    /// How many of them the replay has left behind.
    position: usize,
}

impl RecordedOperation<'_> {
    /// One that this release does not know may have changed anything.
    fn changes_cluster(&self) -> bool {
        self.result.effect().is_none_or(Effect::changes_cluster)
    }
}

impl<'a> RecordedOperations<'a> {
    pub fn of(about: &'a About) -> Self {
        let outputs = about.inputs.outputs.iter();
        let outputs: BTreeMap<_, _> = outputs
            .map(|outputs| ((outputs.step, outputs.operation), &outputs.values))
            .collect();
        let mut all = Vec::new();
        for (step, step_result) in about.attempt.steps.iter().enumerate() {
            for phase in [Phase::Try, Phase::Finally, Phase::Cleanup] {
                let block = step_result
                    .operations
                    .iter()
                    .enumerate()
                    .filter(|(_, result)| result.phase == phase);
                for (place_in_block, (index, result)) in block.enumerate() {
                    if matches!(result.outcome, Outcome::Skipped(_)) {
                        continue;
                    }
                    let fingerprints = about.inputs.fingerprints.as_ref();
                    all.push(RecordedOperation {
                        result,
                        outputs: outputs.get(&(step, index)).copied(),
                        fingerprint: fingerprints
                            .and_then(|all| all.get(step, phase, place_in_block)),
                        step,
                    });
                }
            }
        }
        all.sort_by_key(|recorded| recorded.result.started);
        Self {
            about,
            all,
            position: 0,
        }
    }

    pub fn first_start(&self) -> Option<Moment> {
        self.all.first().map(|first| first.result.started)
    }

    /// Moves past the next operation of this kind in this phase, and gives it. There is none if
    /// something else changed the cluster first.
    pub fn take(&mut self, phase: Phase, kind: ActionKind) -> Option<RecordedOperation<'a>> {
        for (index, recorded) in self.all.iter().enumerate().skip(self.position) {
            if recorded.result.phase == phase
                && ActionKind::named(&recorded.result.kind) == Some(kind)
            {
                self.position = index + 1;
                return Some(*recorded);
            }
            if recorded.changes_cluster() {
                break;
            }
        }
        None
    }

    /// The last moment that a check which stands here may look at. From the next write, script or
    /// deletion on, the recording shows what a check that was still waiting would have held back.
    /// `None` for a check under `cleanup` that has no recorded run to go by.
    pub fn horizon(&self, phase: Phase) -> Option<Moment> {
        let next_change = self.all[self.position..]
            .iter()
            .find(|recorded| recorded.changes_cluster());
        let mut horizon = self.about.until;
        if let Some(next) = next_change {
            horizon = horizon.min(next.result.started);
        }
        if phase == Phase::Cleanup {
            // The objects of the step before it are deleted as soon as this block is over.
            let last = self.all[..self.position]
                .last()
                .filter(|last| last.result.phase == Phase::Cleanup)?;
            let block = self
                .all
                .iter()
                .filter(|other| other.step == last.step && other.result.phase == Phase::Cleanup);
            return Some(horizon.min(block.map(|recorded| recorded.result.ended).max()?));
        }
        if self.includes_cleanup() {
            let steps_ended = self
                .about
                .attempt
                .steps
                .iter()
                .map(|step| step.ended)
                .max()?;
            horizon = horizon.min(steps_ended);
        }
        Some(horizon)
    }

    /// Whether the evidence was collected only once cleanup had begun.
    fn includes_cleanup(&self) -> bool {
        let failed_there = self
            .about
            .attempt
            .failures
            .first()
            .is_some_and(|first| first.phase == Phase::Cleanup);
        let is_included = |recorded: &RecordedOperation<'_>| {
            recorded.result.phase == Phase::Cleanup && recorded.result.started < self.about.until
        };
        failed_there || self.all.iter().any(is_included)
    }

    pub fn has_failed_with(&self, failure: &Diagnostic) -> bool {
        self.all.iter().any(|recorded| matches!(&recorded.result.outcome, Outcome::Failed(own) if own.message == failure.message))
    }
}
