//! A recording that can grow for hours in bounded memory: its older entries move to a file that has
//! no name.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use crate::clock::Moment;
use crate::evidence::entry_size;
use crate::timeline::{Entry, Gap};

/// Beyond this many bytes, the older half is spilled.
const IN_MEMORY: usize = 2 << 20;

#[derive(Default)]
pub struct Spool {
    file: Option<File>,
    /// How much of the file is in use.
    length: u64,
    chunks: Vec<Chunk>,
    /// How many entries the chunks hold.
    spilled: usize,
    recent: Vec<Entry>,
    weight: usize,
}

struct Chunk {
    /// The position after its last entry.
    end: usize,
    from: Moment,
    until: Moment,
    /// Where it is in the file, or why it is not.
    place: Result<(u64, usize), String>,
}

impl Spool {
    pub fn len(&self) -> usize {
        self.spilled + self.recent.len()
    }

    pub fn push(&mut self, entry: Entry) {
        self.weight += entry_size(&entry);
        self.recent.push(entry);
        if self.weight > IN_MEMORY && self.recent.len() > 1 {
            self.spill();
        }
    }

    /// Some of the entries from `position` on, which it moves past them. What cannot be read back
    /// comes as a gap.
    pub fn read(&self, position: &mut usize) -> Vec<Entry> {
        let Some(chunk) = self
            .chunks
            .get(self.chunks.partition_point(|chunk| chunk.end <= *position))
        else {
            let unread = self
                .recent
                .get(*position - self.spilled..)
                .unwrap_or_default();
            *position += unread.len();
            return unread.to_vec();
        };
        let wanted = chunk.end - std::mem::replace(position, chunk.end);
        match chunk
            .place
            .clone()
            .and_then(|place| self.load(place).map_err(|error| error.to_string()))
        {
            Ok(mut entries) => entries.split_off(entries.len().saturating_sub(wanted)),
            Err(error) => {
                let reason = format!("the recording could not be kept on disk: {error}");
                vec![Entry::Gap(Gap {
                    from: chunk.from,
                    until: chunk.until,
                    reason,
                })]
            }
        }
    }

    fn spill(&mut self) {
        let older: Vec<Entry> = self.recent.drain(..self.recent.len() / 2).collect();
        let (Some(first), Some(last)) = (older.first(), older.last()) else {
            return;
        };
        self.weight -= older.iter().map(entry_size).sum::<usize>();
        self.spilled += older.len();
        let place = self.store(&older).map_err(|error| error.to_string());
        self.chunks.push(Chunk {
            end: self.spilled,
            from: first.at(),
            until: last.at(),
            place,
        });
    }

    fn store(&mut self, entries: &[Entry]) -> io::Result<(u64, usize)> {
        let mut packer =
            flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(&serde_json::to_vec(entries)?)?;
        let bytes = packer.finish()?;
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all_at(&bytes, self.length)?;
        self.length += bytes.len() as u64;
        Ok((self.length - bytes.len() as u64, bytes.len()))
    }

    fn load(&self, (offset, length): (u64, usize)) -> io::Result<Vec<Entry>> {
        let mut bytes = vec![0; length];
        self.file
            .as_ref()
            .ok_or(io::ErrorKind::NotFound)?
            .read_exact_at(&mut bytes, offset)?;
        Ok(serde_json::from_str(&io::read_to_string(
            flate2::read::DeflateDecoder::new(&*bytes),
        )?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::tests::version;
    use crate::object::Change;
    use crate::value::value;

    #[test]
    fn what_was_spilled_is_read_back_from_any_position() {
        let mut spool = Spool::default();
        for number in 0..3_000 {
            spool.push(version(
                number,
                Change::Modified,
                value!({"number": number, "filler": "x".repeat(2_000)}),
            ));
            assert!(spool.weight <= IN_MEMORY);
        }
        assert!(spool.chunks.len() > 1);
        for start in [
            0,
            1,
            spool.chunks[0].end,
            spool.spilled - 1,
            spool.spilled,
            3_000,
        ] {
            let mut position = start;
            let batches = std::iter::from_fn(|| {
                Some(spool.read(&mut position)).filter(|batch| !batch.is_empty())
            });
            let numbers = batches
                .flatten()
                .map(|entry| entry.version().unwrap().object["number"].as_i64().unwrap());
            assert!(numbers.eq(start as i64..3_000), "from {start}");
        }
    }

    #[test]
    fn what_cannot_be_spilled_becomes_a_gap() {
        let mut spool = Spool {
            file: File::open("/dev/null").ok(),
            ..Spool::default()
        };
        (0..3).for_each(|at| {
            spool.push(version(
                at,
                Change::Added,
                value!({"filler": "x".repeat(IN_MEMORY / 2)}),
            ))
        });
        assert!(
            matches!(&spool.read(&mut 0)[..], [Entry::Gap(gap)] if gap.reason.contains("on disk"))
        );
    }
}
