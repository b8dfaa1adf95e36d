//! The `never` and `always` that must hold for as long as `try` blocks run.

use futures::future::{join_all, select_all};

use super::attempt::AttemptState;
use super::ops::documents;
use super::window::Window;
use crate::scope::{Limit, Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Operation, TimeoutKind};
use crate::timeline::checks::{WindowCheck, WindowMode};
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
    has_been_open: bool,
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
            let Some((mode, hold)) = WindowMode::of(&operation.action) else {
                continue;
            };
            let mut scope = scope.clone();
            if scope.enter_operation(operation, id)?.is_some() {
                continue;
            }
            let limit = scope.limit(TimeoutKind::Assert, hold.common.timeout);
            let trees =
                documents::load(&attempt.suite().files, &scope, &hold.documents, limit).await?;
            for tree in trees.iter() {
                self.0.push(Invariant {
                    place,
                    scope: scope.clone(),
                    mode,
                    tree: tree.clone(),
                    until: hold.until.clone(),
                    limit,
                    window: None,
                    has_been_open: false,
                    is_over: false,
                });
            }
        }
        Ok(())
    }

    /// Opens a window for each one that has none.
    pub(super) async fn open(&mut self, attempt: &AttemptState) -> Result<(), Diagnostic> {
        for invariant in &mut self.0 {
            if invariant.window.is_none() && !invariant.is_over {
                invariant.open(attempt).await?;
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
                .map(|invariant| Box::pin(invariant.await_end(attempt)))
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
        place: Place,
    ) -> Result<(), Diagnostic> {
        let due = self
            .0
            .iter_mut()
            .filter(|invariant| place == Place::Test || invariant.place == place);
        let verdicts = join_all(due.map(|invariant| invariant.close(attempt))).await;
        verdicts.into_iter().collect()
    }

    pub fn forget(&mut self, place: Place) {
        self.0.retain(|invariant| invariant.place != place);
    }
}

impl Invariant {
    async fn open(&mut self, attempt: &AttemptState) -> Result<(), Diagnostic> {
        let env = self.scope.eval_env(attempt.began);
        let check = WindowCheck::compile(self.mode, &self.tree, self.until.as_ref(), &env)?;
        let window = Window::open(attempt, &self.scope, check, self.limit).await?;
        // An `until` that was met between two `try` blocks has ended it in good order.
        if self.has_been_open && window.check.was_met_at_outset() {
            self.is_over = true;
            return Ok(());
        }
        self.has_been_open = true;
        let has_ended = !window.check.is_open();
        self.window = Some(window);
        // One that is broken from the start must not let the first operation run.
        if has_ended {
            self.close(attempt).await
        } else {
            Ok(())
        }
    }

    async fn await_end(&mut self, attempt: &AttemptState) -> Result<(), Diagnostic> {
        if let Some(window) = &mut self.window
            && let Err(doubt) = window.await_end().await
        {
            return self.conclude(attempt, Err(doubt));
        }
        self.close(attempt).await
    }

    async fn close(&mut self, attempt: &AttemptState) -> Result<(), Diagnostic> {
        let Some(window) = &mut self.window else {
            return Ok(());
        };
        let verdict = window.close(attempt).await;
        self.conclude(attempt, verdict)
    }

    /// Drops the window, and hands its verdict on.
    fn conclude(
        &mut self,
        attempt: &AttemptState,
        verdict: Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        if let Some(window) = self.window.take() {
            self.is_over = window.check.is_met();
            if verdict.is_err() {
                attempt.recording.blame(&[window.subject]);
            }
        }
        verdict
    }
}
