//! One watch request, as a series of events. Resuming it is up to the caller.

use std::time::Duration;

use bytes::BytesMut;
use tokio::time::{Instant, timeout_at};

use super::request::Streamed;
use super::{ApiError, Cluster, Deadline, Request, ResponseObserver, Target, encode};
use crate::object::{Change, KubeObject};
use crate::value::Value;

/// How long after the time at which the server should have ended a watch it counts as silent.
const OVERDUE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub enum WatchEvent {
    /// Never [`Change::Listed`].
    Object(Change, Value),
    /// Nothing more happened up to [`Watch::version`].
    Bookmark,
}

pub struct Watch {
    body: Streamed,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no newline.
    searched: usize,
    version: String,
    ends: Instant,
    observer: ResponseObserver,
}

impl Cluster {
    /// Watches what happens after the version `from`. The server ends the watch after `length`, in
    /// whole seconds. The deadline is for opening it.
    pub async fn watch(
        &self,
        target: &Target,
        from: &str,
        length: Duration,
        deadline: Deadline,
    ) -> Result<Watch, ApiError> {
        let seconds = length.as_secs().max(1);
        let options = format!("watch=1&allowWatchBookmarks=true&timeoutSeconds={seconds}");
        let request = Request::get(format!(
            "{}{options}&resourceVersion={}",
            target.query(),
            encode(from)
        ));
        let body = self.open(&request, deadline).await?;
        let ends = Instant::now() + Duration::from_secs(seconds);
        let observer = self.observer.clone();
        Ok(Watch {
            body,
            buffer: BytesMut::new(),
            searched: 0,
            version: from.to_owned(),
            ends,
            observer,
        })
    }
}

impl Watch {
    /// The version to resume from: that of the last whole event.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Whether it has lasted as long as the server was asked to keep it open.
    pub fn ran_its_course(&self) -> bool {
        Instant::now() + Duration::from_millis(500) >= self.ends
    }

    /// `None` at a clean end. A cut, a silence that outlasts the watch and a 410 are errors.
    /// It loses nothing if it is cancelled.
    pub async fn next(&mut self) -> Result<Option<WatchEvent>, ApiError> {
        loop {
            let mut unsearched = self.buffer[self.searched..].iter();
            if let Some(newline) = unsearched.position(|byte| *byte == b'\n') {
                let line = self.buffer.split_to(self.searched + newline + 1);
                self.searched = 0;
                if line.trim_ascii().is_empty() {
                    continue;
                }
                return self.read(&line).map(Some);
            }
            self.searched = self.buffer.len();
            let silent = |_| ApiError::NoAnswer("the watch went silent".into());
            let limit = self.ends.max(Instant::now()) + OVERDUE;
            let arrival = timeout_at(limit, self.body.chunk()).await;
            match arrival.map_err(silent)?? {
                Some(chunk) => self.buffer.extend_from_slice(&chunk),
                None if self.buffer.trim_ascii().is_empty() => return Ok(None),
                None => {
                    return Err(ApiError::NoAnswer(
                        "the watch was cut in the middle of an event".into(),
                    ));
                }
            }
        }
    }

    fn read(&mut self, line: &[u8]) -> Result<WatchEvent, ApiError> {
        let garbled = || ApiError::NoAnswer("the watch sent something that is not an event".into());
        let event: Value = super::json::parse(line).map_err(|_| garbled())?;
        let object = &event["object"];
        (self.observer)(object);
        let event = match event["type"].text() {
            "ADDED" => WatchEvent::Object(Change::Added, object.clone()),
            "MODIFIED" => WatchEvent::Object(Change::Modified, object.clone()),
            "DELETED" => WatchEvent::Object(Change::Deleted, object.clone()),
            "BOOKMARK" => WatchEvent::Bookmark,
            "ERROR" => {
                let code = object["code"]
                    .as_i64()
                    .and_then(|code| code.try_into().ok())
                    .unwrap_or(500);
                return Err(ApiError::of_answer(
                    code,
                    object.to_string().as_bytes(),
                    None,
                ));
            }
            _ => return Err(garbled()),
        };
        object.resource_version().clone_into(&mut self.version);
        Ok(event)
    }
}
