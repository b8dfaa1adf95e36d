//! `sequence`, on the live recording.

use futures::future::{join_all, select_all};
use tokio::time::{Instant, timeout_at};

use super::Checked;
use super::op::OperationRun;
use crate::cluster::{ApiError, LAST_READ, Margins};
use crate::runner::window::{not_installed, unwatched};
use crate::scope::Budget;
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::{Sequence, WatchedTree};
use crate::watch;
use crate::watch::Cursor;

pub async fn run(op: &mut OperationRun<'_>, written: &spec::Sequence) -> Checked {
    let mut sequence = Sequence::compile(written, &op.scope.eval_env(op.attempt.began))?;
    let targets: Vec<WatchedTree> = sequence.targets().cloned().collect();
    let kinds: Vec<&str> = targets
        .iter()
        .map(|target| target.selection.kind.as_str())
        .collect();
    let cluster = op.cluster()?;
    let Budget { limit, deadline } = op.begin(&kinds.join(", "), TimeoutKind::Assert);
    let reading = deadline.allowing_one_read();
    let unseen =
        |target: &WatchedTree, why: String| unwatched(&target.selection.kind, &why, target.span());
    let mut cursors = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        let history =
            op.attempt
                .recording
                .history(&cluster, &target.selection, &op.scope.namespace);
        sequence.set_revision_domain(
            index,
            history
                .revision_domain(reading)
                .await
                .map_err(|why| unseen(target, why))?,
        );
        if let Ok(selected) = watch::resolve(
            &cluster,
            &target.selection,
            &op.scope.namespace,
            Instant::now(),
            reading,
        )
        .await
        {
            op.touch(&cluster, &selected, target.selection.labels.clone());
        }
        cursors.push(Cursor::at_start(&history));
    }
    let mut caught_up = None;
    loop {
        for (index, (cursor, target)) in cursors.iter_mut().zip(&targets).enumerate() {
            cursor
                .unread()
                .for_each(|entry| sequence.observe(index, &entry));
            cursor.history.health().map_err(|why| unseen(target, why))?;
        }
        if sequence.has_passed() {
            return Ok(());
        }
        if caught_up.is_some() {
            break;
        }
        let arrival = select_all(cursors.iter_mut().map(|cursor| Box::pin(cursor.changed())));
        if timeout_at(deadline, arrival).await.is_err() || Instant::now() >= deadline {
            let by = Instant::now() + 3 * LAST_READ;
            caught_up =
                Some(join_all(cursors.iter().map(|cursor| cursor.history.catch_up(by))).await);
        }
    }
    let mut failure = sequence.failure(limit.duration);
    for ((caught_up, target), cursor) in caught_up.into_iter().flatten().zip(&targets).zip(&cursors)
    {
        match caught_up {
            Err(ApiError::UnknownKind { .. }) if cursor.history.was_served() => {}
            Err(error @ ApiError::UnknownKind { .. }) => {
                return Err(not_installed(&error, target.span()));
            }
            Err(error) => {
                failure.message += &format!("; and then the cluster could not be read: {error}");
                break;
            }
            Ok(_) => {}
        }
    }
    Err(failure.detail(limit.explain()))
}
