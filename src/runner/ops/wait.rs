//! `wait`, on the live cluster.

use tokio::time::timeout_at;

use super::Checked;
use super::get::{formatted, unselected};
use super::op::{OperationRun, cannot};
use crate::cluster::one_read_from_now;
use crate::spec::{TimeoutKind, Wait};
use crate::timeline::checks::WaitCheck;
use crate::watch::{View, ViewChange};

pub async fn run(op: &mut OperationRun<'_>, wait: &Wait) -> Checked {
    let cluster = op.cluster()?;
    let lookup = op.begin_asking("", TimeoutKind::Exec);
    let target = op
        .target(
            &cluster,
            &wait.object_type,
            &wait.selection,
            lookup.deadline,
        )
        .await?;
    let mut check = WaitCheck::compile(&wait.goal.what, &|node| op.scope.argument(node))?;
    if check.is_for_deletion() {
        op.scope.refuse_unset_variables(&wait.selection)?;
    }
    let budget = op.begin(&target.to_string(), TimeoutKind::Exec);
    op.touch(&cluster, &target, Default::default());
    let unread = |error| cannot(format!("read {target}"), &error, budget.limit);

    // kubectl fails at once if nothing is there, but it takes a moment to start, and suites have
    // come to lean on that.
    let appear_by = one_read_from_now();
    let mut view = View::new(&cluster, target.clone(), budget.deadline);
    let mut next = view.next().await.map_err(unread)?;
    while let Some(changes) = next {
        if check.has_chosen() {
            follow(&mut check, &mut view, changes);
        } else {
            check.choose(view.objects());
        }
        if check.has_passed() {
            if let Some(format) = &wait.format {
                op.print(&formatted(op, format, &target, check.objects())?);
            }
            return Ok(());
        }
        if check.has_failed() {
            return Err(check.failure(&target.to_string(), ""));
        }
        next = if check.has_chosen() || check.is_for_creation() {
            view.next().await.map_err(unread)?
        } else {
            timeout_at(appear_by, view.next())
                .await
                .unwrap_or(Ok(None))
                .map_err(unread)?
        };
    }
    let mut failure = check.failure(&target.to_string(), &budget.limit.after());
    if !check.has_chosen() {
        failure = failure.details(unselected::describe(&cluster, &target).await);
    }
    if check.has_chosen() || check.is_for_creation() {
        return Err(failure.detail(budget.limit.explain()));
    }
    Err(failure)
}

fn follow(check: &mut WaitCheck, view: &mut View, changes: Vec<ViewChange>) {
    let mut has_lost_sight = false;
    for change in changes {
        match change {
            ViewChange::Present(object) => check.observe(&object),
            ViewChange::Deleted(object) => check.observe_deletion(&object),
            ViewChange::Unselected(object) => has_lost_sight |= check.awaits(&object),
        }
    }
    if has_lost_sight {
        view.drop_selector();
    }
}
