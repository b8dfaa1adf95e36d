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
/// A replay comes in one burst, so it is over once this long has passed after the newest version
/// that stands.
const BURST: Duration = Duration::from_millis(25);

/// The feed up to now, from `began`. `None` for a kind that is not served.
pub async fn read_all(
    history: &Arc<HistoryWatch>,
    began: Moment,
    deadline: Deadline,
) -> Result<Option<Stream>, ApiError> {
    let ready = history.ready(deadline).await;
    let Some(target) = history.target() else {
        return ready.map(|()| None).map_err(ApiError::NoAnswer);
    };
    let fresh = history.cluster.list(&target, deadline).await;
    let mut is_current = false;
    if let Ok(fresh) = &fresh {
        let patience = deadline.min(Instant::now() + Duration::from_millis(500));
        is_current = history
            .reach(&fresh.items, patience, patience)
            .await
            .is_ok();
        tokio::time::sleep(BURST).await;
    }
    let mut stream = [Stream {
        scope: stream_scope(&history.cluster, &target),
        entries: Vec::new(),
    }];
    let mut before = BTreeMap::new();
    let mut weight = 0;
    for entry in Cursor::at_start(history).unread() {
        match entry {
            Entry::Version(Version {
                at,
                change: Change::Deleted,
                object,
                ..
            }) if at < began => drop(before.remove(object.uid())),
            Entry::Version(Version { at, object, .. }) if at < began => {
                drop(before.insert(object.uid().to_owned(), object))
            }
            Entry::Gap(gap) if gap.until < began => {}
            entry => {
                stream[0]
                    .entries
                    .extend(listed(std::mem::take(&mut before).into_values(), began));
                weight += entry.version().map_or(0, |version| version.object.weight());
                stream[0].entries.push(entry);
            }
        }
        if weight > LARGEST_STREAM {
            trim(&mut stream, LARGEST_STREAM / 2);
            weight = LARGEST_STREAM / 2;
        }
    }
    let [mut stream] = stream;
    stream.entries.extend(listed(before.into_values(), began));
    if history.from > began {
        let reason = "it was recorded from the test's first write".to_owned();
        stream.entries.insert(
            0,
            Entry::Gap(Gap {
                from: began,
                until: history.from,
                reason,
            }),
        );
    }
    if !is_current {
        let from = stream.entries.last().map_or(began, Entry::at);
        let until = Moment::now();
        let reason = fresh
            .as_ref()
            .map_or_else(ToString::to_string, |_| "the watch fell behind".to_owned());
        if stream.entries.iter().all(|entry| entry.version().is_none()) && fresh.is_err() {
            return fresh.map(|_| None);
        }
        stream.entries.push(Entry::Gap(Gap {
            from,
            until,
            reason,
        }));
        stream
            .entries
            .extend(listed(fresh.unwrap_or_default().items, until));
    }
    Ok(Some(stream))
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
