//! Reads the journals of runs that have ended.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::format::{self, Claim, FORMAT, Line};
use crate::source::Diagnostic;

/// The journal of a run that has ended, locked against other sweeps.
pub struct Abandoned {
    pub path: PathBuf,
    /// `None` if the run could not write even its first line.
    pub manager: Option<String>,
    /// In the order in which they were made.
    pub claims: Vec<Claim>,
    pub scratch: Option<PathBuf>,
    /// When its last line was written, or the run ended.
    pub written: SystemTime,
    _lock: File,
}

/// The journals that no run holds, or why one cannot be read.
pub fn abandoned() -> Result<Vec<Result<Abandoned, Diagnostic>>, Diagnostic> {
    let entries = format::folder()
        .and_then(std::fs::read_dir)
        .map_err(|error| Diagnostic::error(format!("cannot read the journals of runs: {error}")))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "jsonl"));
    paths.sort();
    let mut journals = Vec::new();
    for path in paths {
        // A run that ends now removes its journal, before or after it is opened here.
        if let Ok(file) = File::open(&path)
            && file.try_lock().is_ok()
            && path.exists()
        {
            journals.push(read(&path, file).map_err(|error| {
                Diagnostic::error(format!("cannot read {}: {error}", path.display()))
            }));
        }
    }
    Ok(journals)
}

fn read(path: &Path, mut file: File) -> io::Result<Abandoned> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut file, &mut bytes)?;
    let mut manager = None;
    let mut scratch = None;
    let mut claims = BTreeMap::new();
    // The last line may be unfinished.
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    for line in lines.filter(|line| line.ends_with(b"\n")) {
        match serde_json::from_slice(line)? {
            Line::Run {
                format: FORMAT,
                manager: name,
            } => manager = Some(name),
            Line::Run { format, .. } => {
                return Err(io::Error::other(format!(
                    "its format, {format}, is a newer kerf's"
                )));
            }
            Line::Using { .. } => {}
            Line::Scratch(folder) => scratch = Some(folder),
            Line::Creating { id, claim } => {
                claims.insert(id, claim);
            }
            Line::Created { id, uid } => {
                if let Some(claim) = claims.get_mut(&id) {
                    claim.uid = Some(uid);
                }
            }
            Line::Released { id } => {
                claims.remove(&id);
            }
        }
    }
    Ok(Abandoned {
        path: path.to_owned(),
        manager,
        claims: claims.into_values().collect(),
        scratch,
        written: file.metadata()?.modified()?,
        _lock: file,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_of_format_1_opens_up_to_its_unfinished_line() {
        let path = Path::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/data/journal-v1.jsonl"
        ));
        let journal = read(path, File::open(path).unwrap()).unwrap();
        assert_eq!(journal.manager.as_deref(), Some("kerf-0a1b2c3d"));
        assert_eq!(journal.scratch, Some("/tmp/kerf-0a1b2c3d-x".into()));
        let claims: Vec<_> = journal
            .claims
            .iter()
            .map(|claim| (claim.object.in_full(), claim.uid.as_deref()))
            .collect();
        assert_eq!(
            claims,
            [
                ("Namespace a".into(), Some("1")),
                ("ConfigMap c in default".into(), None)
            ]
        );
    }
}
