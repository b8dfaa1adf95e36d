//! `assert`: waits until objects match a tree.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::Checked;
use super::op::OperationRun;
use crate::check::Query;
use crate::clock::{Moment, brief};
use crate::cluster::{ApiError, Cluster, Deadline, Target, one_read_from_now};
use crate::evidence::When;
use crate::object::KubeObject;
use crate::runner::recording::ObservedVia;
use crate::runner::window::not_installed;
use crate::scope::{Budget, Limit};
use crate::source::Diagnostic;
use crate::spec::{Assert, Count, TimeoutKind};
use crate::timeline::checks::{FinalStateTimer, Goal, Presence};
use crate::watch::PresenceWatch;
use crate::yaml::Node;

/// How long an object must stay in a final state before it is taken to be there for good.
const RESTED: Duration = Duration::from_secs(5);
/// Freeing this many objects takes longer than handing them to another thread.
const CROWD: usize = 50;

pub async fn run(op: &mut OperationRun<'_>, assert: &Assert) -> Checked {
    let goal = match &assert.count {
        Some(node) => Goal::Counted(Count::read(&Node::from_value(
            &op.scope.value(node)?,
            &node.span,
        ))?),
        None => Goal::Present,
    };
    let documents = op.documents(&assert.documents, TimeoutKind::Assert).await?;
    for (index, document) in documents.iter().enumerate() {
        op.select_document(index);
        let outcome = check(op, assert, document, goal).await;
        op.record(outcome);
    }
    op.name_by_documents(&documents)
}

/// Starts the clock for one document. Once one has failed the verdict is known, so the others get a
/// single read.
pub fn begin(
    op: &mut OperationRun<'_>,
    presence: &Presence,
    kind: TimeoutKind,
) -> Result<(PresenceWatch, Limit, Deadline), Diagnostic> {
    let Budget { limit, deadline } = op.begin(
        &presence
            .selection()
            .map(ToString::to_string)
            .unwrap_or_default(),
        kind,
    );
    let deadline = if op.report.failures.is_empty() {
        deadline
    } else {
        Instant::now()
    };
    Ok((presence_watch(op, presence, deadline)?, limit, deadline))
}

fn presence_watch(
    op: &OperationRun<'_>,
    presence: &Presence,
    deadline: Deadline,
) -> Result<PresenceWatch, Diagnostic> {
    let source = presence
        .selection()
        .map(|selection| Ok::<_, Diagnostic>((op.cluster()?, selection.clone())))
        .transpose()?;
    Ok(PresenceWatch::new(source, &op.scope.namespace, deadline))
}

/// Finds the kind, and notes that the operation is about it.
pub async fn open(
    op: &mut OperationRun<'_>,
    presence_watch: &mut PresenceWatch,
    presence: &Presence,
) -> Result<(), ApiError> {
    presence_watch.open().await?;
    if let (Some((cluster, target)), Some(selection)) =
        (presence_watch.watched(), presence.selection())
    {
        op.touch(cluster, target, selection.labels.clone());
    }
    Ok(())
}

async fn check(op: &mut OperationRun<'_>, assert: &Assert, document: &Node, goal: Goal) -> Checked {
    let mut presence = Presence::new(op.scope.query(document)?, &op.scope.bindings, goal);
    let (mut presence_watch, limit, deadline) = begin(op, &presence, TimeoutKind::Assert)?;
    let mut alarm = None;
    let mut apart = None;
    if let Some(tree) = &assert.fail_when {
        // A tree that names no kind is about the same objects.
        let Query { selection, tree } = op.scope.query(tree)?;
        let selection = selection.or_else(|| presence.selection().cloned());
        let alarming = Presence::new(Query { selection, tree }, &op.scope.bindings, Goal::Absent);
        if alarming.selection() == presence.selection() {
            alarm = Some(alarming);
        } else {
            apart = Some((self::presence_watch(op, &alarming, deadline)?, alarming));
        }
    }
    let began = Moment::now();
    let limits = Budget { limit, deadline };
    let (outcome, alarming) = match apart {
        None => (
            wait(
                op,
                &mut presence_watch,
                &mut presence,
                alarm.as_mut(),
                limits,
            )
            .await,
            alarm,
        ),
        Some((mut other, mut alarming)) => {
            // Its first read comes first, so that what is wrong already is never outrun by a pass.
            other = other.impatient();
            let first = other.advance(&mut [&mut alarming]).await.map(drop);
            if let Some(error) = first
                .err()
                .filter(|error| !matches!(error, ApiError::UnknownKind { .. }))
            {
                return Err(unread(&alarming, &error, limit));
            }
            let waiting = wait(op, &mut presence_watch, &mut presence, None, limits);
            let outcome = tokio::select! {
                biased;
                sounded = listen(other.patient(), &mut alarming, limit) => sounded,
                outcome = waiting => outcome,
            };
            (outcome, Some(alarming))
        }
    };
    discard(presence);
    if let Some(alarming) = alarming {
        if alarming.first_match().is_some() {
            return Err(alarming.alarm(Moment::now().since(began)));
        }
        let doubt = alarming.error().map(|error| error.message.clone());
        let doubt = doubt
            .or_else(|| (!alarming.has_read()).then(|| "its kind is not installed".to_owned()));
        if let Some(doubt) = doubt {
            op.attempt.notice(
                &Diagnostic::warning(format!("`failWhen` could not be checked: {doubt}"))
                    .at(alarming.tree().span()),
            );
        }
    }
    outcome
}

