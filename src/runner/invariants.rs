//! The `never` and `always` that must hold for as long as `try` blocks run.

use futures::future::{join_all, select_all};

use super::attempt::AttemptState;
use super::ops::documents;
use super::window::Window;
use crate::scope::{Limit, Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Action, Operation, TimeoutKind};
use crate::timeline::checks::WindowMode;
use crate::yaml::Node;

#[derive(Default)]
pub struct Invariants(Vec<Invariant>);

struct Invariant {
    place: Place,
    scope: Scope,
    mode: WindowMode,
    tree: Node,
    until: Option<Node>,
    limit: Limit,
    /// `None` while no `try` block runs.
    window: Option<Window>,
    /// Its `until` has been met, so it holds for good.
    is_over: bool,
}

impl Invariants {
    pub(super) async fn declare(
        &mut self,
        attempt: &AttemptState,
        declared: &[Operation],
        scope: &Scope,
        place: Place,
    ) -> Result<(), Diagnostic> {
        for (operation, id) in declared.iter().zip(1..) {
            let (mode, hold) = match &operation.action {
                Action::Never(hold) => (WindowMode::Never, hold),
                Action::Always(hold) => (WindowMode::Always, hold),
                _ => continue,
            };
            let mut scope = scope.clone();
            if scope.enter_operation(operation, id)?.is_some() {
                continue;
            }
            let limit = scope.limit(TimeoutKind::Assert, hold.common.timeout);
            for tree in documents::load(&attempt.suite().files, &scope, &hold.documents, limit)
                .await?
                .iter()
                .cloned()
            {
                let scope = scope.clone();
                let until = hold.until.clone();
                self.0.push(Invariant {
                    place,
                    scope,
                    mode,
                    tree,
                    until,
                    limit,
                    window: None,
                    is_over: false,
                });
            }
        }
        Ok(())
    }

    /// Begins to watch for those that are resting.
    pub(super) async fn open(&mut self, attempt: &AttemptState) -> Result<(), Diagnostic> {
        for invariant in self
            .0
            .iter_mut()
            .filter(|invariant| invariant.window.is_none() && !invariant.is_over)
        {
            let Invariant {
                scope,
                mode,
                tree,
                until,
                limit,
                ..
            } = invariant;
            let window = invariant
                .window
                .insert(Window::open(attempt, scope, *mode, tree, until.as_ref(), *limit).await?);
            // One that is broken from the start must not let the first operation run.
            if !window.hold.is_open() {
                let verdict = window.settled().await;
                invariant.conclude(attempt, verdict)?;
            }
        }
        Ok(())
    }

    /// Ends when one is broken, and otherwise never. It loses nothing if it is cancelled.
    pub(super) async fn breach(&mut self, attempt: &AttemptState) -> Diagnostic {
        loop {
            let open = self
                .0
                .iter_mut()
                .filter(|invariant| invariant.window.is_some());
            let watching: Vec<_> = open
                .map(|invariant| Box::pin(invariant.settle(attempt)))
                .collect();
            if watching.is_empty() {
                return std::future::pending().await;
            }
            if let (Err(breach), ..) = select_all(watching).await {
                return breach;
            }
        }
    }

    /// Makes sure that nothing has broken a step's invariants up to now. For [`Place::Test`], the
    /// test's too.
    pub(super) async fn close(
        &mut self,
        attempt: &AttemptState,
        reach: Place,
    ) -> Result<(), Diagnostic> {
        let due = self
            .0
            .iter_mut()
            .filter(|invariant| reach == Place::Test || invariant.place == reach);
        let closing = join_all(due.map(async |invariant| {
            let Some(window) = &mut invariant.window else {
                return Ok(());
            };
            let verdict = window.close().await;
            invariant.conclude(attempt, verdict)
        }));
        closing.await.into_iter().collect()
    }

    pub fn forget(&mut self, place: Place) {
        self.0.retain(|invariant| invariant.place != place);
    }
}

impl Invariant {
    async fn settle(&mut self, attempt: &AttemptState) -> Result<(), Diagnostic> {
        let Some(window) = &mut self.window else {
            return Ok(());
        };
        let verdict = window.settled().await;
        self.conclude(attempt, verdict)
    }

    fn conclude(
        &mut self,
        attempt: &AttemptState,
        verdict: Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        if let Some(window) = self.window.take() {
            self.is_over = window.hold.is_met();
            if verdict.is_err() {
                attempt.recording.blame(&[window.subject]);
            }
        }
        verdict
    }
}
