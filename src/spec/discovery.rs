//! Walks folders for the files that hold tests.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::field::listed;
use super::path::{clean, folder_of};
use super::{kuttl, numbered};
use crate::source::{Diagnostic, closest};

const DEFAULT_STEMS: [&str; 2] = ["chainsaw-test", "kerf-test"];

/// Marks a folder of evidence as kerf's. Discovery skips such a folder, and kerf removes no other.
pub const EVIDENCE_MARKER: &str = ".kerf-evidence";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    File(PathBuf),
    /// A folder with no test file, and the names of its `NN-*.yaml` files in order.
    Numbered(PathBuf, Vec<String>),
    /// A folder that is a test of KUTTL's.
    Kuttl(PathBuf),
}

impl Found {
    pub fn folder(&self) -> PathBuf {
        match self {
            Self::File(file) => folder_of(file),
            Self::Numbered(folder, _) | Self::Kuttl(folder) => folder.clone(),
        }
    }

    fn path(&self) -> &Path {
        let (Self::File(path) | Self::Numbered(path, _) | Self::Kuttl(path)) = self;
        path
    }

    /// The same for every spelling of a folder. Links to one file from several folders stay several
    /// tests.
    fn identity(&self) -> (PathBuf, Option<OsString>) {
        let folder = self.folder();
        let name = match self {
            Self::File(file) => file.file_name().map(ToOwned::to_owned),
            Self::Numbered(..) | Self::Kuttl(_) => None,
        };
        (folder.canonicalize().unwrap_or(folder), name)
    }
}

#[derive(Default)]
pub struct Discovered {
    /// Each once, in the order of the folders' paths.
    pub found: Vec<Found>,
    /// Finding nothing is one.
    pub problems: Vec<Diagnostic>,
    /// One for each file that seems to be meant as a test, and is not read.
    pub warnings: Vec<Diagnostic>,
}

/// What is in and below `paths`. `test_file` replaces the usual names of test files.
pub fn discover(paths: &[PathBuf], test_file: Option<&str>) -> Discovered {
    let mut discovery = Discovery::new(test_file);
    for path in paths {
        discovery.search(clean(path));
    }
    discovery.finish(paths)
}

struct Discovery {
    /// For each test file that a folder may have, its names in order of preference.
    names: Vec<Vec<String>>,
    result: Discovered,
    /// The first file met whose name is at all like that of a test file.
    lookalike: Option<PathBuf>,
}

impl Discovery {
    fn new(test_file: Option<&str>) -> Self {
        let names = match test_file {
            Some(name) if name != DEFAULT_STEMS[0] => vec![spellings(name)],
            _ => DEFAULT_STEMS.map(spellings).into(),
        };
        Self {
            names,
            result: Discovered::default(),
            lookalike: None,
        }
    }

    fn search(&mut self, path: PathBuf) {
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.walk(path),
            Ok(_) => self.result.found.push(Found::File(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.result.problems.push(absent(&path));
            }
            Err(error) => self.result.problems.push(unreadable(&path, &error)),
        }
    }

    fn finish(mut self, paths: &[PathBuf]) -> Discovered {
        if self.result.found.is_empty() && self.result.problems.is_empty() {
            let problem = self.nothing_in(paths);
            self.result.problems.push(problem);
        }
        if paths.len() > 1 {
            let mut seen = HashSet::new();
            self.result
                .found
                .retain(|found| seen.insert(found.identity()));
        }
        sort(&mut self.result.found);
        self.result
            .warnings
            .sort_by(|a, b| a.message.cmp(&b.message));
        self.result
    }

    /// Links to folders are not followed, as in Chainsaw, so there are no loops.
    fn walk(&mut self, root: PathBuf) {
        let mut waiting = vec![root.clone()];
        while let Some(folder) = waiting.pop() {
            let listing = match Listing::of(&folder) {
                Ok(listing) => listing,
                Err(error) => {
                    self.result.problems.push(unreadable(&folder, &error));
                    continue;
                }
            };
            // The evidence of a finding has a test, for whoever names that very folder.
            if folder != root && listing.files.iter().any(|name| name == EVIDENCE_MARKER) {
                continue;
            }
            self.inspect(&folder, listing.files);
            let inner = listing.folders.iter().filter(|name| *name != ".git");
            waiting.extend(inner.map(|name| clean(&folder.join(name))));
        }
    }

    fn inspect(&mut self, folder: &Path, mut files: Vec<String>) {
        let chosen: Vec<&String> = self
            .names
            .iter()
            .filter_map(|names| names.iter().find(|name| files.contains(name)))
            .collect();
        for file in files.iter().filter(|file| !chosen.contains(file)) {
            if let Some(warning) = self.passed_over(folder, file, &chosen) {
                self.result.warnings.push(warning);
            }
        }
        if !chosen.is_empty() {
            let paths = chosen.iter().map(|name| clean(&folder.join(name)));
            self.result.found.extend(paths.map(Found::File));
            return;
        }
        if self.result.found.is_empty() && self.lookalike.is_none() {
            let near = self
                .usual_names()
                .find_map(|usual| closest(usual, files.iter().map(String::as_str)));
            self.lookalike = near.map(|name| clean(&folder.join(name)));
        }
        files.retain(|name| numbered::StepFile::named(name).is_some());
        if !files.is_empty() {
            files.sort_unstable();
            self.result
                .found
                .push(Found::Numbered(folder.to_owned(), files));
        }
    }

