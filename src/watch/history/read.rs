//! A history as a stream that can be stored: from the start of the test, and of bounded size.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{Cursor, HistoryWatch};
use crate::clock::Moment;
use crate::cluster::{ApiError, Cluster, Deadline, Resource, Target};
use crate::evidence::trim;
use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Gap, Stream, StreamScope, Version};
use crate::value::Value;

const LARGEST_STREAM: usize = 8 << 20;
/// The time that the server may need to confirm, with a bookmark, that a history is complete.
const CONFIRMING: Duration = Duration::from_secs(3);

/// The history up to now, from `began`. `None` for a kind that is not served.
pub async fn read_all(
    history: &Arc<HistoryWatch>,
    began: Moment,
    deadline: Deadline,
) -> Result<Option<Stream>, ApiError> {
    let ready = history.ready(deadline).await;
    let Some(target) = history.target() else {
        return ready.map(|()| None);
    };
    // It stands in for the history, should that turn out to be incomplete.
    let present = history.cluster.list(&target, deadline).await;
    let caught_up = match &present {
        Ok(_) => match history.catch_up(Instant::now() + CONFIRMING).await {
            Ok(_) | Err(ApiError::UnknownKind { .. }) => Ok(()),
            Err(error) => Err(error),
        },
        Err(error) => Err(error.clone()),
    };
    let scope = stream_scope(&history.cluster, &target);
    let mut stream = cut_at(began, scope, Cursor::at_start(history).unread());
    if history.from > began {
        let unrecorded = Gap {
            from: began,
            until: history.from,
            reason: "it was recorded from the test's first write".to_owned(),
        };
        stream.entries.insert(0, Entry::Gap(unrecorded));
    }
    let Err(error) = caught_up else {
        return Ok(Some(stream));
    };
    if present.is_err() && stream.entries.iter().all(|entry| entry.version().is_none()) {
        return Err(error);
    }
    let until = Moment::now();
    stream.entries.push(Entry::Gap(Gap {
        from: earliest_end(&stream).map_or(began, |end| end.max(began)),
        until,
        reason: error.to_string(),
    }));
    let objects = present.unwrap_or_default().items;
    stream.entries.extend(listed(objects, until));
    Ok(Some(stream))
}

/// What the stream lacks at its end can have happened at any time after this.
fn earliest_end(stream: &Stream) -> Option<Moment> {
    Some(match stream.entries.last()? {
        Entry::Version(version) => version.earliest.unwrap_or(version.at),
        Entry::Gap(gap) => gap.from,
    })
}

/// What happened before `began` becomes a list of the objects that existed then.
fn cut_at(began: Moment, scope: StreamScope, entries: impl Iterator<Item = Entry>) -> Stream {
    let mut entries = entries.peekable();
    let mut existing = BTreeMap::new();
    while let Some(entry) = entries.next_if(|entry| entry.at() < began) {
        let Entry::Version(Version { change, object, .. }) = entry else {
            continue;
        };
        if change == Change::Deleted {
            existing.remove(object.uid());
        } else {
            existing.insert(object.uid().to_owned(), object);
        }
    }
    let mut stream = Stream {
        scope,
        entries: listed(existing.into_values(), began).collect(),
    };
    let mut weight = 0;
    for entry in entries {
        weight += entry.version().map_or(0, |version| version.object.weight());
        stream.entries.push(entry);
        if weight > LARGEST_STREAM {
            trim(std::slice::from_mut(&mut stream), LARGEST_STREAM / 2);
            weight = LARGEST_STREAM / 2;
        }
    }
    stream
}

pub fn listed(objects: impl IntoIterator<Item = Value>, at: Moment) -> impl Iterator<Item = Entry> {
    objects.into_iter().map(move |object| {
        Entry::Version(Version {
            at,
            earliest: None,
            change: Change::Listed,
            object,
        })
    })
}

pub fn stream_scope(cluster: &Cluster, target: &Target) -> StreamScope {
    let Resource {
        api_version, kind, ..
    } = &*target.resource;
    let cluster = cluster.name().to_owned();
    let namespace = target.namespace.clone();
    StreamScope {
        cluster,
        api_version: api_version.clone(),
        kind: kind.clone(),
        namespace,
    }
}
