//! The selected objects as they are now, kept current until a deadline: a fresh read, then a watch.
//!
//! It may skip versions where a watch expires, so it serves checks on the present. A history
//! serves those on time.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::time::{Instant, timeout_at};

use crate::cluster::{
    ApiError, Backoff, Cluster, Deadline, Margins, Target, Watch, WatchEvent, one_read_from_now,
};
use crate::object::{Change, KubeObject};
use crate::value::Value;

/// A watch is renewed this often, which bounds how long a silent one goes unnoticed.
const WATCH_LENGTH: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub enum Update {
    /// All of the objects, in place of what was known.
    Snapshot(Vec<Value>),
    Changed(Value),
    /// It was deleted, or no longer has the labels.
    Gone(Value),
}

pub struct StateWatch(BoxStream<'static, Result<Update, ApiError>>);

impl StateWatch {
    /// The first update is a snapshot, and so is the last.
    pub fn new(cluster: &Arc<Cluster>, target: Target, deadline: Deadline) -> Self {
        let position = Position::Start;
        let may_watch = target.resource.allows("watch");
        let state = WatchLoop {
            cluster: cluster.clone(),
            target,
            deadline,
            position,
            may_watch,
            backoff: None,
        };
        Self(
            futures::stream::unfold(state, |mut state| async {
                Some((state.next().await?, state))
            })
            .fuse()
            .boxed(),
        )
    }

    /// `None` once the deadline has passed and one more read has been given. An error is final:
    /// either the read is refused, or the last one got no answer. It loses nothing if it is
    /// cancelled.
    pub async fn next(&mut self) -> Result<Option<Update>, ApiError> {
        self.0.next().await.transpose()
    }
}

enum Position {
    Start,
    /// It has to read again before it can watch.
    Lost,
    At(String),
    Watching(Box<Watch>),
    Ended,
}

struct WatchLoop {
    cluster: Arc<Cluster>,
    target: Target,
    deadline: Deadline,
    position: Position,
    may_watch: bool,
    /// `None` until the first re-read, which needs no pause.
    backoff: Option<Backoff>,
}

impl WatchLoop {
    async fn next(&mut self) -> Option<Result<Update, ApiError>> {
        let outcome = match self.position {
            Position::Ended => return None,
            Position::Start => self.read_first().await,
            _ => match timeout_at(self.deadline, self.advance()).await {
                Ok(Ok(update)) => Ok(update),
                Ok(Err(error)) if !error.is_transient() => Err(error),
                Ok(Err(_)) | Err(_) => {
                    let last = self.read(one_read_from_now()).await;
                    self.position = Position::Ended;
                    last
                }
            },
        };
        if outcome.is_err() {
            self.position = Position::Ended;
        }
        Some(outcome)
    }

    /// Objects whose API version has been retired cannot be watched, but they may yet go.
    async fn read_first(&mut self) -> Result<Update, ApiError> {
        let mut backoff = Backoff::default();
        loop {
            match self.read(self.deadline.allowing_one_read()).await {
                Err(ApiError::Moved { .. }) if backoff.pause(self.deadline).await => {}
                outcome => return outcome,
            }
        }
    }

    async fn advance(&mut self) -> Result<Update, ApiError> {
        loop {
            // A watch with events to hand never yields to the timeout.
            if Instant::now() >= self.deadline {
                return Err(self.cluster.timed_out());
            }
            self.position = match &mut self.position {
                Position::Watching(watch) => match watch.next().await {
                    Ok(Some(WatchEvent::Object(Change::Deleted, object))) => {
                        return Ok(Update::Gone(object));
                    }
                    Ok(Some(WatchEvent::Object(_, object))) => return Ok(Update::Changed(object)),
                    Ok(Some(WatchEvent::Bookmark)) => continue,
                    // A watch that ends early, again and again, may be hiding changes, so it is not
                    // resumed.
                    Ok(None) if watch.ran_its_course() => Position::At(watch.version().to_owned()),
                    Ok(None) | Err(_) => Position::Lost,
                },
                // An aggregated API may give an empty version, from which no watch can resume.
                Position::At(version) if self.may_watch && !version.is_empty() => {
                    match self
                        .cluster
                        .watch(&self.target, version, WATCH_LENGTH, self.deadline)
                        .await
                    {
                        Ok(watch) => Position::Watching(Box::new(watch)),
                        Err(error) => {
                            self.may_watch = !error.is_forbidden();
                            Position::Lost
                        }
                    }
                }
                _ => match self.find_again().await {
                    Err(ApiError::Moved { .. }) => Position::Lost,
                    outcome => return outcome,
                },
            };
        }
    }

    /// Reads again. Only a list gives a version to watch from where the object is absent or has
    /// long been still.
    async fn find_again(&mut self) -> Result<Update, ApiError> {
        if let Some(backoff) = &mut self.backoff {
            backoff.pause(self.deadline).await;
        } else {
            self.backoff = Some(Backoff::default());
        }
        if self.may_watch {
            match self.list(self.deadline).await {
                Err(error) if self.target.name.is_some() && error.is_refusal() => {
                    self.may_watch = false
                }
                outcome => return outcome,
            }
        }
        self.read(self.deadline).await
    }

    async fn read(&mut self, deadline: Deadline) -> Result<Update, ApiError> {
        if self.target.name.is_none() {
            return self.list(deadline).await;
        }
        let object = self.cluster.get(&self.target, deadline).await?;
        self.position = object.as_ref().map_or(Position::Lost, |object| {
            Position::At(object.resource_version().into())
        });
        Ok(Update::Snapshot(object.into_iter().collect()))
    }

    async fn list(&mut self, deadline: Deadline) -> Result<Update, ApiError> {
        let mut listing = self.cluster.list(&self.target, deadline).await?;
        // An aggregated API need not honour the field selector.
        listing.items.retain(|item| {
            self.target
                .name
                .as_ref()
                .is_none_or(|name| item.name() == name)
        });
        self.position = listing.version.map_or(Position::Lost, Position::At);
        Ok(Update::Snapshot(listing.items))
    }
}
