//! Carries out the steps of a history's [`Machine`] against a cluster, and publishes what it gives.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, OptionFuture};
use futures::{FutureExt, StreamExt, TryStreamExt};
use tokio::sync::watch;
use tokio::time::Instant;

use super::machine::{Demand, Fate, Machine, Step};
use super::stalls::{Stall, Stalls};
use super::{HistoryPlan, Shared, Start, origin, revision_of, revision_of_list, spool};
use crate::clock::Moment;
use crate::cluster::{
    ApiError, Backoff, Deadline, Detail, Target, Watch, WatchEvent, Whereabouts, is_own_group,
};
use crate::value::Value;

/// A watch that is refused says so in its first event, within this time.
const FIRST_EVENT: Duration = Duration::from_millis(30);
/// A large list needs more time than a request that is to show an outage soon.
const LISTING: Duration = Duration::from_secs(30);
/// How many lists of a bridge are asked for at once.
const BRIDGE_WIDTH: usize = 8;

pub(super) struct HistoryTask {
    plan: HistoryPlan,
    shared: Arc<Shared>,
    machine: Machine,
    demand: watch::Receiver<Demand>,
    /// `None` until the kind is served.
    target: Option<Target>,
    backoff: Backoff,
    stalls: Arc<Stalls>,
    /// The last stall of which the machine was told.
    known_stall: Option<Stall>,
}

/// The deadline of one try. The task tries again for as long as the history is held.
fn soon() -> Deadline {
    Instant::now() + Duration::from_secs(4)
}

impl HistoryTask {
    pub fn new(plan: HistoryPlan, shared: Arc<Shared>) -> Self {
        // Events have no watch cache, which is what sends bookmarks.
        let gets_bookmarks = !plan.scope.is_events();
        Self {
            machine: Machine::new(plan.start, plan.from, plan.renewal, gets_bookmarks),
            demand: shared.demand.subscribe(),
            target: None,
            backoff: Backoff::default(),
            stalls: Stalls::shared(),
            known_stall: None,
            plan,
            shared,
        }
    }

    pub async fn run(mut self) {
        let refusal = loop {
            self.machine.demand(*self.demand.borrow_and_update());
            let outcome = self.take_step().await;
            self.publish();
            match outcome {
                Ok(()) => continue,
                Err(error) if error.is_not_found() => self.machine.not_found(Moment::now()),
                Err(error) if error.is_transient() => self.note_trouble(error),
                Err(error) => break error,
            }
            self.pause().await;
        };
        let reason = format!("it cannot be watched: {refusal}");
        self.machine.give_up(&reason, Moment::now());
        self.publish();
        let status = &self.shared.status;
        status.send_modify(|status| status.refusal = Some(refusal));
    }

    async fn pause(&mut self) {
        self.backoff.pause(soon()).await;
    }

    fn note_trouble(&self, error: ApiError) {
        let status = &self.shared.status;
        status.send_modify(|status| status.trouble = Some(error));
    }

    /// Entries go first, so that a reader who sees a position finds all that led up to it.
    fn publish(&mut self) {
        let entries = self.machine.take_entries();
        let has_entries = !entries.is_empty();
        spool::append(&self.shared.spool, entries);
        let progress = self.machine.progress();
        self.shared.status.send_if_modified(|status| {
            let has_moved = status.progress != progress;
            status.progress = progress;
            has_entries || has_moved
        });
    }

