//! The stretch of time through which a `never` or an `always` must hold, on the live recording.

use std::sync::Arc;

use tokio::time::Instant;

use super::attempt::AttemptState;
use crate::clock::Moment;
use crate::cluster::{ApiError, Deadline, Margins};
use crate::scope::{Limit, Scope};
use crate::source::{Diagnostic, Span};
use crate::timeline::checks::{Side, WatchedTree, WindowCheck, WindowMode};
use crate::timeline::diagnosis::Subject;
use crate::watch::{Cursor, TICK};
use crate::yaml::Node;

/// However short the timeout, catching up gets this long: the server sends its bookmark after one
/// or two seconds.
const CATCHING_UP: std::time::Duration = std::time::Duration::from_secs(5);

pub struct Window {
    pub hold: WindowCheck,
    pub subject: Subject,
    /// The held side first.
    sides: Vec<Watch>,
    limit: Limit,
    ticked: Instant,
}

struct Watch {
    side: Side,
    span: Span,
    cursor: Cursor,
    /// The revisions after which the window begins, and with which it ends.
    after: u64,
    until: u64,
}

pub fn catching_up(limit: Limit) -> Deadline {
    limit.deadline().max(Instant::now() + CATCHING_UP)
}

/// The failure of a check whose watch cannot be relied on.
pub fn unwatched(kind: &str, why: &str, span: &Span) -> Diagnostic {
    Diagnostic::undecided(format!("not every version of {kind} could be seen: {why}")).at(span)
}

pub fn not_installed(error: &ApiError, span: &Span) -> Diagnostic {
    let ApiError::UnknownKind { kind, served, .. } = error else {
        return Diagnostic::error(error.to_string()).at(span);
    };
    Diagnostic::error(error.to_string())
        .at(span)
        .help(
            "check the spelling of `apiVersion` and `kind`, and that their definition is installed",
        )
        .suggest(kind, served.iter().map(String::as_str))
}

impl Window {
    /// Its first moment is that of a fresh read.
    pub(super) async fn open(
        attempt: &AttemptState,
        scope: &Scope,
        mode: WindowMode,
        tree: &Node,
        until: Option<&Node>,
        limit: Limit,
    ) -> Result<Self, Diagnostic> {
        let eval_env = scope.eval_env(attempt.began);
        let cluster = scope.clusters.connect()?;
        let held = WatchedTree::compile(tree, &eval_env)?;
        let until = until
            .map(|node| WatchedTree::compile(node, &eval_env))
            .transpose()?;
        let mut hold = WindowCheck::new(mode, held.clone(), attempt.began);
        hold = until.iter().cloned().fold(hold, WindowCheck::until);
        let mut sides = Vec::new();
        let mut revision_domains = Vec::new();
        let mut subject = Subject::default();
        let deadline = limit.deadline().allowing_one_read();
        for (side, target) in [(Side::Held, held)]
            .into_iter()
            .chain(until.clone().map(|until| (Side::Until, until)))
        {
            let selection = &target.selection;
            let span = target.span().clone();
            let unseen = |why: String| unwatched(&selection.kind, &why, &span);
            let history = attempt
                .recording
                .history(&cluster, selection, &scope.namespace);
            history.ready(deadline).await.map_err(unseen)?;
            let cursor = Cursor::at_end(&history);
            let (objects, after) = match crate::watch::resolve(
                &cluster,
                selection,
                &scope.namespace,
                Instant::now(),
                deadline,
            )
            .await
            {
                Ok(selected) => {
                    let touched =
                        attempt
                            .recording
                            .touch(&cluster, &selected, selection.labels.clone());
                    subject = if side == Side::Held { touched } else { subject };
                    let listing = cluster
                        .list(&selected, deadline)
                        .await
                        .map_err(|error| unseen(error.to_string()))?;
                    let revision = listing.revision().unwrap_or(0);
                    (listing.items, revision)
                }
                Err(ApiError::UnknownKind { .. })
                    if mode == WindowMode::Never || side == Side::Until =>
                {
                    (Vec::new(), 0)
                }
                Err(error) => return Err(not_installed(&error, &span)),
            };
            hold.begin(side, &objects, Moment::now());
            if until.is_some() {
                revision_domains.push(history.revision_domain(deadline).await.map_err(unseen)?);
            }
            sides.push(Watch {
                side,
                span,
                cursor,
                after,
                until: u64::MAX,
            });
        }
        if let [held, until] = &revision_domains[..] {
            hold.set_revision_domains(held, until);
        }
        Ok(Self {
            hold,
            subject,
            sides,
            limit,
            ticked: Instant::now(),
        })
    }

    /// Reads what has arrived. A watch that was refused is an error.
    fn drain(&mut self) -> Result<(), Diagnostic> {
        for Watch {
            side,
            span,
            cursor,
            after,
            until,
        } in &mut self.sides
        {
            for entry in cursor.unread() {
                if entry
                    .revision()
                    .is_none_or(|revision| *after < revision && revision <= *until)
                {
                    self.hold.observe(*side, &entry);
                }
            }
            cursor
                .history
                .health()
                .map_err(|why| unwatched(&cursor.history.scope.kind, &why, span))?;
        }
        Ok(())
    }

    /// Ends when it is broken or its `until` is met, and gives the verdict. It loses nothing if it
    /// is cancelled.
    pub async fn settled(&mut self) -> Result<(), Diagnostic> {
        self.drain()?;
        while self.hold.is_open() {
            let arrivals = self
                .sides
                .iter_mut()
                .map(|watch| Box::pin(watch.cursor.changed()));
            tokio::select! {
                _ = futures::future::select_all(arrivals) => {}
                () = tokio::time::sleep_until(self.ticked + TICK), if self.hold.is_volatile() => {
                    self.hold.tick(Moment::now());
                    self.ticked = Instant::now();
                }
            }
            self.drain()?;
        }
        if let Some(side) = self.hold.awaited() {
            self.catch_up(&[side]).await?;
        }
        self.hold.verdict()
    }

    /// Ends the window now, and gives the verdict once everything up to now has arrived.
    pub async fn close(&mut self) -> Result<(), Diagnostic> {
        self.drain()?;
        if !self.hold.is_open() {
            return self.settled().await;
        }
        self.hold.tick(Moment::now());
        self.catch_up(&[Side::Held, Side::Until]).await?;
        self.hold.verdict()
    }

    async fn catch_up(&mut self, sides: &[Side]) -> Result<(), Diagnostic> {
        let deadline = catching_up(self.limit);
        let chosen = self
            .sides
            .iter_mut()
            .filter(|watch| sides.contains(&watch.side));
        let caught = futures::future::join_all(chosen.map(async |watch| {
            let history = Arc::clone(&watch.cursor.history);
            match history.catch_up(deadline).await {
                Ok(revision) => watch.until = revision,
                Err(ApiError::UnknownKind { .. })
                    if history.was_served() || watch.side == Side::Until => {}
                Err(error @ ApiError::UnknownKind { .. }) => {
                    return Err(not_installed(&error, &watch.span));
                }
                Err(error) => {
                    return Err(unwatched(
                        &history.scope.kind,
                        &error.to_string(),
                        &watch.span,
                    ));
                }
            }
            Ok(())
        }));
        let caught: Result<(), Diagnostic> = caught.await.into_iter().collect();
        self.drain()?;
        // What was seen to break it says more than what could not be seen.
        caught.map_err(|doubt| {
            self.hold
                .verdict()
                .err()
                .filter(|_| self.sides.len() == 1)
                .unwrap_or(doubt)
        })
    }
}
