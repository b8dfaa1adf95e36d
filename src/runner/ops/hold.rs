//! `never` and `always` as operations.

use futures::future::try_join_all;
use tokio::time::{Instant, timeout_at};

use super::Checked;
use super::op::OperationRun;
use crate::runner::window::Window;
use crate::scope::set_read_deadline;
use crate::spec::{Hold, TimeoutKind};
use crate::timeline::checks::{WindowCheck, WindowMode};

/// The documents of a file hold through one window, side by side.
pub async fn run(op: &mut OperationRun<'_>, mode: WindowMode, hold: &Hold) -> Checked {
    let documents = op.documents(&hold.documents, TimeoutKind::Assert).await?;
    let env = op.eval_env();
    let mut checks = Vec::new();
    for tree in documents.iter() {
        checks.push(WindowCheck::compile(mode, tree, hold.until.as_ref(), &env)?);
    }
    let limit = op.limit(TimeoutKind::Assert);
    let length = hold.duration.unwrap_or(limit.duration);
    let subject = checks
        .first()
        .map(|check| check.held().selection.to_string());
    op.announce(&subject.unwrap_or_default(), length);
    // With `for`, the timeout starts after that time.
    set_read_deadline(limit.deadline() + hold.duration.unwrap_or_default());

    let opening = checks
        .into_iter()
        .map(|check| Window::open(op.attempt, &op.scope, check, limit));
    let mut windows = try_join_all(opening).await?;
    op.touched
        .extend(windows.iter().map(|window| window.subject.clone()));
    let end = Instant::now() + length;
    let attempt = op.attempt;
    let holding = windows.iter_mut().map(async |window| {
        // If the time runs out first, `close` gives the verdict.
        timeout_at(end, window.await_end())
            .await
            .unwrap_or(Ok(()))?;
        window.close(attempt).await?;
        match window.check.unmet(length) {
            Some(failure) => Err(failure.detail(limit.explain())),
            None => Ok(()),
        }
    });
    try_join_all(holding).await?;
    op.name_by_documents(&documents)
}
