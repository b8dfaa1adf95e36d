//! What a run has made and not yet removed, kept on disk so that `kerf sweep` can finish for a run
//! that was killed.
//!
//! A run holds a lock on its file for as long as it lives. `docs/reliability.md` describes the
//! format.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::cluster::Cluster;
use crate::object::ObjectRef;
use crate::source::Diagnostic;
use crate::sync::locked;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Line {
    Run {
        format: u32,
        manager: String,
    },
    Scratch(PathBuf),
    /// A namespace that was there before, and that another run may have made.
    Using {
        server: String,
        namespace: String,
    },
    /// Written before the create is sent.
    Creating {
        id: u64,
        claim: Claim,
    },
    Created {
        id: u64,
        uid: String,
    },
    Released {
        id: u64,
    },
}

/// An object that a run made, or may have made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub server: String,
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
    pub object: ObjectRef,
    /// `None` until the server has answered.
    pub uid: Option<String>,
}

#[derive(Default)]
pub struct Journal(Mutex<JournalFile>);

#[derive(Default)]
struct JournalFile {
    /// Opened for the first line.
    file: Option<io::Result<(PathBuf, File)>>,
    claims: BTreeMap<u64, Claim>,
    last_id: u64,
    scratch: Option<tempfile::TempDir>,
}

fn folder() -> io::Result<PathBuf> {
    let folder = crate::home::state()?.join("runs");
    std::fs::create_dir_all(&folder).map(|()| folder)
}

fn append(file: &mut File, line: &Line) -> io::Result<()> {
    file.write_all(&[serde_json::to_vec(line)?, b"\n".to_vec()].concat())
}

impl JournalFile {
    /// It gets its name only once it is locked, or a sweep could take it for a dead run's.
    fn open() -> io::Result<(PathBuf, File)> {
        let mut draft = tempfile::NamedTempFile::new_in(folder()?)?;
        draft.as_file().lock()?;
        append(
            draft.as_file_mut(),
            &Line::Run {
                format: FORMAT,
                manager: Cluster::manager().to_owned(),
            },
        )?;
        let path = draft
            .path()
            .with_file_name(format!("{}.jsonl", Cluster::manager()));
        Ok((
            path.clone(),
            draft.persist(path).map_err(|failed| failed.error)?,
        ))
    }

    fn write(&mut self, line: &Line) {
        let outcome = self.file.get_or_insert_with(Self::open);
        if let Ok((_, file)) = outcome
            && let Err(error) = append(file, line)
        {
            *outcome = Err(error);
        }
    }
}

impl Journal {
    /// To be called before the object's create is sent. Gives the claim's id.
    pub(super) fn claim(&self, cluster: &Cluster, object: ObjectRef) -> u64 {
        let access = cluster.access();
        let server = access.server().to_owned();
        let kubeconfigs = access.files.clone();
        let context = access.context.clone();
        let claim = Claim {
            server,
            kubeconfigs,
            context,
            object,
            uid: None,
        };
        let mut state = locked(&self.0);
        state.last_id += 1;
        let id = state.last_id;
        state.write(&Line::Creating {
            id,
            claim: claim.clone(),
        });
        state.claims.insert(id, claim);
        id
    }

    pub fn note_use(&self, cluster: &Cluster, namespace: &str) {
        locked(&self.0).write(&Line::Using {
            server: cluster.access().server().to_owned(),
            namespace: namespace.to_owned(),
        });
    }

    pub(super) fn confirm(&self, id: u64, uid: &str) {
        locked(&self.0).write(&Line::Created {
            id,
            uid: uid.to_owned(),
        });
    }

    /// The object is gone, was never made, or is meant to stay.
    pub(super) fn release(&self, id: u64) {
        let mut state = locked(&self.0);
        if state.claims.remove(&id).is_some() {
            state.write(&Line::Released { id });
        }
    }