    fn usual_names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|names| names[0].as_str())
    }

    /// The warning for a file that is not read, if its name is a slip away from a test file's.
    fn passed_over(&self, folder: &Path, file: &str, chosen: &[&String]) -> Option<Diagnostic> {
        let lower = file.to_lowercase();
        let (stem, "yaml" | "yml") = lower.rsplit_once('.')? else {
            return None;
        };
        let is_near = |name: &&str| {
            let usual_stem = name.rsplit_once('.').map_or(*name, |(stem, _)| stem);
            // One more digit or letter at the end makes a variant that `--test-file` is meant for.
            let is_variant = stem
                .strip_prefix(usual_stem)
                .is_some_and(|rest| !matches!(rest, "" | "s"));
            !is_variant && strsim::damerau_levenshtein(stem, &usual_stem.to_lowercase()) <= 1
        };
        let usual = self.usual_names().find(is_near)?;
        let path = clean(&folder.join(file));
        let help = if chosen.iter().any(|name| *name == usual) {
            format!("move its tests into `{usual}`, or into a folder of their own")
        } else {
            format!("if it is a test, name it `{usual}`")
        };
        let message = format!("{} is not read as a test", path.display());
        Some(Diagnostic::warning(message).help(help))
    }

    fn nothing_in(&self, paths: &[PathBuf]) -> Diagnostic {
        let places: Vec<_> = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let names = listed(self.usual_names(), "or");
        let help = match &self.lookalike {
            Some(file) if file.ends_with(kuttl::FILE_NAME) => {
                "KUTTL's suites are run with `kerf kuttl test`".to_owned()
            }
            Some(file) => format!(
                "if {} is a test, name it {names}, or use --test-file",
                file.display()
            ),
            None => format!("tests are files named {names}; `kerf init` writes a first one"),
        };
        Diagnostic::error(format!("no tests found in {}", places.join(", "))).help(help)
    }
}

/// The names that a test file may have, the preferred one first.
fn spellings(name: &str) -> Vec<String> {
    let extension = Path::new(name).extension().and_then(|text| text.to_str());
    match extension {
        Some("yaml" | "yml" | "json") => vec![name.to_owned()],
        _ => vec![format!("{name}.yaml"), format!("{name}.yml")],
    }
}

fn sort(found: &mut [Found]) {
    found.sort_by_cached_key(|found| (found.folder().into_os_string(), found.path().to_owned()));
}

/// Takes a numbered folder with one of KUTTL's documents for a test of KUTTL's, and with it the
/// folders beside it that have steps and no test file.
pub fn recognize_kuttl(found: &mut Vec<Found>, paths: &[PathBuf]) {
    let mut folders = BTreeSet::new();
    let mut suites = BTreeSet::new();
    for one in found.iter() {
        if let Found::Numbered(folder, files) = one
            && (files.iter().any(|name| name.ends_with(".gotmpl.yaml"))
                || kuttl::own_document_in(folder).is_some())
        {
            folders.insert(folder.clone());
            suites.insert(folder_of(folder));
        }
    }
    let was_searched = |folder: &Path| {
        let mut roots = paths.iter().map(|path| clean(path));
        roots.any(|root| root == Path::new(".") || folder.starts_with(root))
    };
    let has_test_file = |folder: &Path| {
        let mut files = found.iter().filter(|one| matches!(one, Found::File(_)));
        files.any(|file| file.folder() == folder)
    };
    for suite in suites {
        // A numbered folder inside one of KUTTL's tests is a step or a fixture, and no test.
        if suite.ancestors().any(|outer| folders.contains(outer)) && suite != Path::new(".") {
            folders.retain(|folder| folder_of(folder) != suite);
            continue;
        }
        let beside = kuttl::test_folders(&suite).unwrap_or_default();
        folders.extend(beside.into_iter().filter(|folder| {
            was_searched(folder) && kuttl::has_steps(folder) && !has_test_file(folder)
        }));
    }
    found.retain(|one| match one {
        Found::Numbered(folder, _) => !folder.ancestors().any(|outer| folders.contains(outer)),
        Found::File(_) | Found::Kuttl(_) => true,
    });
    found.extend(folders.into_iter().map(Found::Kuttl));
    sort(found);
}

/// The names of what is in a folder.
#[derive(Default)]
struct Listing {
    files: Vec<String>,
    folders: Vec<OsString>,
}

impl Listing {
    fn of(folder: &Path) -> io::Result<Self> {
        let mut listing = Self::default();
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                listing.folders.push(entry.file_name());
            } else if let Ok(name) = entry.file_name().into_string() {
                listing.files.push(name);
            }
        }
        Ok(listing)
    }
}

pub fn absent(path: &Path) -> Diagnostic {
    let Listing { files, folders } = Listing::of(&folder_of(path)).unwrap_or_default();
    let neighbours = folders
        .iter()
        .filter_map(|name| name.to_str())
        .chain(files.iter().map(String::as_str));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Diagnostic::error(format!("there is no folder or file {}", path.display()))
        .help("name a folder of tests, or a test file")
        .suggest(&name, neighbours)
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
}
