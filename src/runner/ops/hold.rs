//! `never` and `always` as operations.

use futures::future::try_join_all;
use tokio::time::{Instant, timeout_at};

use super::Checked;
use super::op::OperationRun;
use crate::runner::window::Window;
use crate::spec::{Hold, TimeoutKind};
use crate::timeline::checks::WindowMode;

/// The documents of a file hold through one window, side by side.
pub async fn run(op: &mut OperationRun<'_>, mode: WindowMode, hold: &Hold) -> Checked {
    let documents = op.documents(&hold.documents, TimeoutKind::Assert).await?;
    let limit = op.limit(TimeoutKind::Assert);
    let length = hold.duration.unwrap_or(limit.duration);
    let about = documents
        .first()
        .and_then(|first| op.scope.query(first).ok()?.selection)
        .map(|selection| selection.to_string());
    op.announce(&about.unwrap_or_default(), length);
    let opening = documents.iter().map(|tree| {
        Window::open(
            op.attempt,
            &op.scope,
            mode,
            tree,
            hold.until.as_ref(),
            limit,
        )
    });
    let mut windows = try_join_all(opening).await?;
    op.touched
        .extend(windows.iter().map(|window| window.subject.clone()));
    let end = Instant::now() + length;
    let holding = windows.iter_mut().map(async |window| {
        if let Ok(verdict) = timeout_at(end, window.settled()).await {
            return verdict;
        }
        window.close().await?;
        window
            .hold
            .unmet(length)
            .map_or(Ok(()), |failure| Err(failure.detail(limit.explain())))
    });
    try_join_all(holding).await?;
    op.name_by_documents(&documents)
}
