//! Fills a feed: watches, resumes, catches up on demand, and notes as a gap whatever the server
//! cannot replay.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, StreamExt, TryStreamExt};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::{HistoryPlan, Shared, Start};
use crate::clock::Moment;
use crate::cluster::{
    ApiError, Backoff, Deadline, Detail, Listing, Request, Target, WatchEvent, encode,
};
use crate::object::{Change, KubeObject};
use crate::sync::locked;
use crate::timeline::{Entry, Gap, Version};
use crate::value::Value;

/// The server sends a bookmark two seconds before it ends a watch.
const UNTIL_A_BOOKMARK: Duration = Duration::from_secs(3);
/// Events have no cache, and so no bookmarks: their watch is read to its end.
const UNTIL_THE_END: Duration = Duration::from_secs(1);
/// A watch that is refused says so in its first event, within this time.
const FIRST_EVENT: Duration = Duration::from_millis(30);
/// What waited for a watch that took longer than this to open has arrived late.
const PROMPT: Duration = Duration::from_millis(200);
/// The most revisions, and the most objects, for which a stretch that has expired is read back from
/// etcd.
const LONGEST_BRIDGE: u64 = 300;
const WIDEST_BRIDGE: usize = 50;

pub(super) struct HistoryTask {
    plan: HistoryPlan,
    shared: Arc<Shared>,
    wanted: watch::Receiver<u64>,
    /// The last version of each object that stands, by UID.
    live_objects: HashMap<String, Value>,
    /// The revision to watch from.
    revision: u64,
    /// The last moment at which it was known to be current.
    heard: Moment,
    /// Versions up to this revision are replayed, and happened at some time after this moment.
    late: (u64, Moment),
}

enum Ending {
    RanItsCourse,
    Early,
    /// Someone wants it to catch up.
    Hurried,
}

fn soon() -> Deadline {
    Instant::now() + Duration::from_secs(4)
}

/// The two revisions in `too old resource version: 17 (25)`.
fn expiry(error: &ApiError) -> Option<(u64, u64)> {
    let message = error.to_string();
    let (asked, oldest) = message
        .split_once("too old resource version: ")?
        .1
        .split_once(" (")?;
    Some((asked.parse().ok()?, oldest.split_once(')')?.0.parse().ok()?))
}

impl HistoryTask {
    pub fn new(plan: HistoryPlan, shared: Arc<Shared>) -> Self {
        let wanted = shared.wanted.subscribe();
        let heard = plan.from;
        Self {
            plan,
            shared,
            wanted,
            live_objects: HashMap::new(),
            revision: 0,
            heard,
            late: (0, heard),
        }
    }

    pub async fn run(mut self) {
        let mut backoff = Backoff::default();
        let refusal = loop {
            let Err(error) = self.follow().await;
            match error {
                ApiError::UnknownKind { .. } => {
                    self.plan.start = Start::Installed;
                    self.heard = Moment::now();
                    self.shared
                        .status
                        .send_if_modified(|status| !std::mem::replace(&mut status.is_ready, true));
                }
                error if error.is_not_found() => {
                    self.plan.cluster.forget(&self.plan.scope.api_version);
                    if !self.live_objects.is_empty() {
                        self.gap("the kind was removed");
                        self.adopt(Vec::new());
                    }
                    self.plan.start = Start::Installed;
                }
                error => break error,
            }
            backoff.pause(soon()).await;
        };
        let from = self.heard;
        let reason = format!("it cannot be watched: {refusal}");
        locked(&self.shared.spool).push(Entry::Gap(Gap {
            from,
            until: Moment::now(),
            reason,
        }));
        self.shared
            .status
            .send_modify(|status| status.refusal = Some(refusal));
    }

    /// Asks until there is an answer, for as long as the feed is held.
    async fn persist<T, Asking: Future<Output = Result<T, ApiError>>>(
        &self,
        ask: impl Fn() -> Asking,
    ) -> Result<T, ApiError> {
        loop {
            match ask().await {
                Err(error) if error.is_transient() => self
                    .shared
                    .status
                    .send_modify(|status| status.trouble = Some(error)),
                answer => return answer,
            }
        }
    }

