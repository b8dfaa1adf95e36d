//! Cuts a recording down to a size, oldest versions first, and leaves a gap where they were.

use std::collections::HashMap;

use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Gap, Stream, Version};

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

fn cut(stream: &mut Stream, sizes: &[usize], share: usize) {
    // The rest of the share is for the objects as they stood at the cut.
    let recent = fitting(sizes.iter().rev().copied(), share / 2);
    let tail = stream.entries.split_off(sizes.len() - recent);
    let (Some(first), Some(last)) = (stream.entries.first(), stream.entries.last()) else {
        return;
    };
    let from = match first {
        Entry::Version(version) => version.earliest.unwrap_or(version.at),
        Entry::Gap(gap) => gap.from,
    };
    let at = last.at();
    let mut standing: HashMap<&str, (usize, &Version)> = HashMap::new();
    for (index, entry) in stream.entries.iter().enumerate() {
        match entry {
            Entry::Version(version) if version.change == Change::Deleted => {
                standing.remove(version.object.uid())
            }
            Entry::Version(version) => standing.insert(version.object.uid(), (index, version)),
            Entry::Gap(_) => None,
        };
    }
    let mut standing: Vec<_> = standing.into_values().collect();
    standing.sort_by_key(|(index, _)| *index);
    let lost = standing.len()
        - fitting(
            standing.iter().rev().map(|(index, _)| sizes[*index]),
            share / 2,
        );
    let gap = if lost == 0 {
        Gap {
            from,
            until: at,
            reason: "older versions were cut to fit the size limit".to_owned(),
        }
    } else {
        // Without every object, no later moment is whole either.
        let reason =
            format!("older versions and {lost} whole objects were cut to fit the size limit");
        Gap {
            from,
            until: at + std::time::Duration::from_secs(365 * 24 * 3600),
            reason,
        }
    };
    let listed = standing.iter().skip(lost).map(|(_, version)| {
        Entry::Version(Version {
            at,
            earliest: None,
            change: Change::Listed,
            object: version.object.clone(),
        })
    });
    stream.entries = [Entry::Gap(gap)]
        .into_iter()
        .chain(listed)
        .chain(tail)
        .collect();
}

/// How many of the first sizes fit in `room`.
fn fitting(sizes: impl Iterator<Item = usize>, room: usize) -> usize {
    sizes
        .scan(room, |room, size| {
            room.checked_sub(size).map(|left| *room = left)
        })
        .count()
}

pub fn entry_size(entry: &Entry) -> usize {
    const ENVELOPE: usize = 100;
    match entry {
        Entry::Version(version) => ENVELOPE + version.object.weight(),
        Entry::Gap(_) => ENVELOPE,
    }
}
