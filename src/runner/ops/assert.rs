//! `assert`: waits until objects match a tree, or until `failWhen` does.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::Checked;
use super::op::OperationRun;
use super::present::{PresentCheck, discard, unread, watch_for};
use crate::clock::{Moment, brief};
use crate::cluster::{ApiError, Cluster, Deadline, Target, one_read_from_now};
use crate::evidence::When;
use crate::object::KubeObject;
use crate::runner::recording::ObservedVia;
use crate::scope::Limit;
use crate::source::Diagnostic;
use crate::spec::{Assert, TimeoutKind};
use crate::timeline::checks::{Assertion, FinalStateTimer, Presence};
use crate::watch::PresenceWatch;
use crate::yaml::Node;

/// How long an object must stay in a final state before it is taken to be there for good.
const FINAL_FOR: Duration = Duration::from_secs(5);

pub async fn run(op: &mut OperationRun<'_>, assert: &Assert) -> Checked {
    let documents = op.documents(&assert.documents, TimeoutKind::Assert).await?;
    for (index, document) in documents.iter().enumerate() {
        op.select_document(index);
        let outcome = check(op, assert, document).await;
        op.record(outcome);
    }
    op.name_by_documents(&documents)
}

async fn check(op: &mut OperationRun<'_>, assert: &Assert, document: &Node) -> Checked {
    let Assertion {
        mut expected,
        mut fail_when,
    } = Assertion::compile(assert, document, &op.eval_env())?;
    warn_of_empty_name(op, document, &expected);
    let mut check = PresentCheck::begin(op, &expected, TimeoutKind::Assert)?;
    let began = Moment::now();
    let outcome = match &mut fail_when {
        Some(fail_when) if fail_when.selection() != expected.selection() => {
            wait_with_two_watches(op, &mut check, &mut expected, fail_when).await
        }
        on_same_objects => wait(op, &mut check, &mut expected, on_same_objects.as_mut()).await,
    };
    discard(expected);
    if let Some(fail_when) = fail_when {
        if fail_when.first_match().is_some() {
            return Err(fail_when.fail_when_matched(Moment::now().since(began)));
        }
        warn_if_unchecked(op, &fail_when);
    }
    outcome
}

/// Chainsaw takes an empty name for any name, and so does kerf, but not in silence.
fn warn_of_empty_name(op: &OperationRun<'_>, document: &Node, expected: &Presence) {
    let written = document
        .get("metadata")
        .and_then(|metadata| metadata.get("name"));
    if let Some(written) =
        written.filter(|written| written.as_str().is_some_and(|text| !text.is_empty()))
        && let Some(selection) = expected
            .selection()
            .filter(|selection| selection.name.is_none())
    {
        let warning = Diagnostic::warning(format!(
            "the name comes out empty, so any {} will do",
            selection.kind
        ));
        op.attempt.notice(
            &warning
                .at(&written.span)
                .help("check the bindings that it reads"),
        );
    }
}

fn warn_if_unchecked(op: &OperationRun<'_>, fail_when: &Presence) {
    let why = match fail_when.error() {
        Some(error) => error.message.clone(),
        None if !fail_when.has_read() => "its kind is not installed".to_owned(),
        None => return,
    };
    op.attempt.notice(
        &Diagnostic::warning(format!("`failWhen` could not be checked: {why}"))
            .at(fail_when.tree().span()),
    );
}

/// For a `failWhen` that is about other objects. Like [`wait`], it ends when that matches.
async fn wait_with_two_watches(
    op: &mut OperationRun<'_>,
    check: &mut PresentCheck,
    expected: &mut Presence,
    fail_when: &mut Presence,
) -> Checked {
    let limit = check.budget.limit;
    // It is read first, so that what is wrong already is never outrun by a pass.
    let mut other = watch_for(op, fail_when, check.budget.deadline)?.impatient();
    match other.advance(&mut [fail_when]).await {
        Ok(_) | Err(ApiError::UnknownKind { .. }) => {}
        Err(error) => return Err(unread(fail_when, &error, limit)),
    }
    tokio::select! {
        biased;
        outcome = await_match(other.patient(), fail_when, limit) => outcome,
        outcome = wait(op, check, expected, None) => outcome,
    }
}

