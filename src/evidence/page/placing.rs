//! Where a version stands on the page's time axis.

use serde::Serialize;

use crate::clock::Moment;
use crate::object::KubeObject;
use crate::timeline::{Entry, Stream, Version};

/// In seconds from the start.
#[derive(Clone, Copy, Serialize)]
pub struct Place {
    pub at: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    between: Option<[f64; 2]>,
}

pub struct Axis {
    start: Moment,
    /// The revisions of the versions that were replayed late, sorted.
    late: Vec<(Moment, Option<u64>)>,
}

impl Axis {
    pub fn new(start: Moment, streams: &[Stream]) -> Self {
        let late = streams
            .iter()
            .flat_map(|stream| &stream.entries)
            .filter_map(|entry| match entry {
                Entry::Version(version) => Some((version.earliest?, version.object.revision())),
                Entry::Gap(_) => None,
            });
        let mut late: Vec<_> = late.collect();
        late.sort();
        Self { start, late }
    }

    pub fn seconds(&self, moment: Moment) -> f64 {
        moment.since(self.start).as_micros() as f64 / 1e6
    }

    /// Versions that were replayed late all arrive at once. They are spread, in order, over the
    /// time they may be from.
    pub fn place(&self, version: &Version) -> Place {
        let arrival = self.seconds(version.at);
        let Some(earliest) = version.earliest else {
            return Place {
                at: arrival,
                between: None,
            };
        };
        let first = self.late.partition_point(|(moment, _)| *moment < earliest);
        let peers = self.late.partition_point(|(moment, _)| *moment <= earliest) - first;
        let rank = self
            .late
            .partition_point(|other| *other < (earliest, version.object.revision()))
            - first;
        let from = self.seconds(earliest);
        let at = from + (arrival - from) * (rank + 1) as f64 / (peers + 1) as f64;
        Place {
            at,
            between: Some([from, arrival]),
        }
    }
}
