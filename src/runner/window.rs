//! Drives a `never` or an `always` on the live recording: opens its window with a fresh read, and
//! closes it only once the watches have caught up.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, select_all};
use tokio::time::{Instant, sleep_until};

use super::attempt::AttemptState;
use super::vacuity::NamespaceProof;
use crate::clock::Moment;
use crate::cluster::{ApiError, Cluster, Deadline, Margins};
use crate::scope::{Limit, Scope};
use crate::source::{Diagnostic, Span};
use crate::timeline::checks::{Side, WatchedTree, WindowCheck, WindowMode};
use crate::timeline::diagnosis::Subject;
use crate::watch::{self, Cursor, TICK};

/// However short the timeout, catching up gets this long: a server may send its bookmark only after
/// one or two seconds.
const CATCHING_UP: Duration = Duration::from_secs(5);

pub struct Window {
    pub check: WindowCheck,
    pub subject: Subject,
    cluster: Arc<Cluster>,
    /// The held side first.
    sides: Vec<SideWatch>,
    namespace: NamespaceProof,
    limit: Limit,
    last_tick: Instant,
}

struct SideWatch {
    side: Side,
    tree: WatchedTree,
    cursor: Cursor,
    /// The revision of the read with which the window began. `None` if the kind was not served.
    first_revision: Option<u64>,
    /// The revision with which it ends, once that is known.
    last_revision: Option<u64>,
}

pub fn catch_up_deadline(limit: Limit) -> Deadline {
    limit.deadline().max(Instant::now() + CATCHING_UP)
}

/// The failure of a check whose watch cannot be relied on.
pub fn unwatched(tree: &WatchedTree, why: impl Display) -> Diagnostic {
    let kind = &tree.selection.kind;
    Diagnostic::undecided(format!("not every version of {kind} could be seen: {why}"))
        .at(tree.span())
}

pub fn not_installed(error: &ApiError, span: &Span) -> Diagnostic {
    let failure = Diagnostic::error(error.to_string()).at(span);
    let ApiError::UnknownKind { kind, served, .. } = error else {
        return failure;
    };
    failure
        .help(
            "check the spelling of `apiVersion` and `kind`, and that their definition is installed",
        )
        .suggest(kind, served.iter().map(String::as_str))
}

impl Window {
    pub(super) async fn open(
        attempt: &AttemptState,
        scope: &Scope,
        check: WindowCheck,
        limit: Limit,
    ) -> Result<Self, Diagnostic> {
        let deadline = limit.deadline().allowing_one_read();
        let cluster = scope.clusters.connect()?;
        let namespace =
            NamespaceProof::begin(attempt, &cluster, check.held(), &scope.namespace, deadline)
                .await;
        let mut window = Self {
            check,
            subject: Subject::default(),
            cluster,
            sides: Vec::new(),
            namespace,
            limit,
            last_tick: Instant::now(),
        };
        for (side, tree) in window.check.sides() {
            window
                .open_side(attempt, scope, side, tree, deadline)
                .await?;
        }
        if let [held, until] = &window.sides[..] {
            let mut domains = Vec::new();
            for SideWatch { tree, cursor, .. } in [held, until] {
                let domain = cursor.history.revision_domain(deadline).await;
                domains.push(domain.map_err(|why| unwatched(tree, why))?);
            }
            window.check.set_revision_domains(&domains[0], &domains[1]);
        }
        Ok(window)
    }

    async fn open_side(
        &mut self,
        attempt: &AttemptState,
        scope: &Scope,
        side: Side,
        tree: WatchedTree,
        deadline: Deadline,
    ) -> Result<(), Diagnostic> {
        let cluster = &self.cluster;
        let history = attempt
            .recording
            .history(cluster, &tree.selection, &scope.namespace);
        history
            .ready(deadline)
            .await
            .map_err(|why| unwatched(&tree, why))?;
        // The cursor comes before the read, so that no version can fall between the two.
        let cursor = Cursor::at_end(&history);
        let may_be_installed_later = self.check.mode() == WindowMode::Never || side == Side::Until;
        let mut first_revision = None;
        let mut objects = Vec::new();
        match watch::resolve(
            cluster,
            &tree.selection,
            &scope.namespace,
            Instant::now(),
            deadline,
        )
        .await
        {
            Ok(target) => {
                let subject =
                    attempt
                        .recording
                        .touch(cluster, &target, tree.selection.labels.clone());
                if side == Side::Held {
                    self.subject = subject;
                }
                let listing = cluster
                    .list(&target, deadline)
                    .await
                    .map_err(|error| unwatched(&tree, error))?;
                first_revision = listing.revision();
                objects = listing.items;
            }
            Err(ApiError::UnknownKind { .. }) if may_be_installed_later => {}
            Err(error @ ApiError::UnknownKind { .. }) => {
                return Err(not_installed(&error, tree.span()));
            }
            Err(error) => return Err(unwatched(&tree, error)),
        }
        self.check.begin(side, &objects, Moment::now());
        self.sides.push(SideWatch {
            side,
            tree,
            cursor,
            first_revision,
            last_revision: None,
        });
        Ok(())
    }