    async fn list(&self, target: &Target) -> Result<(u64, Vec<Value>), ApiError> {
        // A large list needs more time than a request that is to show an outage soon.
        let listing = self
            .persist(|| {
                self.plan
                    .cluster
                    .list_exactly(target, soon() + Duration::from_secs(30))
            })
            .await?;
        numbered(listing)
    }

    async fn follow(&mut self) -> Result<Infallible, ApiError> {
        let cluster = self.plan.cluster.clone();
        let scope = self.plan.scope.clone();
        let resource = self
            .persist(|| cluster.resource(&scope.api_version, &scope.kind, soon()))
            .await?;
        if !resource.allows("watch") {
            return Err(ApiError::Unusable(format!(
                "the server offers no watch of {}",
                scope.kind
            )));
        }
        let target = Target {
            name: self.plan.name.clone(),
            ..Target::all(resource, scope.namespace.as_deref())
        };
        self.shared
            .status
            .send_modify(|status| status.target = Some(target.clone()));
        self.begin(&target).await?;
        let mut backoff = Backoff::default();
        loop {
            let wanted = *self.wanted.borrow_and_update();
            let is_hurried = wanted > self.shared.status.borrow().complete_through;
            let short = if scope.is_events() {
                UNTIL_THE_END
            } else {
                UNTIL_A_BOOKMARK
            };
            match self
                .watch(&target, if is_hurried { short } else { self.plan.renewal })
                .await
            {
                Ok(Ending::RanItsCourse) => {
                    self.heard = Moment::now();
                    backoff = Backoff::default();
                    if wanted > self.shared.status.borrow().complete_through {
                        self.confirm(&target, wanted).await?;
                    }
                }
                Ok(Ending::Hurried) => self.expect_replay(*self.wanted.clone().borrow()),
                Err(error) if error.is_expired() => {
                    self.recover(&target, &error).await?;
                    backoff.pause(soon()).await;
                }
                Err(error) if !error.is_transient() => return Err(error),
                cut => {
                    self.shared
                        .status
                        .send_modify(|status| status.trouble = cut.err().or(status.trouble.take()));
                    backoff.pause(soon()).await;
                    self.expect_replay_up_to_now(&target).await?;
                }
            }
        }
    }

    async fn begin(&mut self, target: &Target) -> Result<(), ApiError> {
        let cluster = self.plan.cluster.clone();
        let (revision, is_empty) = match self.plan.start {
            Start::Now => return self.relist(target).await,
            Start::Late => {
                return self
                    .start_over(target, "it was not watched from the start")
                    .await;
            }
            Start::Since { revision, is_empty } => {
                (revision, is_empty && target.resource.namespaced)
            }
            Start::Installed => {
                let name = format!("{}.{}", target.resource.plural, target.resource.group());
                let path = format!(
                    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
                    encode(&name)
                );
                let request = Request::get(path);
                let definition = self.persist(|| cluster.json(&request, soon())).await;
                definition
                    .ok()
                    .and_then(|definition| definition.revision())
                    .map_or((1, true), |revision| (revision, false))
            }
        };
        let is_new = matches!(self.plan.start, Start::Installed);
        if !is_empty {
            match self
                .persist(|| cluster.list_at(target, revision, Detail::Whole, soon()))
                .await
            {
                Ok(listing) if !is_new || listing.items.is_empty() => {
                    listing
                        .items
                        .into_iter()
                        .for_each(|object| self.push_at(self.plan.from, Change::Listed, object));
                }
                _ => return self.start_over(target, "its past could not be read").await,
            }
        }
        self.advance(revision);
        self.expect_replay_up_to_now(target).await
    }

