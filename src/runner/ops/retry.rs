//! `retry`: repeats any operation until it passes or its time is up.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::OperationReport;
use crate::clock::brief;
use crate::scope::{Budget, Scope};
use crate::source::Diagnostic;
use crate::spec::{Retry, TimeoutKind};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(1);

enum Try {
    Finished(OperationReport),
    /// It was still running when the time was up, and then failed.
    CutShort(OperationReport),
}

/// `once` runs the operation, and stops early if its token is cancelled.
pub async fn repeat<Once: Future<Output = OperationReport>>(
    retry: &Retry,
    scope: &Scope,
    stop: &CancellationToken,
    once: impl Fn(CancellationToken) -> Once,
) -> OperationReport {
    let budget = scope.limit(TimeoutKind::Assert, retry.timeout).start();
    let interval = retry.interval.unwrap_or(DEFAULT_INTERVAL);
    let (Try::Finished(mut last) | Try::CutShort(mut last)) = try_once(budget, stop, &once).await;
    let mut tries = 1;
    while !last.failures.is_empty() {
        stop.run_until_cancelled(sleep_until(budget.deadline.min(Instant::now() + interval)))
            .await;
        if Instant::now() >= budget.deadline || stop.is_cancelled() {
            break;
        }
        // A try that was cut short says less than the one before it.
        if let Try::Finished(report) = try_once(budget, stop, &once).await {
            last = report;
            tries += 1;
        }
    }
    if let Some(failure) = last.failures.first_mut() {
        let times = if tries == 1 { "time" } else { "times" };
        failure.details.push(format!(
            "tried {tries} {times} within the {} of `retry`",
            brief(budget.limit.duration)
        ));
    }
    last
}

async fn try_once<Once: Future<Output = OperationReport>>(
    budget: Budget,
    stop: &CancellationToken,
    once: &impl Fn(CancellationToken) -> Once,
) -> Try {
    let cut = stop.child_token();
    let mut trying = Box::pin(once(cut.clone()));
    tokio::select! {
        biased;
        report = &mut trying => return Try::Finished(report),
        // With no time at all, there is still one whole try.
        () = sleep_until(budget.deadline), if !budget.limit.duration.is_zero() => cut.cancel(),
    }
    let mut report = trying.await;
    if report.failures.is_empty() {
        return Try::Finished(report);
    }
    report.failures = vec![Diagnostic::error(format!(
        "`{}` was still running when `retry` ran out",
        report.title
    ))];
    Try::CutShort(report)
}