    async fn take_step(&mut self) -> Result<(), ApiError> {
        let cluster = self.plan.cluster.clone();
        let step = self.machine.step();
        let target = match (&step, self.target.clone()) {
            (Step::NoteRevision, _) => {
                let revision = self.main_revision().await?;
                self.machine.noted(revision);
                return Ok(());
            }
            (Step::Discover | Step::AwaitKind, _) | (_, None) => return self.discover().await,
            (_, Some(target)) => target,
        };
        match step {
            Step::Discover | Step::NoteRevision | Step::AwaitKind => {}
            Step::FindOrigin(revision) => {
                let origin = origin::find(&cluster, &target, revision, soon()).await?;
                let status = &self.shared.status;
                status.send_modify(|status| status.is_in_main_store = Some(origin.is_some()));
                self.machine
                    .found_origin(origin, target.resource.namespaced);
            }
            Step::ListAt(revision) => {
                let objects = self.list_at(&target, revision).await?;
                self.machine.listed_at(revision, objects);
            }
            Step::List => {
                let asked = Moment::now();
                let listing = cluster.list_exactly(&target, soon() + LISTING).await?;
                let revision = revision_of_list(&listing)?;
                self.machine
                    .listed(revision, listing.items, asked, Moment::now());
            }
            Step::Watch => self.watch(&target).await?,
            Step::Verify(candidate) => {
                let listing = cluster.list_exactly(&target, soon() + LISTING).await?;
                self.machine.verified(candidate, &listing.items);
            }
            Step::Bridge(revisions) => {
                let lists = self.list_each(&target, revisions.clone()).await?;
                self.machine.bridged(revisions, lists, Moment::now());
            }
            Step::Locate => {
                let fate = self.locate(&target).await?;
                self.machine.located(fate, Moment::now());
            }
            Step::CheckDefinition(since) => {
                let stayed_away = origin::stayed_away(&cluster, &target, since, soon()).await?;
                self.machine.checked_definition(stayed_away, Moment::now());
            }
        }
        Ok(())
    }

    async fn discover(&mut self) -> Result<(), ApiError> {
        let HistoryPlan {
            cluster,
            scope,
            name,
            ..
        } = self.plan.clone();
        if self.machine.step() == Step::AwaitKind {
            // Discovery cannot be watched, so it is asked again after a pause or for a reader.
            tokio::select! {
                _ = self.backoff.pause(soon()) => {}
                _ = self.demand.changed() => {}
            }
            self.machine.demand(*self.demand.borrow_and_update());
        }
        let resource = match cluster
            .resource(&scope.api_version, &scope.kind, soon())
            .await
        {
            Err(ApiError::UnknownKind { .. }) => {
                self.machine.absent(Moment::now());
                return Ok(());
            }
            outcome => outcome?,
        };
        if !resource.allows("watch") {
            let kind = &scope.kind;
            return Err(ApiError::Unusable(format!(
                "the server offers no watch of {kind}"
            )));
        }
        let target = Target {
            name,
            ..Target::all(resource, scope.namespace.as_deref())
        };
        self.target = Some(target.clone());
        let status = &self.shared.status;
        status.send_modify(|status| status.target = Some(target));
        self.backoff = Backoff::default();
        self.machine.served();
        Ok(())
    }

    async fn main_revision(&self) -> Result<Option<u64>, ApiError> {
        let namespace = self.plan.scope.namespace.as_deref();
        self.plan.cluster.main_revision(namespace, soon()).await
    }

    async fn locate(&self, target: &Target) -> Result<Fate, ApiError> {
        // It is read first, so that it is from no later than the kind is found to be gone.
        let revision = self.main_revision().await?;
        let resource = &target.resource;
        let cluster = &self.plan.cluster;
        Ok(match cluster.whereabouts(resource, soon()).await? {
            Whereabouts::Unchanged => Fate::Unchanged,
            Whereabouts::Moved(_) | Whereabouts::Unserved => Fate::Retired,
            Whereabouts::Removed => Fate::Removed(revision),
        })
    }

    /// `None` where the server cannot or will not go back that far.
    async fn list_at(
        &self,
        target: &Target,
        revision: u64,
    ) -> Result<Option<Vec<Value>>, ApiError> {
        if is_own_group(&target.resource.api_version) {
            // kerf's own kinds begin empty, and are replayed from the start of the test.
            return Ok(Some(Vec::new()));
        }
        let cluster = &self.plan.cluster;
        match cluster
            .list_at(target, revision, Detail::Whole, soon())
            .await
        {
            Ok(listing) => Ok(Some(listing.items)),
            Err(error) if error.is_transient() || error.is_not_found() => Err(error),
            Err(_) => Ok(None),
        }
    }

