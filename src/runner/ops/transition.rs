//! `transition`, on the live recording.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::Checked;
use super::op::OperationRun;
use crate::cluster::{ApiError, LAST_READ, Margins, one_read_from_now};
use crate::runner::window::{catching_up, not_installed, unwatched};
use crate::scope::Budget;
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::Transition;
use crate::watch;
use crate::watch::Cursor;
use crate::yaml::Node;

pub async fn run(op: &mut OperationRun<'_>, transition: &spec::Transition) -> Checked {
    let documents = op
        .documents(&transition.documents, TimeoutKind::Assert)
        .await?;
    for (index, document) in documents.iter().enumerate() {
        op.select_document(index);
        check(op, transition, document).await?;
        op.record(Ok(()));
    }
    op.name_by_documents(&documents)
}

async fn check(op: &mut OperationRun<'_>, written: &spec::Transition, tree: &Node) -> Checked {
    let eval_env = op.scope.eval_env(op.attempt.began);
    let marks = op.attempt.marks().clone();
    let mut transition = Transition::compile(
        written,
        tree,
        &eval_env,
        &op.attempt.suite().lifecycles,
        &marks,
    )?;
    let selection = transition.target().selection.clone();
    let span = transition.target().span().clone();
    let cluster = op.cluster()?;
    let started = Instant::now();
    let Budget { limit, deadline } = op.begin(&selection.to_string(), TimeoutKind::Assert);
    let history = op
        .attempt
        .recording
        .history(&cluster, &selection, &op.scope.namespace);
    let mut cursor = Cursor::at_start(&history);
    let unseen = |error: ApiError| match error {
        ApiError::UnknownKind { .. } => not_installed(&error, &span),
        other => unwatched(&selection.kind, &other.to_string(), &span),
    };
    let reading = deadline.allowing_one_read();
    let target = watch::resolve(
        &cluster,
        &selection,
        &op.scope.namespace,
        deadline.before_last_lookup(),
        reading,
    )
    .await
    .map_err(unseen)?;
    op.touch(&cluster, &target, selection.labels.clone());

    // No verdict may come from a recording that is older than the operation: the object may have
    // been made anew.
    let mut is_current = true;
    if target.name.is_some() {
        let found = cluster.read(&target, reading).await.map_err(unseen)?;
        history
            .reach(
                &found,
                Instant::now() + Duration::from_millis(500),
                catching_up(limit),
            )
            .await
            .map_err(unseen)?;
        cursor.unread().for_each(|entry| transition.observe(&entry));
        is_current = !found.is_empty() || !transition.has_seen_any();
    }
    let mut trouble = None;
    loop {
        cursor.unread().for_each(|entry| transition.observe(&entry));
        history
            .health()
            .map_err(|why| unwatched(&selection.kind, &why, &span))?;
        let is_decided = transition.has_passed() || transition.is_hopeless();
        if is_decided && !std::mem::replace(&mut is_current, true) {
            history.catch_up(catching_up(limit)).await.map_err(unseen)?;
        } else if is_decided {
            break;
        } else if Instant::now() >= deadline
            || timeout_at(deadline, cursor.changed()).await.is_err()
        {
            // As for `assert`, one more read comes before a timeout is reported, in case the watch
            // went silent.
            let now = Instant::now();
            let last = async {
                history
                    .reach(
                        &cluster.read(&target, one_read_from_now()).await?,
                        now,
                        now + 2 * LAST_READ,
                    )
                    .await
            };
            trouble = last.await.err();
            cursor.unread().for_each(|entry| transition.observe(&entry));
            break;
        }
    }
    if transition.has_passed() {
        transition.mark(&mut op.attempt.marks());
        return Ok(());
    }
    let mut failure = transition.failure(started.elapsed(), limit.duration);
    if let Some(error) = trouble {
        failure.message += &format!("; and then the cluster could not be read: {error}");
    }
    Err(failure.details((!transition.is_hopeless()).then(|| limit.explain())))
}
