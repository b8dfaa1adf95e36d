//! Random histories of two ConfigMaps, and what a watch with a gap would have recorded of them.

use std::collections::BTreeMap;
use std::ops::Range;

use proptest::prelude::*;

use super::{at, tree};
use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Gap, Version};
use crate::value::Value;

/// The last one stands for no state.
pub const STATES: [&str; 4] = ["A", "B", "C", ""];

/// The whole truth: write number N happens at second N, and has revision N.
#[derive(Clone, Debug)]
pub struct Truth {
    pub writes: Vec<(Change, Value)>,
    /// The writes that the recording misses.
    pub gap: Option<Range<usize>>,
}

pub fn state(object: &Value) -> &str {
    object["data"]["state"].text()
}

pub fn truths() -> impl Strategy<Value = Truth> {
    let name = prop::sample::select(&["x", "y"][..]);
    let state_or_deletion = prop::option::weighted(0.8, prop::sample::select(&STATES[..]));
    let planned = prop::collection::vec((name, state_or_deletion), 0..14);
    let gap = prop::option::of((0..14_usize, 0..4_usize));
    (planned, gap).prop_map(|(planned, gap)| {
        let writes = carry_out(&planned);
        let gap =
            gap.map(|(start, length)| start.min(writes.len())..(start + length).min(writes.len()));
        Truth { writes, gap }
    })
}

/// Each step names an object, and gives it a state or deletes it.
fn carry_out(planned: &[(&str, Option<&str>)]) -> Vec<(Change, Value)> {
    let mut existing: BTreeMap<&str, Value> = BTreeMap::new();
    let mut writes = Vec::new();
    for &(name, state) in planned {
        let revision = (writes.len() + 1).to_string();
        let (change, object) = match (existing.remove(name), state) {
            (None, None) => continue,
            (None, Some(_)) => (
                Change::Added,
                tree(Some(name), state).with(&["metadata", "uid"], revision.as_str()),
            ),
            (Some(old), Some(state)) => (Change::Modified, old.with(&["data", "state"], state)),
            (Some(old), None) => (Change::Deleted, old),
        };
        let object = object.with(&["metadata", "resourceVersion"], revision);
        if change != Change::Deleted {
            existing.insert(name, object.clone());
        }
        writes.push((change, object));
    }
    writes
}

pub fn version(second: usize, change: Change, object: &Value) -> Entry {
    Entry::Version(Version {
        at: at(second),
        earliest: None,
        change,
        object: object.clone(),
    })
}

pub fn gap(seconds: Range<usize>) -> Entry {
    Entry::Gap(Gap {
        from: at(seconds.start),
        until: at(seconds.end),
        reason: "lost".into(),
    })
}

impl Truth {
    /// The objects after this many writes.
    pub fn objects_after(&self, count: usize) -> Vec<Value> {
        let last: BTreeMap<_, _> = self.writes[..count]
            .iter()
            .map(|write| (write.1.name(), write))
            .collect();
        let existing = last
            .into_values()
            .filter(|(change, _)| *change != Change::Deleted);
        existing.map(|(_, object)| object.clone()).collect()
    }

    /// Whether some object of this name, or of any, is in this state after this many writes.
    pub fn has(&self, count: usize, name: Option<&str>, wanted: &str) -> bool {
        self.objects_after(count)
            .iter()
            .any(|object| is_like(object, name, wanted))
    }

    /// What a history holds, from the write with this index on.
    pub fn entries(&self, start: usize) -> Vec<Entry> {
        let seen = |range: Range<usize>| {
            range.map(|index| version(index + 1, self.writes[index].0, &self.writes[index].1))
        };
        let Some(lost) = self.gap.clone().filter(|lost| lost.start >= start) else {
            return seen(start..self.writes.len()).collect();
        };
        let mut entries: Vec<Entry> = seen(start..lost.start).collect();
        entries.push(gap(lost.clone()));
        let listed = self.objects_after(lost.end);
        for old in self.objects_after(lost.start) {
            if listed.iter().all(|new| new.uid() != old.uid()) {
                entries.push(version(lost.end, Change::Deleted, &old));
            }
        }
        entries.extend(
            listed
                .iter()
                .map(|object| version(lost.end, Change::Listed, object)),
        );
        entries.extend(seen(lost.end..self.writes.len()));
        entries
    }

    /// With a gap a check may fail where the reference passes, but never the other way round.
    pub fn agrees(&self, has_passed: bool, reference: bool) -> bool {
        has_passed == reference || (self.gap.is_some() && !has_passed)
    }
}

pub fn is_like(object: &Value, name: Option<&str>, wanted: &str) -> bool {
    state(object) == wanted && name.is_none_or(|name| object.name() == name)
}
