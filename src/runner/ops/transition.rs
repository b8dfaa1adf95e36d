//! `transition`, on the live recording.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::Checked;
use super::op::{OperationRun, with_trouble};
use crate::cluster::{ApiError, Cluster, Deadline, Margins, Target};
use crate::runner::attempt::TransitionReader;
use crate::runner::window::{catch_up_deadline, not_installed, unwatched};
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{self, TimeoutKind};
use crate::timeline::checks::Transition;
use crate::watch::{self, Cursor};
use crate::yaml::Node;

/// A healthy watch brings a version within this time of a read that saw it.
const WATCH_LAG: Duration = Duration::from_millis(500);
/// Before a timeout is reported, the watch gets this long to catch up.
const LAST_CATCH_UP: Duration = Duration::from_secs(3);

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
    let attempt = op.attempt;
    let mut transition = Transition::compile(
        written,
        tree,
        &op.eval_env(),
        &attempt.suite().lifecycles,
        &attempt.marks(),
    )?;
    let selection = transition.tree().selection.clone();
    let cluster = op.cluster()?;
    let started = Instant::now();
    let budget = op.begin(&selection.to_string(), TimeoutKind::Assert);
    let history = attempt
        .recording
        .history(&cluster, &selection, &op.scope.namespace);
    let kind_deadline = budget.deadline.before_last_lookup();
    let target = watch::resolve(
        &cluster,
        &selection,
        &op.scope.namespace,
        kind_deadline,
        budget.deadline.allowing_one_read(),
    )
    .await;
    let target = target.map_err(|error| unseen(&transition, &error))?;
    op.touch(&cluster, &target, selection.labels.clone());

    // A test with many transitions on one object must not read its whole history for each.
    let key = transition
        .tracker_key()
        .map(|key| format!("{}\n{}\n{key}", cluster.name(), target.path()));
    let mut cursor = Cursor::at_start(&history);
    if let Some(earlier) = key
        .as_deref()
        .and_then(|key| attempt.take_transition_reader(key))
    {
        transition.resume(earlier.tracker);
        cursor = earlier.cursor;
    }
    let mut following = Following {
        transition,
        cursor,
        cluster: &cluster,
        target: &target,
        budget,
    };
    let trouble = following.until_decided().await?;

    let Following {
        transition, cursor, ..
    } = following;
    if transition.has_passed() {
        transition.mark(&mut attempt.marks());
        if let Some(key) = key {
            attempt.keep_transition_reader(
                key,
                TransitionReader {
                    tracker: transition.into_tracker(),
                    cursor,
                },
            );
        }
        return Ok(());
    }
    let failure = with_trouble(
        transition.failure(started.elapsed(), budget.limit.duration),
        trouble.as_ref(),
    );
    if transition.is_hopeless() {
        Err(failure)
    } else {
        Err(failure.detail(budget.limit.explain()))
    }
}

fn unseen(transition: &Transition, error: &ApiError) -> Diagnostic {
    match error {
        ApiError::UnknownKind { .. } => not_installed(error, transition.tree().span()),
        other => unwatched(transition.tree(), other),
    }
}

/// Whether the recording may be older than the operation.
enum Lag {
    None,
    /// It is, until it has this revision. A kind that has been removed gives none.
    Before(Option<u64>),
}

struct Following<'a> {
    transition: Transition,
    cursor: Cursor,
    cluster: &'a Cluster,
    target: &'a Target,
    budget: Budget,
}

impl Following<'_> {
    /// Feeds the check until it has passed, is hopeless or is out of time. Gives the error of the
    /// last read, if that failed.
    async fn until_decided(&mut self) -> Result<Option<ApiError>, Diagnostic> {
        let mut lag = self.reach_present().await?;
        loop {
            let history = self.cursor.history.clone();
            if matches!(lag, Lag::Before(Some(revision)) if history.has(revision)) {
                lag = Lag::None;
            }
            self.read_arrivals();
            history
                .health()
                .map_err(|why| unwatched(self.transition.tree(), why))?;
            let is_decided = self.transition.has_passed() || self.transition.is_hopeless();
            if is_decided && matches!(lag, Lag::None) {
                return Ok(None);
            }
            if is_decided {
                let caught_up = history.catch_up(catch_up_deadline(self.budget.limit)).await;
                caught_up.map_err(|error| unseen(&self.transition, &error))?;
                lag = Lag::None;
            } else if !self.await_arrival(self.budget.deadline).await {
                return Ok(self.look_once_more().await.err());
            }
        }
    }

    /// No verdict on a named object may come from a recording that is older than the operation: the
    /// object may have been made anew.
    async fn reach_present(&mut self) -> Result<Lag, Diagnostic> {
        if self.target.name.is_none() {
            return Ok(Lag::None);
        }
        let unseen = |error| unseen(&self.transition, &error);
        let deadline = self.budget.deadline.allowing_one_read();
        let listing = self.cluster.list(self.target, deadline).await;
        let listing = listing.map_err(unseen)?;
        // Objects of this name may have come and gone up to the list's revision.
        if listing.items.is_empty() {
            return Ok(Lag::Before(listing.revision()));
        }
        let reaching = self.cursor.history.reach(
            &listing.items,
            Instant::now() + WATCH_LAG,
            catch_up_deadline(self.budget.limit),
        );
        reaching.await.map_err(unseen)?;
        Ok(Lag::None)
    }

    fn read_arrivals(&mut self) {
        for entry in self.cursor.unread() {
            self.transition.observe(&entry);
        }
    }

    /// `false` once the time is up, even if versions keep coming.
    async fn await_arrival(&mut self, deadline: Deadline) -> bool {
        Instant::now() < deadline && timeout_at(deadline, self.cursor.changed()).await.is_ok()
    }

    /// The recording catches up before a timeout is reported, in case its watch went silent.
    async fn look_once_more(&mut self) -> Result<(), ApiError> {
        let history = &self.cursor.history;
        let caught_up = history.catch_up(Instant::now() + LAST_CATCH_UP).await;
        self.read_arrivals();
        match caught_up {
            Ok(_) | Err(ApiError::UnknownKind { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
