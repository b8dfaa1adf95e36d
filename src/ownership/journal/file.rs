//! The file of a live run's journal. Everything here blocks.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use super::format::{self, FORMAT, Line};

/// It keeps its lock through any failed write, or a sweep would take the run for a dead one.
#[derive(Default)]
pub struct JournalFile {
    /// Opened for the first line.
    opened: Option<(PathBuf, File)>,
    /// What is not on disk yet. A full disk may have room again by the next write.
    backlog: Vec<u8>,
    has_header: bool,
}

impl JournalFile {
    pub fn append(&mut self, manager: &str, lines: &[Line]) -> io::Result<()> {
        if !self.has_header && !lines.is_empty() {
            self.has_header = true;
            let header = Line::Run {
                format: FORMAT,
                manager: manager.to_owned(),
            };
            self.backlog = header.to_bytes()?;
        }
        for line in lines {
            self.backlog.extend(line.to_bytes()?);
        }
        while !self.backlog.is_empty() {
            let (_, file) = match &mut self.opened {
                Some(opened) => opened,
                unopened => unopened.insert(open(manager)?),
            };
            let written = file.write(&self.backlog)?;
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.backlog.drain(..written);
        }
        Ok(())
    }

    /// Unlocks it, and leaves it for `kerf sweep`.
    pub fn keep(self) {
        if let Some((_, file)) = self.opened {
            // Sweep goes by this time to tell whether a create can still be on its way.
            let _ = file.set_modified(SystemTime::now());
        }
    }

    pub fn remove(self) {
        if let Some((path, _)) = &self.opened {
            // If it stays, the next sweep removes it.
            let _ = std::fs::remove_file(path);
        }
    }
}

/// It gets its name only once it is locked, or a sweep could take it for a dead run's.
fn open(manager: &str) -> io::Result<(PathBuf, File)> {
    let folder = format::folder()?;
    let draft = tempfile::NamedTempFile::new_in(&folder)?;
    draft.as_file().lock()?;
    let path = folder.join(format!("{manager}.jsonl"));
    let file = draft.persist(&path).map_err(|failed| failed.error)?;
    Ok((path, file))
}
