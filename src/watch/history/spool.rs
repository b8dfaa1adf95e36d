//! A recording that can grow for hours in bounded memory: its older entries move to a file that has
//! no name. The file is written and read outside the lock, and off the runtime's threads.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use crate::clock::Moment;
use crate::evidence::entry_size;
use crate::sync::locked;
use crate::timeline::{Entry, Gap};

/// Beyond this many bytes, the oldest entries are spilled, half as many bytes at a time.
const IN_MEMORY: usize = 2 << 20;

#[derive(Default)]
pub struct Spool {
    chunks: Vec<Chunk>,
    /// How many entries the chunks hold.
    spilled: usize,
    recent: Vec<Entry>,
    weight: usize,
    /// The thread that is spilling has taken it.
    writer: WriterSlot,
}

enum WriterSlot {
    Idle(Writer),
    Taken,
}

impl Default for WriterSlot {
    fn default() -> Self {
        Self::Idle(Writer::default())
    }
}

#[derive(Default)]
struct Writer {
    file: Option<Arc<File>>,
    /// How much of the file is in use.
    length: u64,
}

#[derive(Clone)]
struct Chunk {
    /// The position after its last entry.
    end: usize,
    from: Moment,
    until: Moment,
    /// Where it is, or why it could not be stored.
    place: Result<Place, Arc<io::Error>>,
}

#[derive(Clone)]
struct Place {
    file: Arc<File>,
    bytes: Range<u64>,
}

impl Spool {
    pub fn len(&self) -> usize {
        self.spilled + self.recent.len()
    }

    /// The entries to spill next. None while there is room.
    fn oldest(&self) -> Vec<Entry> {
        if self.weight <= IN_MEMORY {
            return Vec::new();
        }
        let mut oldest = Vec::new();
        let mut weight = 0;
        for entry in &self.recent {
            if weight >= IN_MEMORY / 2 {
                break;
            }
            weight += entry_size(entry);
            oldest.push(entry.clone());
        }
        oldest
    }
}

pub fn append(spool: &Arc<Mutex<Spool>>, entries: Vec<Entry>) {
    let mut held = locked(spool);
    held.weight += entries.iter().map(entry_size).sum::<usize>();
    held.recent.extend(entries);
    if held.weight <= IN_MEMORY {
        return;
    }
    let slot = std::mem::replace(&mut held.writer, WriterSlot::Taken);
    if let WriterSlot::Idle(writer) = slot {
        let spool = spool.clone();
        tokio::task::spawn_blocking(move || spill(&spool, writer));
    }
}

/// Entries stay in memory, where readers find them, until they are in the file.
fn spill(spool: &Mutex<Spool>, mut writer: Writer) {
    loop {
        let mut held = locked(spool);
        let oldest = held.oldest();
        let (Some(first), Some(last)) = (oldest.first(), oldest.last()) else {
            held.writer = WriterSlot::Idle(writer);
            return;
        };
        drop(held);
        let place = writer.store(&oldest).map_err(Arc::new);
        let weight: usize = oldest.iter().map(entry_size).sum();
        let mut held = locked(spool);
        held.recent.drain(..oldest.len());
        held.weight -= weight;
        held.spilled += oldest.len();
        let end = held.spilled;
        held.chunks.push(Chunk {
            end,
            from: first.at(),
            until: last.at(),
            place,
        });
    }
}

/// Some of the entries from `position` on, which it moves past them. What cannot be read back comes
/// as a gap.
pub fn read(spool: &Mutex<Spool>, position: &mut usize) -> Vec<Entry> {
    let held = locked(spool);
    if *position >= held.spilled {
        let unread = held.recent[*position - held.spilled..].to_vec();
        *position += unread.len();
        return unread;
    }
    let index = held.chunks.partition_point(|chunk| chunk.end <= *position);
    let chunk = held.chunks[index].clone();
    drop(held);
    let wanted = chunk.end - *position;
    *position = chunk.end;
    let load = |place: Place| tokio::task::block_in_place(|| place.load()).map_err(Arc::new);
    match chunk.place.and_then(load) {
        Ok(mut entries) => entries.split_off(entries.len().saturating_sub(wanted)),
        Err(error) => vec![Entry::Gap(Gap {
            from: chunk.from,
            until: chunk.until,
            reason: format!("the recording could not be kept on disk: {error}"),
        })],
    }
}

impl Writer {
    fn store(&mut self, entries: &[Entry]) -> io::Result<Place> {
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(&serde_json::to_vec(entries)?)?;
        let packed = packer.finish()?;
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(tempfile::tempfile()?)).clone(),
        };
        file.write_all_at(&packed, self.length)?;
        let bytes = self.length..self.length + packed.len() as u64;
        self.length = bytes.end;
        Ok(Place { file, bytes })
    }
}

impl Place {
    fn load(&self) -> io::Result<Vec<Entry>> {
        let mut packed = vec![0; (self.bytes.end - self.bytes.start) as usize];
        self.file.read_exact_at(&mut packed, self.bytes.start)?;
        let json = io::read_to_string(DeflateDecoder::new(&*packed))?;
        Ok(serde_json::from_str(&json)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::tests::version;
    use crate::object::Change;
    use crate::value::value;

    const COUNT: usize = 3_000;

    fn fill(spool: &Arc<Mutex<Spool>>) {
        for number in 0..COUNT {
            let object = value!({"number": number, "filler": "x".repeat(2_000)});
            append(spool, vec![version(0, Change::Modified, object)]);
        }
    }

    async fn await_spilled(spool: &Mutex<Spool>) {
        while matches!(locked(spool).writer, WriterSlot::Taken) {
            tokio::task::yield_now().await;
        }
    }

    #[track_caller]
    fn assert_whole_from(spool: &Mutex<Spool>, start: usize) {
        let mut position = start;
        let mut numbers = Vec::new();
        while position < COUNT {
            for entry in read(spool, &mut position) {
                numbers.push(entry.version().unwrap().object["number"].as_i64().unwrap());
            }
        }
        assert!(numbers.into_iter().eq(start as i64..COUNT as i64));
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn what_was_spilled_is_read_back_from_any_position() {
        let spool = Arc::default();
        fill(&spool);
        // The spilling is likely to be under way still.
        assert_whole_from(&spool, 0);
        await_spilled(&spool).await;
        assert!(locked(&spool).weight <= IN_MEMORY);
        let second_chunk = locked(&spool).chunks[0].end;
        let spilled = locked(&spool).spilled;
        assert!(second_chunk < spilled);
        for start in [0, 1, second_chunk, spilled - 1, spilled] {
            assert_whole_from(&spool, start);
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn what_cannot_be_spilled_becomes_a_gap() {
        let read_only = Writer {
            file: Some(Arc::new(File::open("/dev/null").unwrap())),
            length: 0,
        };
        let spool = Arc::new(Mutex::new(Spool {
            writer: WriterSlot::Idle(read_only),
            ..Spool::default()
        }));
        fill(&spool);
        await_spilled(&spool).await;
        let first = read(&spool, &mut 0);
        assert!(matches!(&first[..], [Entry::Gap(gap)] if gap.reason.contains("on disk")));
    }
}
