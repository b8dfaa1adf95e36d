//! Walks folders for the files that hold tests.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::numbered;
use super::path::{clean, folder_of};
use crate::source::{Diagnostic, closest};

const DEFAULT_STEMS: [&str; 2] = ["chainsaw-test", "kerf-test"];

/// Marks a folder of evidence as kerf's. Discovery skips such a folder, and kerf removes no other.
pub const EVIDENCE_MARKER: &str = ".kerf-evidence";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    File(PathBuf),
    /// A folder with no test file, and the names of its `NN-*.yaml` files in order.
    Numbered(PathBuf, Vec<String>),
}

impl Found {
    pub fn folder(&self) -> PathBuf {
        match self {
            Self::File(file) => folder_of(file),
            Self::Numbered(folder, _) => folder.clone(),
        }
    }

    fn path(&self) -> &Path {
        let (Self::File(path) | Self::Numbered(path, _)) = self;
        path
    }
}

pub struct Discovery {
    /// For each test file that a folder may have, its names in order of preference.
    names: Vec<Vec<String>>,
    found: Vec<Found>,
    /// A file whose name is nearly that of a test file.
    near_miss: Option<PathBuf>,
}

impl Discovery {
    pub fn new(test_file: Option<&str>) -> Self {
        let spellings = |stem: &str| match Path::new(stem)
            .extension()
            .and_then(|extension| extension.to_str())
        {
            Some("yaml" | "yml" | "json") => vec![stem.to_owned()],
            _ => vec![format!("{stem}.yaml"), format!("{stem}.yml")],
        };
        let names = match test_file.filter(|name| *name != DEFAULT_STEMS[0]) {
            Some(name) => vec![spellings(name)],
            None => DEFAULT_STEMS.map(spellings).into(),
        };
        Self {
            names,
            found: Vec::new(),
            near_miss: None,
        }
    }

    /// What is in and below `paths`, each once, in the order of the folders' paths. Finding nothing
    /// is a problem.
    pub fn search(mut self, paths: &[PathBuf], problems: &mut Vec<Diagnostic>) -> Vec<Found> {
        let before = problems.len();
        for path in paths.iter().map(|path| clean(path)) {
            match path.metadata() {
                Ok(metadata) if metadata.is_dir() => self.walk(path, problems),
                Ok(_) => self.found.push(Found::File(path)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    problems.push(absent(&path))
                }
                Err(error) => problems.push(unreadable(&path, &error)),
            }
        }
        if self.found.is_empty() && problems.len() == before {
            problems.push(self.nothing(paths));
        }
        if paths.len() > 1 {
            let mut seen = HashSet::new();
            self.found.retain(|found| seen.insert(identity(found)));
        }
        self.found
            .sort_by_cached_key(|found| (found.folder().into_os_string(), found.path().to_owned()));
        self.found
    }

    /// Links to folders are not followed, as in Chainsaw, so there are no loops.
    fn walk(&mut self, root: PathBuf, problems: &mut Vec<Diagnostic>) {
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            match list(&folder) {
                // The evidence of a finding has a test, for whoever names that very folder.
                Ok((files, _))
                    if folder != root && files.iter().any(|name| name == EVIDENCE_MARKER) => {}
                Ok((files, inner)) => {
                    self.inspect(&folder, files);
                    folders.extend(
                        inner
                            .iter()
                            .filter(|name| *name != ".git")
                            .map(|name| clean(&folder.join(name))),
                    );
                }
                Err(error) => problems.push(unreadable(&folder, &error)),
            }
        }
    }

    fn inspect(&mut self, folder: &Path, mut files: Vec<String>) {
        let before = self.found.len();
        let present = self
            .names
            .iter()
            .filter_map(|names| names.iter().find(|name| files.contains(name)));
        self.found
            .extend(present.map(|name| Found::File(clean(&folder.join(name)))));
        if self.found.len() > before {
            return;
        }
        if self.found.is_empty() && self.near_miss.is_none() {
            let near = self
                .names
                .iter()
                .find_map(|names| closest(&names[0], files.iter().map(String::as_str)));
            self.near_miss = near.map(|name| clean(&folder.join(name)));
        }
        files.retain(|name| numbered::split(name).is_some());
        if !files.is_empty() {
            files.sort_unstable();
            self.found.push(Found::Numbered(folder.to_owned(), files));
        }
    }

    fn nothing(&self, paths: &[PathBuf]) -> Diagnostic {
        let places: Vec<_> = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let names = super::field::listed(self.names.iter().map(|names| names[0].as_str()), "or");
        let help = match &self.near_miss {
            Some(file) => format!(
                "if {} is a test, name it {names}, or use --test-file",
                file.display()
            ),
            None => format!("tests are files named {names}; `kerf init` writes a first one"),
        };
        Diagnostic::error(format!("no tests found in {}", places.join(", "))).help(help)
    }
}

/// The names of a folder's files, and of its folders.
fn list(folder: &Path) -> io::Result<(Vec<String>, Vec<OsString>)> {
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            folders.push(entry.file_name());
        } else {
            files.extend(entry.file_name().into_string().ok());
        }
    }
    Ok((files, folders))
}

/// The same for every spelling of a folder. Links to one file from several folders stay several
/// tests.
fn identity(found: &Found) -> (PathBuf, Option<OsString>) {
    let name = if let Found::File(file) = found {
        file.file_name().map(ToOwned::to_owned)
    } else {
        None
    };
    (
        found
            .folder()
            .canonicalize()
            .unwrap_or_else(|_| found.folder()),
        name,
    )
}

fn absent(path: &Path) -> Diagnostic {
    let (files, folders) = list(&folder_of(path)).unwrap_or_default();
    let neighbours = folders
        .iter()
        .filter_map(|name| name.to_str())
        .chain(files.iter().map(String::as_str));
    Diagnostic::error(format!("there is no folder or file {}", path.display()))
        .help("name a folder of tests, or a test file")
        .suggest(
            &path.file_name().unwrap_or_default().to_string_lossy(),
            neighbours,
        )
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
}
