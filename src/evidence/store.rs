//! The evidence directory: which folder an attempt gets, and which folders of earlier runs go.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Evidence, format, page};
use crate::event::TestInfo;
use crate::source::Diagnostic;
use crate::spec::{EVIDENCE_MARKER as MARKER, Lifecycles};
use crate::sync::locked;

const PAGE: &str = "index.html";
/// The test that `kerf explore` writes for a finding.
pub const REPRODUCER: &str = "kerf-test.yaml";
const GITIGNORE: &str = ".gitignore";
/// It is in a folder for as long as that is being written.
const UNFINISHED: &str = ".unfinished";
const LONGEST_SLUG: usize = 100;

/// Where evidence goes. Nothing is created until there is some.
#[derive(Clone, Debug)]
pub struct Store {
    directory: PathBuf,
    /// For each stem, how many folders have been tried, so that none is tried twice.
    tried: Arc<Mutex<HashMap<String, usize>>>,
}

impl Store {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            tried: Arc::default(),
        }
    }

    /// Removes what earlier runs saved of these tests, lest an old failure be taken for a new one.
    pub fn retire(&self, tests: impl IntoIterator<Item = TestInfo>) -> Result<(), Diagnostic> {
        locked(&self.tried).clear();
        let Ok(children) = fs::read_dir(&self.directory) else {
            return Ok(());
        };
        let owners: HashSet<String> = tests.into_iter().map(|test| owner(&test)).collect();
        for folder in children.flatten().map(|child| child.path()) {
            if fs::read_to_string(folder.join(MARKER)).is_ok_and(|owner| owners.contains(&owner)) {
                remove(&folder).map_err(|error| {
                    Diagnostic::warning(format!(
                        "cannot remove {}, left by an earlier run: {error}",
                        folder.display()
                    ))
                })?;
            }
        }
        Ok(())
    }

    /// Writes the evidence and its page to a new folder, and gives that folder.
    pub fn save(
        &self,
        evidence: &Evidence,
        lifecycles: &Lifecycles,
    ) -> Result<PathBuf, Diagnostic> {
        let write = || -> io::Result<PathBuf> {
            let folder = self.new_folder(&evidence.about.test, evidence.about.number)?;
            if let Err(error) = fill(&folder, evidence, lifecycles) {
                // Nothing can open a part of it, and it may be what filled the disk.
                let _ = fs::remove_dir_all(&folder);
                return Err(error);
            }
            Ok(folder)
        };
        write().map_err(|error| {
            Diagnostic::warning(format!(
                "cannot save the evidence in {}: {error}",
                self.directory.display()
            ))
            .help("name a folder that can be written with --evidence-dir")
        })
    }

    fn new_folder(&self, test: &TestInfo, attempt: usize) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.directory)?;
        // In a directory of the user's own, these marks would hide their files from git and from
        // discovery.
        if fs::read_dir(&self.directory)?.next().is_none() && !is_working_directory(&self.directory)
        {
            mark(&self.directory, "")?;
        }
        let mut stem = slug(&test.title());
        if let Some(round) = test.round {
            stem.push_str(&format!("-round-{round}"));
        }
        if attempt > 1 {
            stem.push_str(&format!("-attempt-{attempt}"));
        }
        // Creating is the claim, so tests of one name cannot collide, even in runs side by side.
        loop {
            let folder = self.directory.join(self.next_name(&stem));
            match fs::create_dir(&folder) {
                Ok(()) => return Ok(folder),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
        }
    }

    fn next_name(&self, stem: &str) -> String {
        let mut tried = locked(&self.tried);
        let number = tried.entry(stem.to_owned()).or_default();
        *number += 1;
        match *number {
            1 => stem.to_owned(),
            number => format!("{stem}-{number}"),
        }
    }
}

fn fill(folder: &Path, evidence: &Evidence, lifecycles: &Lifecycles) -> io::Result<()> {
    fs::write(folder.join(UNFINISHED), "")?;
    mark(folder, &owner(&evidence.about.test))?;
    format::write(folder, evidence)?;
    fs::write(folder.join(PAGE), page::render(evidence, lifecycles)?)?;
    fs::remove_file(folder.join(UNFINISHED))
}

/// Removes the files that kerf wrote. A folder in which someone has put others stays, as theirs.
fn remove(folder: &Path) -> io::Result<()> {
    // A run that was killed as it wrote has left no list of its files.
    if folder.join(UNFINISHED).exists() {
        return fs::remove_dir_all(folder);
    }
    for file in format::files(folder)
        .iter()
        .map(String::as_str)
        .chain([PAGE, REPRODUCER, GITIGNORE, MARKER])
    {
        match fs::remove_file(folder.join(file)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    for emptied in [
        folder.join(format::OBJECTS),
        folder.join(format::LOGS),
        folder.to_owned(),
    ] {
        let _ = fs::remove_dir(emptied);
    }
    Ok(())
}

fn is_working_directory(directory: &Path) -> bool {
    directory.canonicalize().is_ok_and(|directory| {
        Path::new(".")
            .canonicalize()
            .is_ok_and(|here| here == directory)
    })
}

fn mark(folder: &Path, owner: &str) -> io::Result<()> {
    fs::write(folder.join(MARKER), owner)?;
    fs::write(folder.join(GITIGNORE), "*\n")
}

/// Names a test across runs, however its path was spelt.
fn owner(test: &TestInfo) -> String {
    let file = Path::new(&test.file)
        .canonicalize()
        .unwrap_or_else(|_| test.file.clone().into());
    format!("{}\n{}\n", file.display(), test.title())
}

/// A name that is safe as a file's on any system and in a shell.
pub fn slug(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric() && character != '_');
    let slug = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase();
    if slug.is_empty() {
        "unnamed".to_owned()
    } else {
        slug[..slug.floor_char_boundary(LONGEST_SLUG)].to_owned()
    }
}