    async fn watch(&mut self, target: &Target, length: Duration) -> Result<Ending, ApiError> {
        let asked = Instant::now();
        let mut watch = self
            .plan
            .cluster
            .watch(target, &self.revision.to_string(), length, soon())
            .await?;
        if asked.elapsed() > PROMPT && self.shared.status.borrow().is_ready {
            self.expect_replay_up_to_now(target).await?;
        }
        // The cache of a custom kind starts at its first use, and refuses what is older.
        let may_be_refused =
            !matches!(self.plan.start, Start::Now) || target.resource.group().contains('.');
        let mut first = None;
        if may_be_refused && !self.shared.status.borrow().is_ready {
            first = timeout(FIRST_EVENT, watch.next()).await.ok().transpose()?;
        }
        self.shared
            .status
            .send_modify(|status| (status.is_ready, status.trouble) = (true, None));
        loop {
            let event = match first.take() {
                Some(event) => event,
                None => tokio::select! {
                    biased;
                    event = watch.next() => event?,
                    _ = self.wanted.changed() => match *self.wanted.borrow() > self.shared.status.borrow().complete_through {
                        true => return Ok(Ending::Hurried),
                        false => continue,
                    },
                },
            };
            match event {
                None if watch.ran_its_course() => return Ok(Ending::RanItsCourse),
                None => return Ok(Ending::Early),
                Some(WatchEvent::Object(change, object)) => self.push(change, object),
                Some(WatchEvent::Bookmark) => {}
            }
            let unnumbered = |_| ApiError::Unusable("its versions are not numbered".into());
            self.advance(watch.version().parse().map_err(unnumbered)?);
            if self.revision > self.late.0 {
                self.heard = Moment::now();
            }
        }
    }

    /// A watch that lasted to its end with no bookmark has told all, if a list agrees with it.
    async fn confirm(&mut self, target: &Target, wanted: u64) -> Result<(), ApiError> {
        let (_, objects) = self.list(target).await?;
        if objects.len() == self.live_objects.len() && objects.iter().all(|object| self.has(object))
        {
            self.shared.status.send_modify(|status| {
                status.complete_through = status.complete_through.max(wanted)
            });
        }
        Ok(())
    }

    /// After a 410. A short stretch that the server's cache lacks can still be read from etcd, a
    /// revision at a time.
    async fn recover(&mut self, target: &Target, error: &ApiError) -> Result<(), ApiError> {
        if matches!(self.plan.start, Start::Now) && !self.shared.status.borrow().is_ready {
            return self.relist(target).await;
        }
        if let Some((asked, oldest)) =
            expiry(error).filter(|(asked, oldest)| *asked == self.revision && oldest > asked)
        {
            let is_short =
                oldest - asked <= LONGEST_BRIDGE && self.live_objects.len() <= WIDEST_BRIDGE;
            let is_new = matches!(self.plan.start, Start::Installed)
                && locked(&self.shared.spool).len() == 0;
            let cluster = &self.plan.cluster;
            let first = if is_short { asked + 1 } else { oldest };
            let revisions = futures::stream::iter((first..=oldest).filter(|_| is_short || is_new));
            let lists = revisions
                .map(|revision| cluster.list_at(target, revision, Detail::Whole, soon()))
                .buffered(8)
                .try_collect::<Vec<_>>();
            // A new kind's cache starts with its first request, so one that starts empty has missed
            // nothing.
            let is_whole = |lists: &Vec<Listing>| {
                is_short || lists.first().is_some_and(|list| list.items.is_empty())
            };
            if let Some(lists) = lists.boxed().await.ok().filter(is_whole) {
                self.expect_replay_up_to_now(target).await?;
                lists
                    .into_iter()
                    .zip(first..)
                    .for_each(|(list, revision)| self.bridge(list.items, revision));
                self.advance(oldest);
                return Ok(());
            }
        }
        self.start_over(target, "the watch expired (410 Gone)")
            .await
    }

