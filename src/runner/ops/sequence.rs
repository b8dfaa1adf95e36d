//! `sequence`, on the live recording.

use std::time::Duration;

use futures::future::{join_all, select_all};
use tokio::time::{Instant, timeout_at};

use super::Checked;
use super::op::{OperationRun, with_trouble};
use crate::cluster::{ApiError, Margins};
use crate::runner::window::{not_installed, unwatched};
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::{Sequence, WatchedTree};
use crate::watch::{self, Cursor};

/// Before a timeout is reported, the watches get this long to catch up.
const LAST_CATCH_UP: Duration = Duration::from_secs(3);

/// The stream of one event of the sequence.
struct EventStream {
    tree: WatchedTree,
    cursor: Cursor,
}

pub async fn run(op: &mut OperationRun<'_>, written: &spec::Sequence) -> Checked {
    let mut written = written.clone();
    if op.attempt.variant.patience.is_some() {
        // kerf itself delays the operator, so the time between two events says nothing about it.
        for event in &mut written.events {
            event.within = None;
        }
    }
    let mut sequence = Sequence::compile(&written, &op.eval_env())?;
    let trees: Vec<WatchedTree> = sequence.trees().cloned().collect();
    let kinds: Vec<&str> = trees
        .iter()
        .map(|tree| tree.selection.kind.as_str())
        .collect();
    let cluster = op.cluster()?;
    let budget = op.begin(&kinds.join(", "), TimeoutKind::Assert);
    let read_by = budget.deadline.allowing_one_read();
    let mut streams = Vec::new();
    for (index, tree) in trees.into_iter().enumerate() {
        let history = op
            .attempt
            .recording
            .history(&cluster, &tree.selection, &op.scope.namespace);
        let domain = history.revision_domain(read_by).await;
        sequence.set_revision_domain(index, domain.map_err(|why| unwatched(&tree, why))?);
        // A kind that is not served may yet be installed.
        if let Ok(target) = watch::resolve(
            &cluster,
            &tree.selection,
            &op.scope.namespace,
            Instant::now(),
            read_by,
        )
        .await
        {
            op.touch(&cluster, &target, tree.selection.labels.clone());
        }
        streams.push(EventStream {
            tree,
            cursor: Cursor::at_start(&history),
        });
    }

    loop {
        read_arrivals(&mut sequence, &mut streams)?;
        if sequence.has_passed() {
            return Ok(());
        }
        let arrival = select_all(
            streams
                .iter_mut()
                .map(|stream| Box::pin(stream.cursor.changed())),
        );
        if timeout_at(budget.deadline, arrival).await.is_err() || Instant::now() >= budget.deadline
        {
            break;
        }
    }

    let catch_up_by = Instant::now() + LAST_CATCH_UP;
    let caught_up = join_all(
        streams
            .iter()
            .map(|stream| stream.cursor.history.catch_up(catch_up_by)),
    )
    .await;
    read_arrivals(&mut sequence, &mut streams)?;
    if sequence.has_passed() {
        return Ok(());
    }
    let mut trouble = None;
    for (outcome, stream) in caught_up.into_iter().zip(&streams) {
        match outcome {
            Ok(_) => {}
            Err(ApiError::UnknownKind { .. }) if stream.cursor.history.was_served() => {}
            Err(error @ ApiError::UnknownKind { .. }) => {
                return Err(not_installed(&error, stream.tree.span()));
            }
            Err(error) => trouble = trouble.or(Some(error)),
        }
    }
    Err(
        with_trouble(sequence.failure(budget.limit.duration), trouble.as_ref())
            .detail(budget.limit.explain()),
    )
}

fn read_arrivals(sequence: &mut Sequence, streams: &mut [EventStream]) -> Checked {
    for (index, EventStream { tree, cursor }) in streams.iter_mut().enumerate() {
        for entry in cursor.unread() {
            sequence.observe(index, &entry);
        }
        cursor
            .history
            .health()
            .map_err(|why| unwatched(tree, why))?;
    }
    Ok(())
}