/// Frees its objects without holding up the next operation.
pub fn discard(presence: Presence) {
    if presence.objects().nth(CROWD).is_some() {
        tokio::task::spawn_blocking(move || drop(presence));
    }
}

/// Ends when `failWhen` matches or cannot be read, and otherwise never.
async fn listen(
    mut presence_watch: PresenceWatch,
    alarming: &mut Presence,
    limit: Limit,
) -> Checked {
    while alarming.first_match().is_none() {
        match presence_watch.advance(&mut [alarming]).await {
            Ok(true) => {}
            Err(error) if error.is_refusal() => return Err(unread(alarming, &error, limit)),
            _ => std::future::pending().await,
        }
    }
    Ok(())
}

/// Also ends, with a pass that the caller overrules, when `alarm` matches.
async fn wait(
    op: &mut OperationRun<'_>,
    presence_watch: &mut PresenceWatch,
    presence: &mut Presence,
    mut alarm: Option<&mut Presence>,
    Budget { limit, deadline }: Budget,
) -> Checked {
    open(op, presence_watch, presence)
        .await
        .map_err(|error| unread(presence, &error, limit))?;
    let mut rest = FinalStateTimer::default();
    let mut rested_at = None::<Instant>;
    let mut asked = Moment::now();
    let is_plain = presence
        .selection()
        .is_some_and(|selection| selection.name.is_some());
    let trouble = loop {
        let was_read = presence.has_read();
        let mut presences: Vec<&mut Presence> = [&mut *presence]
            .into_iter()
            .chain(alarm.as_deref_mut())
            .collect();
        let advanced = tokio::select! {
            advanced = presence_watch.advance(&mut presences) => advanced,
            () = sleep_until(rested_at.unwrap_or(deadline)), if rested_at.is_some() => {
                rested_at = None;
                give_up_or_tell(op, presence, rest.state(), deadline)?;
                continue;
            }
        };
        if alarm
            .as_ref()
            .is_some_and(|alarm| alarm.first_match().is_some())
        {
            return Ok(());
        }
        if let (Some((cluster, _)), true) =
            (presence_watch.watched(), presence.holds() || !was_read)
        {
            let seen = presence.first_match().or_else(|| presence.objects().next());
            seen.into_iter().for_each(|object| {
                op.attempt
                    .recording
                    .observe(cluster, object, asked, ObservedVia::Read)
            });
        }
        match advanced {
            Ok(_) if presence.holds() => {
                op.warn_of_vacuous(&presence.vacuous());
                return Ok(());
            }
            Ok(true) => asked = Moment::now(),
            ended => break ended.err(),
        }
        if is_plain && rest.observe(presence.objects().next(), &op.attempt.suite().lifecycles) {
            rested_at = rest.state().map(|_| Instant::now() + RESTED);
        }
    };
    if let Some(error) = trouble.as_ref().filter(|_| !presence.has_read()) {
        return Err(unread(presence, error, limit));
    }
    let has_waited = op.report.failures.is_empty() && Instant::now() >= deadline;
    let mut failure = presence.failure(&if has_waited {
        limit.after()
    } else {
        String::new()
    });
    match trouble {
        Some(error) => {
            failure.message += &format!("; and then the cluster could not be read: {error}")
        }
        None => failure
            .details
            .extend(hints(op, presence_watch.watched(), presence).await),
    }
    Err(failure.details(has_waited.then(|| limit.explain())))
}

fn give_up_or_tell(
    op: &OperationRun<'_>,
    presence: &Presence,
    state: Option<&str>,
    deadline: Deadline,
) -> Checked {
    let (Some(state), Some(object)) = (state, presence.objects().next()) else {
        return Ok(());
    };
    let rested = format!(
        "{} has been in the final state {state} for {}",
        object.title(),
        brief(RESTED)
    );
    let left = brief(deadline.saturating_duration_since(Instant::now()));
    if op.attempt.options().fail_early {
        return Err(presence.failure("").detail(format!(
            "{rested}, so the remaining {left} were not waited for"
        )));
    }
    let note = Diagnostic::note(format!("{rested}, and the assertion waits for {left} more"))
        .at(presence.tree().span());
    op.attempt.notice(&note.help("--fail-early gives up here"));
    Ok(())
}

/// The failure of a check that never got to see its objects.
pub fn unread(presence: &Presence, error: &ApiError, limit: Limit) -> Diagnostic {
    let subject = presence
        .selection()
        .map(ToString::to_string)
        .unwrap_or_default();
    let failure = match error {
        ApiError::UnknownKind { .. } => not_installed(error, presence.tree().span()),
        _ => super::op::cannot(format!("read {subject}"), error, limit).at(presence.tree().span()),
    };
    if presence
        .selection()
        .is_some_and(|selection| selection.is_secret())
    {
        failure.without_source()
    } else {
        failure
    }
}

/// What the objects' past, and the other objects of the kind, say of a timeout.
async fn hints(
    op: &OperationRun<'_>,
    watched: Option<(&Arc<Cluster>, &Target)>,
    presence: &Presence,
) -> Vec<String> {
    let Some((cluster, target)) = watched.filter(|_| op.report.failures.is_empty()) else {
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
        hints.extend(presence.lapse(stream.entries.into_iter(), op.attempt.began));
    }
    if presence.objects().next().is_none() && (target.name.is_some() || target.labels.is_some()) {
        let others = cluster
            .list(
                &Target {
                    name: None,
                    labels: None,
                    ..target.clone()
                },
                deadline,
            )
            .await;
        hints.extend(presence.lookalikes(&others.unwrap_or_default().items));
    }
    hints
}
