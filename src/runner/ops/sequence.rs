//! `sequence`, on the live recording.

use futures::future::{join_all, select_all};
use tokio::time::{Instant, timeout_at};

use super::Outcome;
use super::op::Op;
use crate::cluster::{ApiError, LAST_READ};
use crate::runner::window::{not_installed, unwatched};
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::{Sequence, Target};
use crate::watch;
use crate::watch::Cursor;

pub async fn run(op: &mut Op<'_>, written: &spec::Sequence) -> Outcome {
    let mut sequence = Sequence::compile(written, &op.cx.setting(op.trial.began))?;
    let targets: Vec<Target> = sequence.targets().cloned().collect();
    let kinds: Vec<&str> = targets.iter().map(|target| target.selection.kind.as_str()).collect();
    let (cluster, (limit, deadline)) = (op.cluster()?, op.begin(&kinds.join(", "), TimeoutKind::Assert));
    let reading = deadline.max(Instant::now() + LAST_READ);
    let unseen = |target: &Target, why: String| unwatched(&target.selection.kind, &why, target.span());
    let mut cursors = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        let feed = op.trial.recording.feed(&cluster, &target.selection, &op.cx.namespace);
        sequence.set_ledger(index, feed.ledger(reading).await.map_err(|why| unseen(target, why))?);
        if let Ok(selected) =
            watch::resolve(&cluster, &target.selection, &op.cx.namespace, Instant::now(), reading).await
        {
            op.touch(&cluster, &selected, target.selection.labels.clone());
        }
        cursors.push(Cursor::at_start(&feed));
    }
    let mut caught_up = None;
    loop {
        for (index, (cursor, target)) in cursors.iter_mut().zip(&targets).enumerate() {
            cursor.unread().for_each(|entry| sequence.observe(index, &entry));
            cursor.feed.health().map_err(|why| unseen(target, why))?;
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
            caught_up = Some(join_all(cursors.iter().map(|cursor| cursor.feed.catch_up(by))).await);
        }
    }
    let mut failure = sequence.failure(limit.duration);
    for ((caught_up, target), cursor) in caught_up.into_iter().flatten().zip(&targets).zip(&cursors) {
        match caught_up {
            Err(ApiError::UnknownKind { .. }) if cursor.feed.was_served() => {}
            Err(error @ ApiError::UnknownKind { .. }) => return Err(not_installed(&error, target.span())),
            Err(error) => {
                failure.message += &format!("; and then the cluster could not be read: {error}");
                break;
            }
            Ok(_) => {}
        }
    }
    Err(failure.detail(limit.explain()))
}
