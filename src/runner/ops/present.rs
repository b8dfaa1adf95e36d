//! What `assert` and `error` share: one document's clock, its watch, and the words for its failure.

use tokio::time::Instant;

use super::Checked;
use super::op::{OperationRun, cannot, undecided, with_trouble};
use crate::cluster::{ApiError, Deadline};
use crate::runner::window::not_installed;
use crate::scope::{Budget, Limit};
use crate::source::Diagnostic;
use crate::spec::{Semantics, TimeoutKind};
use crate::timeline::checks::Presence;
use crate::watch::PresenceWatch;

/// Freeing this many objects takes longer than handing them to another thread.
const CROWD: usize = 50;

pub struct PresentCheck {
    pub watch: PresenceWatch,
    pub budget: Budget,
    /// An earlier document has failed. The verdict is known, so this one gets a single read.
    pub is_hurried: bool,
}

impl PresentCheck {
    /// Starts the clock for one document.
    pub fn begin(
        op: &mut OperationRun<'_>,
        presence: &Presence,
        kind: TimeoutKind,
    ) -> Result<Self, Diagnostic> {
        let mut budget = op.begin(&subject(presence), kind);
        let is_hurried = !op.report.failures.is_empty();
        if is_hurried {
            budget.deadline = Instant::now();
        }
        Ok(Self {
            watch: watch_for(op, presence, budget.deadline)?,
            budget,
            is_hurried,
        })
    }

    /// Finds the kind, and notes that the operation is about it.
    pub async fn open(&mut self, op: &mut OperationRun<'_>, presence: &Presence) -> Checked {
        if op.scope.semantics == Semantics::Kuttl {
            self.watch.accept_lower_case_kind().await;
        }
        self.watch
            .open()
            .await
            .map_err(|error| unread(presence, &error, self.budget.limit))?;
        if let (Some((cluster, target)), Some(selection)) =
            (self.watch.watched(), presence.selection())
        {
            op.touch(cluster, target, selection.labels.clone());
        }
        Ok(())
    }

    /// `trouble` is the error of the last read.
    pub fn failure(
        &self,
        presence: &Presence,
        trouble: Option<&ApiError>,
        hints: Vec<String>,
    ) -> Diagnostic {
        let limit = self.budget.limit;
        if let Some(error) = trouble.filter(|_| !presence.has_read()) {
            return unread(presence, error, limit);
        }
        if self.is_hurried || Instant::now() < self.budget.deadline {
            return with_trouble(presence.failure(""), trouble).details(hints);
        }
        with_trouble(presence.failure(&limit.after()), trouble)
            .details(hints)
            .detail(limit.explain())
    }
}

fn subject(presence: &Presence) -> String {
    presence
        .selection()
        .map(ToString::to_string)
        .unwrap_or_default()
}

pub fn watch_for(
    op: &OperationRun<'_>,
    presence: &Presence,
    deadline: Deadline,
) -> Result<PresenceWatch, Diagnostic> {
    let source = match presence.selection() {
        Some(selection) => Some((op.cluster()?, selection.clone())),
        None => None,
    };
    Ok(PresenceWatch::new(source, &op.scope.namespace, deadline))
}

/// The failure of a check that never got to see its objects.
pub fn unread(presence: &Presence, error: &ApiError, limit: Limit) -> Diagnostic {
    let span = presence.tree().span();
    let failure = match error {
        ApiError::UnknownKind { .. } => not_installed(error, span),
        _ => undecided(cannot(format!("read {}", subject(presence)), error, limit).at(span)),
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

/// Frees its objects without holding up the next operation.
pub fn discard(presence: Presence) {
    if presence.objects().nth(CROWD).is_some() {
        tokio::task::spawn_blocking(move || drop(presence));
    }
}
