//! `together`: checks that must hold at the same time, or deletions that may wait for each other.

use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, sleep_until};

use super::op::OperationRun;
use super::{Checked, OperationReport, once};
use crate::scope::{Budget, Limit};
use crate::spec::{Documents, Effect, Files, Operation, TimeoutKind, Together};

/// The pause before a round that no change in the cluster can prompt.
const PAUSE: Duration = Duration::from_secs(1);

pub async fn run(op: &mut OperationRun<'_>, together: &Together) -> Checked {
    let operations = &together.operations;
    let about = format!("{} operations", operations.len());
    let reports = if together.deletes() {
        let budget = op.begin(&about, TimeoutKind::Delete);
        let limit = budget.limit.ending_at(budget.deadline);
        join_all(operations.iter().map(|one| perform(op, one, limit))).await
    } else {
        let budget = op.begin(&about, TimeoutKind::Assert);
        check(op, operations, budget).await
    };
    if let [only] = &reports[..] {
        op.report.title.clone_from(&only.title);
    }
    for report in reports {
        op.print(&report.output);
        op.report.blamed.extend(report.blamed);
        for failure in report.failures {
            op.record(Err(failure));
        }
    }
    Ok(())
}

async fn perform(op: &OperationRun<'_>, operation: &Operation, limit: Limit) -> OperationReport {
    let scope = op.scope.with_limit(limit);
    let stop = op.stop.clone();
    let mut report = Box::pin(once(op.attempt, &scope, operation, op.position, stop)).await;
    report.failures = report
        .failures
        .into_iter()
        .map(|failure| failure.or_at(&operation.span))
        .collect();
    report
}

fn has_failure(reports: &[OperationReport]) -> bool {
    reports.iter().any(|report| !report.failures.is_empty())
}

fn is_program(operation: &Operation) -> bool {
    operation.action.traits().effect == Effect::Runs
}

/// Repeats rounds until one passes or the time is up, and gives the reports of the last.
async fn check(
    op: &OperationRun<'_>,
    checks: &[Operation],
    budget: Budget,
) -> Vec<OperationReport> {
    // A program cannot be watched, and may be what makes the other checks true.
    let must_poll = checks.iter().any(is_program);
    loop {
        let reports = if must_poll {
            look(op, checks, budget).await
        } else {
            watch(op, checks, budget).await
        };
        let gives_up = !must_poll && op.attempt.options().fail_early;
        if !has_failure(&reports) || gives_up {
            return reports;
        }
        let pause = sleep_until(budget.deadline.min(Instant::now() + PAUSE));
        op.stop.run_until_cancelled(pause).await;
        if op.stop.is_cancelled() || Instant::now() >= budget.deadline {
            return reports;
        }
    }
}

/// Tries each check once, with no waiting. After a program has failed, no other is run.
async fn look(op: &OperationRun<'_>, checks: &[Operation], budget: Budget) -> Vec<OperationReport> {
    // Each program gets what was left when the round began, as in KUTTL. One that starts in the last
    // moment would say only that it timed out, so it gets a little more.
    let time_left = budget.deadline.saturating_duration_since(Instant::now());
    let for_program = || {
        budget
            .limit
            .ending_at(Instant::now() + time_left.max(PAUSE))
    };
    let mut has_program_failed = false;
    let mut reports = Vec::new();
    for check in checks {
        if !is_program(check) {
            reports.push(perform(op, check, budget.limit.ending_at(Instant::now())).await);
        } else if !has_program_failed {
            let report = perform(op, check, for_program()).await;
            has_program_failed = !report.failures.is_empty();
            reports.push(report);
        }
    }
    reports
}

/// Waits for each check in turn, and then makes sure that the earlier ones still hold.
async fn watch(
    op: &OperationRun<'_>,
    checks: &[Operation],
    budget: Budget,
) -> Vec<OperationReport> {
    let just_seen = usize::from(checks.last().is_some_and(is_one_tree));
    let earlier = &checks[..checks.len() - just_seen];
    loop {
        let mut reports = Vec::new();
        for check in checks {
            // Once one has failed the round is lost, so the rest are only looked at.
            let end = if has_failure(&reports) {
                Instant::now()
            } else {
                budget.deadline
            };
            reports.push(perform(op, check, budget.limit.ending_at(end)).await);
        }
        if has_failure(&reports) {
            return reports;
        }
        let confirmed = look(op, earlier, budget).await;
        if !has_failure(&confirmed) {
            return reports;
        }
        if op.stop.is_cancelled() || Instant::now() >= budget.deadline {
            return confirmed;
        }
    }
}

/// A check of several documents waits for them one after the other, so it needs a second look too.
fn is_one_tree(check: &Operation) -> bool {
    match check.action.documents() {
        Some(Documents::Inline(document)) => Files::unlist(document).len() == 1,
        Some(Documents::File(_)) => false,
        None => true,
    }
}
