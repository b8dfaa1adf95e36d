//! Cuts a recording down to a size, oldest versions first, and leaves a gap where they were.

use std::collections::HashMap;
use std::time::Duration;

use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Gap, Stream, Version};
use crate::value::Value;

/// Once whole objects are lost, no later moment is complete either. The format gives every gap an
/// end, so that gap's is put beyond the end of any recording.
const REST_OF_ANY_RECORDING: Duration = Duration::from_secs(365 * 24 * 3600);

/// Makes the streams fit in about `limit` bytes. A small stream loses nothing to a large one.
pub fn trim(streams: &mut [Stream], mut limit: usize) {
    let mut sized: Vec<(Vec<usize>, &mut Stream)> = streams
        .iter_mut()
        .map(|stream| (stream.entries.iter().map(entry_size).collect(), stream))
        .collect();
    sized.sort_by_cached_key(|(sizes, _)| sizes.iter().sum::<usize>());
    let count = sized.len();
    for (done, (sizes, stream)) in sized.into_iter().enumerate() {
        let share = limit / (count - done);
        let size = sizes.iter().sum::<usize>();
        if size > share {
            cut(stream, &sizes, share);
        }
        limit -= size.min(share);
    }
}

/// Half of the share is for the newest entries, and half for the objects as they stood before
/// those. `sizes` has the size of each entry.
fn cut(stream: &mut Stream, sizes: &[usize], share: usize) {
    let recent = fitting(sizes.iter().rev().copied(), share / 2);
    let (old, tail) = stream.entries.split_at(sizes.len() - recent);
    let (Some(first), Some(last)) = (old.first(), old.last()) else {
        return;
    };
    let from = match first {
        Entry::Version(version) => version.earliest.unwrap_or(version.at),
        Entry::Gap(gap) => gap.from,
    };
    let at = last.at();
    let standing = standing_objects(old);
    let newest_first = standing.iter().rev().map(|(index, _)| sizes[*index]);
    let lost = standing.len() - fitting(newest_first, share / 2);
    let gap = if lost == 0 {
        Gap {
            from,
            until: at,
            reason: "older versions were cut to fit the size limit".to_owned(),
        }
    } else {
        Gap {
            from,
            until: at + REST_OF_ANY_RECORDING,
            reason: format!(
                "older versions and {lost} whole objects were cut to fit the size limit"
            ),
        }
    };
    let mut entries = vec![Entry::Gap(gap)];
    for (_, object) in &standing[lost..] {
        entries.push(Entry::Version(Version {
            at,
            earliest: None,
            change: Change::Listed,
            object: (*object).clone(),
        }));
    }
    entries.extend_from_slice(tail);
    stream.entries = entries;
}

/// The last version of each object that was not deleted, with its index, the oldest first.
fn standing_objects(entries: &[Entry]) -> Vec<(usize, &Value)> {
    let mut by_uid = HashMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let Some(Version { change, object, .. }) = entry.version() else {
            continue;
        };
        if *change == Change::Deleted {
            by_uid.remove(object.uid());
        } else {
            by_uid.insert(object.uid(), (index, object));
        }
    }
    let mut standing: Vec<_> = by_uid.into_values().collect();
    standing.sort_by_key(|(index, _)| *index);
    standing
}

/// How many of the first sizes fit in `room`.
fn fitting(sizes: impl Iterator<Item = usize>, mut room: usize) -> usize {
    let mut count = 0;
    for size in sizes {
        if size > room {
            break;
        }
        room -= size;
        count += 1;
    }
    count
}

pub fn entry_size(entry: &Entry) -> usize {
    const ENVELOPE: usize = 100;
    match entry {
        Entry::Version(version) => ENVELOPE + version.object.weight(),
        Entry::Gap(_) => ENVELOPE,
    }
}
