//! The operations, one file for each, and what they have in common: conditions, retries, outputs
//! and stopping.

mod absence;
mod assert;
mod cel;
mod delete;
mod describe;
pub mod documents;
mod exec;
mod expect;
mod get;
mod hold;
mod http;
mod leftovers;
mod logs;
mod op;
mod operator;
mod pod_logs;
mod pods;
mod present;
mod proxy;
mod retry;
mod script;
mod sequence;
mod simulate;
mod together;
mod transition;
mod wait;
mod write;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::attempt::AttemptState;
use super::{interrupted, unwinding};
use crate::clock::brief;
use crate::event::DocumentResult;
use crate::scope::{Scope, with_read_limits};
use crate::source::Diagnostic;
use crate::spec::{Action, Operation};
use crate::timeline::checks::WindowMode;
use crate::timeline::diagnosis::Subject;
use crate::walk::{Output, Position};
use op::OperationRun;

/// Of an operation's output, this much of each end is kept.
const OUTPUT_END: usize = 64 << 10;

type Checked = Result<(), Diagnostic>;

/// What an operation came to. It passed if it has no failure and was not skipped.
#[derive(Default)]
pub struct OperationReport {
    pub title: String,
    pub output: String,
    /// One for each document that failed.
    pub failures: Vec<Diagnostic>,
    pub skipped: Option<String>,
    /// Empty unless it had several.
    pub documents: Vec<DocumentResult>,
    pub outputs: Vec<Output>,
    /// What the failures are about.
    pub blamed: Vec<Subject>,
    /// `skipLogOutput`: its outputs are not to be stored.
    pub is_private: bool,
}

pub(super) async fn perform(
    attempt: &AttemptState,
    scope: &Scope,
    operation: &Operation,
    position: Position,
    stop: CancellationToken,
) -> OperationReport {
    if !attempt.options().pace.is_zero() {
        stop.run_until_cancelled(sleep(attempt.options().pace))
            .await;
    }
    let mut report = match &operation.retry {
        None => once(attempt, scope, operation, position, stop).await,
        Some(retry) => {
            retry::repeat(retry, scope, &stop, |stop| {
                once(attempt, scope, operation, position, stop)
            })
            .await
        }
    };
    report.failures = report
        .failures
        .into_iter()
        .map(|failure| failure.or_at(&operation.span))
        .collect();
    if !report.failures.is_empty() {
        report.outputs.clear();
    }
    report.output = abridged(&attempt.masker().text(&report.output));
    report
}

async fn once(
    attempt: &AttemptState,
    scope: &Scope,
    operation: &Operation,
    position: Position,
    stop: CancellationToken,
) -> OperationReport {
    let report = OperationReport {
        title: operation.action.name().to_owned(),
        ..OperationReport::default()
    };
    let mut op = OperationRun {
        attempt,
        scope: scope.clone(),
        operation,
        position,
        stop: stop.clone(),
        report,
        touched: Vec::new(),
        document_began: None,
    };
    let grace = operation.action.traits().stop_grace;
    let outcome = if stop.is_cancelled() {
        Err(interrupted())
    } else {
        tokio::select! {
            biased;
            outcome = with_read_limits(stop.clone(), unwinding(enter(&mut op))) => outcome.flatten(),
            () = stop.cancelled().then(|()| sleep(grace)) => Err(interrupted()),
        }
    };
    op.record(outcome);
    if op.report.documents.len() == 1 {
        op.report.documents.clear();
    }
    op.report
}

async fn enter(op: &mut OperationRun<'_>) -> Checked {
    // There is no other way to test what a bug in kerf does to a run.
    #[cfg(debug_assertions)]
    if let (Some(description), Ok(chosen)) =
        (&op.operation.description, std::env::var("KERF_PANIC_AT"))
    {
        assert!(*description != chosen, "KERF_PANIC_AT asked for this");
    }
    op.report.skipped = op.scope.enter_operation(op.operation, op.position.id)?;
    if op.report.skipped.is_some() {
        return Ok(());
    }
    let needs = op.attempt.requests_needed(op.operation, &op.scope);
    op.attempt.require_requests(&needs)?;
    if !needs.is_empty() && matches!(op.operation.action, Action::Never(_)) {
        op.attempt.let_operators_catch_up().await;
    }
    dispatch(op).await
}

fn dispatch<'a>(op: &'a mut OperationRun<'_>) -> BoxFuture<'a, Checked> {
    use write::Verb;
    match &op.operation.action {
        Action::Apply(apply) => {
            write::run(op, Verb::Apply(apply), &apply.documents, &apply.options).boxed()
        }
        Action::Create(create) => {
            write::run(op, Verb::Create, &create.documents, &create.options).boxed()
        }
        Action::Patch(patch) => {
            write::run(op, Verb::Patch(patch), &patch.documents, &patch.options).boxed()
        }
        Action::Update(update) => {
            write::run(op, Verb::Update, &update.documents, &update.options).boxed()
        }
        Action::Delete(delete) => delete::run(op, delete).boxed(),
        Action::Assert(assert) => assert::run(op, assert).boxed(),
        Action::Error(absence) => absence::run(op, absence).boxed(),
        Action::Script(script) => script::script(op, script).boxed(),
        Action::Command(command) => script::command(op, command).boxed(),
        Action::Sleep(pause) => {
            op.announce(&brief(pause.duration), pause.duration);
            sleep(pause.duration).map(Ok).boxed()
        }
        Action::Wait(wait) => wait::run(op, wait).boxed(),
        Action::Get(get) => get::run(op, get).boxed(),
        Action::Describe(describe) => describe::run(op, describe).boxed(),
        Action::Events(events) => get::events(op, events).boxed(),
        Action::PodLogs(logs) => pod_logs::run(op, logs).boxed(),
        Action::Proxy(proxy) => proxy::run(op, proxy).boxed(),
        Action::Transition(transition) => transition::run(op, transition).boxed(),
        Action::Never(hold) => hold::run(op, WindowMode::Never, hold).boxed(),
        Action::Always(hold) => hold::run(op, WindowMode::Always, hold).boxed(),
        Action::Sequence(sequence) => sequence::run(op, sequence).boxed(),
        Action::Leftovers(leftovers) => leftovers::run(op, leftovers).boxed(),
        Action::Together(group) => together::run(op, group).boxed(),
        Action::Cel(expressions) => cel::run(op, expressions).boxed(),
        Action::Logs(logs) => logs::run(op, logs).boxed(),
        Action::Exec(exec) => exec::run(op, exec).boxed(),
        Action::Http(http) => http::run(op, http).boxed(),
        Action::Operator(declared) => operator::declare(op, declared).boxed(),
        Action::Stop(stop) => operator::stop(op, stop).boxed(),
        Action::Start(start) => operator::start(op, start).boxed(),
        Action::Simulate(simulate) => simulate::run(op, simulate).boxed(),
    }
}

fn abridged(output: &str) -> String {
    if output.len() <= 2 * OUTPUT_END {
        return output.to_owned();
    }
    let head = output.floor_char_boundary(OUTPUT_END);
    let tail = output.ceil_char_boundary(output.len() - OUTPUT_END);
    format!(
        "{}…\n[output truncated: its middle is left out here]\n…{}",
        &output[..head],
        &output[tail..]
    )
}