    /// Takes the objects as they were at the revision after the last one that it knows.
    fn bridge(&mut self, objects: Vec<Value>, revision: u64) {
        for gone in self.lacking(&objects) {
            self.push(
                Change::Deleted,
                gone.with(&["metadata", "resourceVersion"], revision.to_string()),
            );
        }
        for object in objects {
            if !self.has(&object) {
                let is_known = self.live_objects.contains_key(object.uid());
                self.push(
                    if is_known {
                        Change::Modified
                    } else {
                        Change::Added
                    },
                    object,
                );
            }
        }
    }

    async fn start_over(&mut self, target: &Target, why: &str) -> Result<(), ApiError> {
        let (revision, objects) = self.list(target).await?;
        let at = self.gap(why);
        self.adopt_at(at, objects);
        self.advance(revision);
        Ok(())
    }

    async fn relist(&mut self, target: &Target) -> Result<(), ApiError> {
        let (revision, objects) = self.list(target).await?;
        self.adopt(objects);
        self.advance(revision);
        Ok(())
    }

    fn adopt(&mut self, objects: Vec<Value>) {
        self.adopt_at(Moment::now(), objects);
    }

    fn adopt_at(&mut self, at: Moment, objects: Vec<Value>) {
        self.lacking(&objects)
            .into_iter()
            .for_each(|gone| self.push_at(at, Change::Deleted, gone));
        objects
            .into_iter()
            .for_each(|object| self.push_at(at, Change::Listed, object));
        self.heard = at;
    }

    fn has(&self, object: &Value) -> bool {
        self.live_objects
            .get(object.uid())
            .is_some_and(|known| known.resource_version() == object.resource_version())
    }

    fn lacking(&self, objects: &[Value]) -> Vec<Value> {
        let present: std::collections::HashSet<&str> =
            objects.iter().map(KubeObject::uid).collect();
        self.live_objects
            .values()
            .filter(|known| !present.contains(known.uid()))
            .cloned()
            .collect()
    }

    async fn expect_replay_up_to_now(&mut self, target: &Target) -> Result<(), ApiError> {
        let (revision, _) = numbered(
            self.persist(|| self.plan.cluster.peek(target, soon()))
                .await?,
        )?;
        self.expect_replay(revision);
        Ok(())
    }

    fn expect_replay(&mut self, revision: u64) {
        self.late = (revision.max(self.late.0), self.heard);
    }

    fn advance(&mut self, revision: u64) {
        self.revision = self.revision.max(revision);
        self.shared
            .status
            .send_modify(|status| status.complete_through = status.complete_through.max(revision));
    }

    fn gap(&mut self, reason: &str) -> Moment {
        let until = Moment::now();
        locked(&self.shared.spool).push(Entry::Gap(Gap {
            from: self.heard,
            until,
            reason: reason.to_owned(),
        }));
        until
    }

    fn push(&mut self, change: Change, object: Value) {
        let earliest = object
            .revision()
            .filter(|revision| *revision <= self.late.0)
            .map(|_| self.late.1);
        self.keep(Version {
            at: Moment::now(),
            earliest,
            change,
            object,
        });
    }

    fn push_at(&mut self, at: Moment, change: Change, object: Value) {
        self.keep(Version {
            at,
            earliest: None,
            change,
            object,
        });
    }

    fn keep(&mut self, version: Version) {
        let object = &version.object;
        match version.change {
            Change::Deleted => self.live_objects.remove(object.uid()),
            _ => self
                .live_objects
                .insert(object.uid().to_owned(), object.clone()),
        };
        locked(&self.shared.spool).push(Entry::Version(version));
    }
}

/// A list with no version is that of a kind that has been removed.
fn numbered(listing: Listing) -> Result<(u64, Vec<Value>), ApiError> {
    match listing.revision() {
        Some(revision) => Ok((revision, listing.items)),
        None if listing.version.is_empty() => {
            Err(ApiError::not_found("the kind is no longer served"))
        }
        None => Err(ApiError::Unusable("its versions are not numbered".into())),
    }
}
