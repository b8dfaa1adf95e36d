//! Where a version stands on the page's time axis.
//!
//! Versions that the server replayed late all arrive at once, and of each only a range of time is
//! known. The ranges are narrowed by the objects' creation times and by the order of revisions, and
//! the versions are then spread over them.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde::Serialize;

use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Stream, Version};

/// In seconds from the start.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Place {
    pub at: f64,
    /// Set where `at` is a guess within this range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub between: Option<[f64; 2]>,
}

pub struct Axis<'a> {
    start: Moment,
    /// The versions that were replayed late, by UID and `resourceVersion`.
    guesses: HashMap<(&'a str, &'a str), Place>,
}

/// The time within which a version was written.
struct Range<'a> {
    version: &'a Version,
    from: Moment,
    to: Moment,
}

impl<'a> Axis<'a> {
    pub fn new(start: Moment, streams: &'a [Stream]) -> Self {
        // Revisions compare only within one etcd, and Events may have their own.
        let mut by_store: BTreeMap<(&str, bool), Vec<Range<'a>>> = BTreeMap::new();
        for Stream { scope, entries } in streams {
            let ranges = entries.iter().filter_map(Entry::version).filter_map(range);
            let store = (scope.cluster.as_str(), scope.is_events());
            by_store.entry(store).or_default().extend(ranges);
        }
        let mut axis = Self {
            start,
            guesses: HashMap::new(),
        };
        for mut ranges in by_store.into_values() {
            ranges.sort_by_key(|range| range.version.object.revision());
            narrow_by_order(&mut ranges);
            axis.spread(&ranges);
        }
        axis
    }

    pub fn seconds(&self, moment: Moment) -> f64 {
        moment.since(self.start).as_micros() as f64 / 1e6
    }

    /// `None` for a moment before the start.
    pub fn seconds_if_on_it(&self, moment: Moment) -> Option<f64> {
        (moment >= self.start).then(|| self.seconds(moment))
    }

    pub fn place(&self, version: &Version) -> Place {
        let object = &version.object;
        let guess = self.guesses.get(&(object.uid(), object.resource_version()));
        match guess {
            Some(guess) if version.earliest.is_some() => *guess,
            _ => Place {
                at: self.seconds(version.at),
                between: None,
            },
        }
    }

    /// Spaces the versions that share a range evenly over it, and keeps all in their order.
    fn spread(&mut self, ranges: &[Range<'a>]) {
        let mut latest: f64 = 0.0;
        for peers in ranges.chunk_by(|a, b| a.from == b.from && a.to == b.to) {
            let from = self.seconds(peers[0].from);
            let to = self.seconds(peers[0].to);
            let first = latest.max(from).min(to);
            let step = (to - first) / (peers.len() + 1) as f64;
            for (index, Range { version, .. }) in peers.iter().enumerate() {
                latest = first + step * (index + 1) as f64;
                let key = (version.object.uid(), version.object.resource_version());
                let place = Place {
                    at: latest,
                    between: Some([from, to]),
                };
                self.guesses.insert(key, place);
            }
        }
    }
}

/// `None` for a version that arrived as it happened.
fn range(version: &Version) -> Option<Range<'_>> {
    let mut range = Range {
        version,
        from: version.earliest?,
        to: version.at,
    };
    let stamp = version.object["metadata"]["creationTimestamp"].text();
    if version.change == Change::Added
        && let Ok(created) = stamp.parse().map(Moment)
    {
        // The server rounds it down to the second.
        range.narrow(created, created + Duration::from_secs(1));
    }
    Some(range)
}

/// No version was written before those with lower revisions, or after those with higher ones.
fn narrow_by_order(ranges: &mut [Range<'_>]) {
    for index in 1..ranges.len() {
        let from = ranges[index - 1].from;
        let to = ranges[index].to;
        ranges[index].narrow(from, to);
    }
    for index in (1..ranges.len()).rev() {
        let from = ranges[index - 1].from;
        let to = ranges[index].to;
        ranges[index - 1].narrow(from, to);
    }
}

impl Range<'_> {
    /// Limits that contradict what kerf saw come from a server whose clock differs from this
    /// machine's, and are ignored.
    fn narrow(&mut self, from: Moment, to: Moment) {
        if from <= self.to && to >= self.from {
            self.from = self.from.max(from);
            self.to = self.to.min(to);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::StreamScope;
    use crate::value::value;

    /// Places Pods that were all replayed after five seconds, by the second of their creation.
    fn places(created: &[u8]) -> Vec<Place> {
        let start = Moment("2026-01-01T00:00:00Z".parse().unwrap());
        let versions = created.iter().enumerate().map(|(index, second)| {
            let metadata = value!({
                "uid": index.to_string(),
                "resourceVersion": index.to_string(),
                "creationTimestamp": format!("2026-01-01T00:00:{second:02}Z"),
            });
            Entry::Version(Version {
                at: start + Duration::from_secs(5),
                earliest: Some(start),
                change: Change::Added,
                object: value!({"metadata": metadata}),
            })
        });
        let streams = [Stream {
            scope: StreamScope::default(),
            entries: versions.collect(),
        }];
        let axis = Axis::new(start, &streams);
        let versions = streams[0].entries.iter().filter_map(Entry::version);
        versions.map(|version| axis.place(version)).collect()
    }

    #[test]
    fn a_late_creation_is_placed_within_the_second_that_the_server_gave_it() {
        let places = places(&[0, 0, 0, 3]);
        let times: Vec<f64> = places.iter().map(|place| place.at).collect();
        assert_eq!(times, [0.25, 0.5, 0.75, 3.5]);
        assert_eq!(places[3].between, Some([3.0, 4.0]));
    }

    #[test]
    fn a_clock_that_is_far_off_is_ignored() {
        assert_eq!(places(&[40])[0].between, Some([0.0, 5.0]));
    }
}
