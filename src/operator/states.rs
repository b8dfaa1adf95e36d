//! When an operator started, was ready, was stopped and exited.

use std::sync::Mutex;
use std::time::Duration;

use crate::clock::Moment;
use crate::sync::locked;
use crate::timeline::{OperatorChange, OperatorState};

#[derive(Default)]
pub struct States(Mutex<Vec<OperatorChange>>);

impl States {
    pub fn enter(&self, state: OperatorState, detail: impl Into<String>) {
        locked(&self.0).push(OperatorChange {
            at: Moment::now(),
            state,
            detail: detail.into(),
        });
    }

    pub fn current(&self) -> Option<OperatorState> {
        locked(&self.0).last().map(|change| change.state)
    }

    /// Whether it was ready once, and has been stopped or has exited since.
    pub fn is_down(&self) -> bool {
        let changes = locked(&self.0);
        let is_running = |change: &OperatorChange| change.state == OperatorState::Running;
        changes.iter().any(is_running) && !changes.last().is_some_and(is_running)
    }

    /// How long it took to become ready, the last time that it did.
    pub fn last_start(&self) -> Option<Duration> {
        let changes = locked(&self.0);
        let [starting, running] = changes
            .array_windows()
            .rfind(|[_, next]| next.state == OperatorState::Running)?;
        Some(running.at.since(starting.at))
    }

    /// The changes from this moment on, after the one that says how things stood then.
    pub fn since(&self, moment: Moment) -> Vec<OperatorChange> {
        let changes = locked(&self.0);
        let earlier = changes.partition_point(|change| change.at < moment);
        changes[earlier.saturating_sub(1)..].to_vec()
    }
}