    async fn list_each(
        &self,
        target: &Target,
        revisions: RangeInclusive<u64>,
    ) -> Result<Option<Vec<Vec<Value>>>, ApiError> {
        let asking = futures::stream::iter(revisions)
            .map(|revision| self.list_at(target, revision))
            .buffered(BRIDGE_WIDTH);
        let lists: Vec<Option<Vec<Value>>> = asking.try_collect().boxed().await?;
        Ok(lists.into_iter().collect())
    }

    async fn watch(&mut self, target: &Target) -> Result<(), ApiError> {
        let error = match self.open_and_read(target).await {
            Ok(()) => return Ok(()),
            Err(error) => error,
        };
        if error.is_expired() {
            self.machine.expired(error.oldest_revision());
            self.pause().await;
            return Ok(());
        }
        if !error.is_not_found() {
            self.machine.cut();
        }
        Err(error)
    }

    async fn open_and_read(&mut self, target: &Target) -> Result<(), ApiError> {
        let position = self.machine.progress().position;
        let from = position.map(|it| it.to_string()).unwrap_or_default();
        let length = self.machine.watch_length();
        let watch = self
            .plan
            .cluster
            .watch(target, &from, length, soon())
            .await?;
        self.machine.opened(Moment::now());
        // The cache of a custom kind starts at its first use, and refuses what is older.
        let may_be_refused =
            !matches!(self.plan.start, Start::Now) || target.resource.group().contains('.');
        if !may_be_refused {
            self.machine.accepted();
        }
        let status = &self.shared.status;
        status.send_modify(|status| status.trouble = None);
        self.read(watch, target).await
    }

    async fn read(&mut self, mut watch: Watch, target: &Target) -> Result<(), ApiError> {
        let refused_by = Instant::now() + FIRST_EVENT;
        let mut peek = None;
        loop {
            self.publish();
            if peek.is_none() && self.machine.wants_revision() {
                peek = Some(self.peek(target));
            }
            let is_ready = self.machine.progress().is_ready;
            tokio::select! {
                biased;
                Some(revision) = OptionFuture::from(peek.as_mut()) => {
                    peek = None;
                    self.machine.peeked(revision, Moment::now());
                }
                event = watch.next() => {
                    let stall = self.stalls.just_ended();
                    let Some(event) = event? else {
                        self.end(stall).await;
                        return Ok(());
                    };
                    if let Some(stall) = stall.filter(|_| stall != self.known_stall) {
                        self.known_stall = Some(stall);
                        self.machine.held_up(stall.from);
                        peek = None;
                    }
                    self.take(event, revision_of(watch.version())?);
                }
                () = tokio::time::sleep_until(refused_by), if !is_ready => self.machine.accepted(),
                _ = self.demand.changed() => {
                    if self.machine.demand(*self.demand.borrow_and_update()) {
                        self.machine.cut();
                        return Ok(());
                    }
                }
            }
        }
    }

    fn take(&mut self, event: WatchEvent, revision: u64) {
        let now = Moment::now();
        self.machine.accepted();
        match event {
            WatchEvent::Object(change, object) => {
                self.machine.changed(change, object, revision, now)
            }
            WatchEvent::Bookmark => self.machine.bookmarked(revision, now),
        }
    }

    async fn end(&mut self, stall: Option<Stall>) {
        let earliest = stall.map_or_else(Moment::now, |stall| stall.from);
        if self.machine.ended(earliest) {
            self.backoff = Backoff::default();
        } else {
            self.pause().await;
        }
    }

    /// The revision of now, however long that takes. It is the watch that reports trouble.
    fn peek(&self, target: &Target) -> BoxFuture<'static, u64> {
        let cluster = self.plan.cluster.clone();
        let target = target.clone();
        Box::pin(async move {
            let mut backoff = Backoff::default();
            loop {
                let listing = cluster.peek(&target, soon()).await;
                if let Some(revision) = listing.ok().and_then(|listing| listing.revision()) {
                    return revision;
                }
                backoff.pause(soon()).await;
            }
        })
    }
}