    /// A folder that only the user can open, and that goes with the run.
    pub fn scratch(&self) -> io::Result<PathBuf> {
        let mut state = locked(&self.0);
        if let Some(scratch) = &state.scratch {
            return Ok(scratch.path().to_owned());
        }
        let scratch = tempfile::Builder::new()
            .prefix(&format!("{}-", Cluster::manager()))
            .tempdir()?;
        crate::home::make_private(scratch.path())?;
        state.write(&Line::Scratch(scratch.path().to_owned()));
        Ok(state.scratch.insert(scratch).path().to_owned())
    }

    /// Ends the run's part, and says what is left in a cluster, if anything is. The file stays only
    /// for that.
    pub fn close(&self) -> Option<Diagnostic> {
        let JournalFile { file, claims, .. } = std::mem::take(&mut *locked(&self.0));
        if claims.is_empty() {
            if let Some(Ok((path, _))) = &file {
                // One that stays is empty, and the next sweep removes it.
                let _ = std::fs::remove_file(path);
            }
            return None;
        }
        let left = claims
            .values()
            .map(|claim| format!("{} on {}", claim.object.in_full(), claim.server));
        Some(
            Diagnostic::warning("these may be left in the cluster")
                .details(left)
                .help(match file {
                    Some(Err(error)) => format!(
                        "remove them by hand: they could not be noted for `kerf sweep` ({error})"
                    ),
                    _ => "`kerf sweep` removes them".to_owned(),
                }),
        )
    }
}

/// The journal of a run that has ended, locked against other sweeps.
pub struct Abandoned {
    pub path: PathBuf,
    pub manager: String,
    /// In the order in which they were made.
    pub claims: Vec<Claim>,
    pub scratch: Option<PathBuf>,
    /// When its last line was written.
    pub written: SystemTime,
    using: Vec<(String, String)>,
    _lock: File,
}

#[derive(Default)]
pub struct Journals {
    /// Those that no run holds, or why one cannot be read.
    pub abandoned: Vec<Result<Abandoned, Diagnostic>>,
    /// The namespaces that live runs use, each after its server.
    pub in_use: Vec<(String, String)>,
}

pub fn survey() -> Result<Journals, Diagnostic> {
    let entries = folder().and_then(std::fs::read_dir);
    let entries = entries
        .map_err(|error| Diagnostic::error(format!("cannot read the journals of runs: {error}")))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    });
    paths.sort();
    let mut journals = Journals::default();
    for (path, file) in paths
        .iter()
        .filter_map(|path| Some((path, File::open(path).ok()?)))
    {
        let is_live = file.try_lock().is_err();
        match read(path, file)
            .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
        {
            Ok(journal) if is_live => journals.in_use.extend(journal.using),
            journal => journals.abandoned.extend((!is_live).then_some(journal)),
        }
    }
    Ok(journals)
}

fn read(path: &Path, file: File) -> io::Result<Abandoned> {
    let text = io::read_to_string(&file)?;
    let mut manager = String::new();
    let mut scratch = None;
    let mut claims = BTreeMap::new();
    let mut using = Vec::new();
    // A line that the run did not finish writing was never acted on.
    for line in text
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
    {
        match serde_json::from_str(line)? {
            Line::Run {
                format: FORMAT,
                manager: name,
            } => manager = name,
            Line::Run { format, .. } => {
                return Err(io::Error::other(format!(
                    "its format, {format}, is a newer kerf's"
                )));
            }
            Line::Using { server, namespace } => using.push((server, namespace)),
            Line::Scratch(folder) => scratch = Some(folder),
            Line::Creating { id, claim } => drop(claims.insert(id, claim)),
            Line::Created { id, uid } => claims
                .get_mut(&id)
                .into_iter()
                .for_each(|claim| claim.uid = Some(uid.clone())),
            Line::Released { id } => drop(claims.remove(&id)),
        }
    }
    Ok(Abandoned {
        path: path.to_owned(),
        manager,
        claims: claims.into_values().collect(),
        scratch,
        written: file.metadata()?.modified()?,
        using,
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
        assert_eq!(
            (journal.manager.as_str(), journal.scratch),
            ("kerf-0a1b2c3d", Some("/tmp/kerf-0a1b2c3d-x".into()))
        );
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