    /// Gives the check what has arrived. A watch that was refused is an error.
    fn read_arrivals(&mut self) -> Result<(), Diagnostic> {
        for watch in &mut self.sides {
            let is_inside = |revision: u64| {
                watch.first_revision.is_none_or(|first| first < revision)
                    && watch.last_revision.is_none_or(|last| revision <= last)
            };
            for entry in watch.cursor.unread() {
                if entry.revision().is_none_or(is_inside) {
                    self.check.observe(watch.side, &entry);
                }
            }
            watch
                .cursor
                .history
                .health()
                .map_err(|why| unwatched(&watch.tree, why))?;
        }
        Ok(())
    }

    /// Ends when the check is broken or its `until` is met. It loses nothing if it is cancelled.
    pub async fn await_end(&mut self) -> Result<(), Diagnostic> {
        self.read_arrivals()?;
        while self.check.is_open() {
            let arrivals = self
                .sides
                .iter_mut()
                .map(|watch| Box::pin(watch.cursor.changed()));
            tokio::select! {
                _ = select_all(arrivals) => {}
                () = sleep_until(self.last_tick + TICK), if self.check.is_volatile() => {
                    self.check.tick(Moment::now());
                    self.last_tick = Instant::now();
                }
            }
            self.read_arrivals()?;
        }
        Ok(())
    }

    /// Ends the window now, unless it has ended, and gives the verdict once all that could change it
    /// has arrived. It loses nothing if it is cancelled.
    pub(super) async fn close(&mut self, attempt: &AttemptState) -> Result<(), Diagnostic> {
        self.read_arrivals()?;
        if self.check.is_open() {
            self.check.tick(Moment::now());
            self.catch_up(&[Side::Held, Side::Until]).await?;
        } else if let Some(side) = self.check.awaited() {
            self.catch_up(&[side]).await?;
        }
        self.check.verdict()?;

        // It held. That counts only if it could have been broken.
        let deadline = catch_up_deadline(self.limit);
        let held = &self.sides[0];
        let Some(target) = held.cursor.history.target() else {
            return Err(self.never_served(deadline).await);
        };
        if target.resource.namespaced {
            self.namespace
                .confirm(attempt, &held.tree, deadline)
                .await?;
        }
        attempt
            .run
            .schemas
            .check(
                attempt,
                &self.cluster,
                &target.resource,
                &held.tree,
                deadline,
            )
            .await?;
        if let Some(warning) = self.check.warning() {
            attempt.notice(&warning);
        }
        Ok(())
    }

    /// The failure of a check whose kind was not watched at any moment of its window.
    async fn never_served(&self, deadline: Deadline) -> Diagnostic {
        let tree = self.check.held();
        let selection = &tree.selection;
        match self
            .cluster
            .resource(&selection.api_version, &selection.kind, deadline)
            .await
        {
            Err(error @ ApiError::UnknownKind { .. }) => not_installed(&error, tree.span()),
            Err(error) => unwatched(tree, error),
            Ok(_) => unwatched(tree, "it was installed as the check ended"),
        }
    }

    async fn catch_up(&mut self, sides: &[Side]) -> Result<(), Diagnostic> {
        let deadline = catch_up_deadline(self.limit);
        let chosen = self
            .sides
            .iter_mut()
            .filter(|watch| sides.contains(&watch.side));
        let outcomes = join_all(chosen.map(|watch| watch.catch_up(deadline))).await;
        self.read_arrivals()?;
        let Some(doubt) = outcomes.into_iter().find_map(Result::err) else {
            return Ok(());
        };
        // What was seen to break it says more than what could not be seen. With an `until`, though,
        // the unseen part may excuse the breach.
        if self.sides.len() == 1 {
            self.check.verdict()?;
        }
        Err(doubt)
    }
}

impl SideWatch {
    async fn catch_up(&mut self, deadline: Deadline) -> Result<(), Diagnostic> {
        let history = &self.cursor.history;
        match history.catch_up(deadline).await {
            Ok(revision) => self.last_revision = Some(revision),
            Err(ApiError::UnknownKind { .. })
                if history.was_served() || self.side == Side::Until => {}
            Err(error @ ApiError::UnknownKind { .. }) => {
                return Err(not_installed(&error, self.tree.span()));
            }
            Err(error) => return Err(unwatched(&self.tree, error)),
        }
        Ok(())
    }
}
