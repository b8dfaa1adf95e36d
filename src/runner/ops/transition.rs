//! `transition`, on the live recording.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::Checked;
use super::op::{OperationRun, with_trouble};
use crate::cluster::{ApiError, Cluster, Deadline, Margins, Target, one_read_from_now};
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
/// For the read before a timeout is reported, and for the watch to reach what that read saw.
const LAST_LOOK: Duration = Duration::from_secs(2);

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
        let mut is_current = self.reach_present().await?;
        loop {
            self.read_arrivals();
            let history = self.cursor.history.clone();
            history
                .health()
                .map_err(|why| unwatched(self.transition.tree(), why))?;
            let is_decided = self.transition.has_passed() || self.transition.is_hopeless();
            if is_decided && is_current {
                return Ok(None);
            }
            if is_decided {
                let caught_up = history.catch_up(catch_up_deadline(self.budget.limit)).await;
                caught_up.map_err(|error| unseen(&self.transition, &error))?;
                is_current = true;
            } else if !self.await_arrival(self.budget.deadline).await {
                return Ok(self.look_once_more().await.err());
            }
        }
    }

    /// No verdict on a named object may come from a recording that is older than the operation: the
    /// object may have been made anew. Says whether a read has ruled that out.
    async fn reach_present(&mut self) -> Result<bool, Diagnostic> {
        if self.target.name.is_none() {
            return Ok(true);
        }
        let unseen = |error| unseen(&self.transition, &error);
        let found = self
            .cluster
            .read(self.target, self.budget.deadline.allowing_one_read())
            .await
            .map_err(unseen)?;
        let reaching = self.cursor.history.reach(
            &found,
            Instant::now() + WATCH_LAG,
            catch_up_deadline(self.budget.limit),
        );
        reaching.await.map_err(unseen)?;
        self.read_arrivals();
        // An absent object gives no revision to reach, so an older one of its name may yet go.
        Ok(!found.is_empty() || !self.transition.has_seen_any())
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

    /// As for `assert`, a read comes before a timeout is reported, in case the watch went silent.
    async fn look_once_more(&mut self) -> Result<(), ApiError> {
        let now = Instant::now();
        let found = self.cluster.read(self.target, one_read_from_now()).await?;
        let reached = self
            .cursor
            .history
            .reach(&found, now, now + LAST_LOOK)
            .await;
        self.read_arrivals();
        reached
    }
}