/// Ends when `failWhen` matches or may not be read, and otherwise never.
async fn await_match(mut watch: PresenceWatch, fail_when: &mut Presence, limit: Limit) -> Checked {
    while fail_when.first_match().is_none() {
        match watch.advance(&mut [fail_when]).await {
            Ok(true) => {}
            Err(error) if error.is_refusal() => return Err(unread(fail_when, &error, limit)),
            // The time is up, and the assertion's own failure says more.
            Ok(false) | Err(_) => std::future::pending().await,
        }
    }
    Ok(())
}

/// Also ends when `fail_when` matches, which the caller has to look for.
async fn wait(
    op: &mut OperationRun<'_>,
    check: &mut PresentCheck,
    expected: &mut Presence,
    mut fail_when: Option<&mut Presence>,
) -> Checked {
    check.open(op, expected).await?;
    let deadline = check.budget.deadline;
    let is_named = expected
        .selection()
        .is_some_and(|selection| selection.name.is_some());
    let mut final_state = FinalStateTimer::default();
    let mut final_at: Option<Instant> = None;
    let mut asked = Moment::now();
    let trouble = loop {
        let is_first_read = !expected.has_read();
        let mut presences = vec![&mut *expected];
        presences.extend(fail_when.as_deref_mut());
        let advanced = tokio::select! {
            advanced = check.watch.advance(&mut presences) => advanced,
            () = sleep_until(final_at.unwrap_or(deadline)), if final_at.is_some() => {
                final_at = None;
                give_up_or_tell(op, expected, final_state.state(), deadline)?;
                continue;
            }
        };
        if fail_when
            .as_ref()
            .is_some_and(|fail_when| fail_when.first_match().is_some())
        {
            return Ok(());
        }
        // These two readings date the versions that the evidence may have to replay later.
        if (is_first_read || expected.holds())
            && let Some((cluster, _)) = check.watch.watched()
            && let Some(object) = expected.first_match().or_else(|| expected.objects().next())
        {
            op.attempt
                .recording
                .observe(cluster, object, asked, ObservedVia::Read);
        }
        match advanced {
            Ok(_) if expected.holds() => {
                op.warn_of_vacuous(&expected.vacuous());
                return Ok(());
            }
            Ok(true) => asked = Moment::now(),
            ended => break ended.err(),
        }
        if is_named
            && final_state.observe(expected.objects().next(), &op.attempt.suite().lifecycles)
        {
            final_at = final_state.state().map(|_| Instant::now() + FINAL_FOR);
        }
    };
    let hints = if trouble.is_none() && !check.is_hurried {
        hints(op, check.watch.watched(), expected).await
    } else {
        Vec::new()
    };
    Err(check.failure(expected, trouble.as_ref(), hints))
}

fn give_up_or_tell(
    op: &OperationRun<'_>,
    expected: &Presence,
    state: Option<&str>,
    deadline: Deadline,
) -> Checked {
    let (Some(state), Some(object)) = (state, expected.objects().next()) else {
        return Ok(());
    };
    let rested = format!(
        "{} has been in the final state {state} for {}",
        object.title(),
        brief(FINAL_FOR)
    );
    let left = brief(deadline.saturating_duration_since(Instant::now()));
    if op.attempt.options().fail_early {
        return Err(expected.failure("").detail(format!(
            "{rested}, so the remaining {left} were not waited for"
        )));
    }
    let note = Diagnostic::note(format!("{rested}, and the assertion waits for {left} more"));
    op.attempt.notice(
        &note
            .at(expected.tree().span())
            .help("--fail-early gives up here"),
    );
    Ok(())
}

/// What the objects' past, and the other objects of the kind, say of a timeout.
async fn hints(
    op: &OperationRun<'_>,
    watched: Option<(&Arc<Cluster>, &Target)>,
    expected: &Presence,
) -> Vec<String> {
    let Some((cluster, target)) = watched else {
        return Vec::new();
    };
    let recording = &op.attempt.recording;
    let deadline = one_read_from_now();
    let mut hints = Vec::new();
    if op.attempt.options().evidence.when != When::Never
        && let Some(history) = recording
            .histories()
            .iter()
            .find(|history| history.covers(cluster, target))
        && let Ok(Some(stream)) = recording.stream(history, deadline).await
    {
        hints.extend(expected.lapse(stream.entries.into_iter(), op.attempt.began));
    }
    if expected.objects().next().is_none() && (target.name.is_some() || target.labels.is_some()) {
        let whole_kind = Target {
            name: None,
            labels: None,
            ..target.clone()
        };
        let others = cluster
            .list(&whole_kind, deadline)
            .await
            .unwrap_or_default();
        hints.extend(expected.lookalikes(&others.items));
    }
    hints
}
