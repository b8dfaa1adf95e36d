//! The front end for KUTTL's files. It turns a folder of numbered steps into a `Test` document and
//! a `TestSuite` into a `Configuration`, with each part placed where it was written. From there on
//! they are loaded and run like any other. `docs/kuttl.md` gives the rules.

mod commands;
mod convert;
mod documents;
mod layout;
mod migration;
mod sprig;
mod steps;
mod suite;
mod template;
pub mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use documents::{TestSuite, is_own};
pub use layout::{has_steps, is_test, own_document_in, test_folders};
pub use migration::{Migrated, migrate_suite, migrate_test};
pub use suite::{
    FILE_NAME, holds_test_suite, read_test_suite, test_suite_file, unused_arguments,
    unused_kind_context,
};

use super::build::{list, map};
use crate::source::{Diagnostic, Severity};
use crate::value::Value;
use crate::yaml::Node;

/// What KUTTL's flags lay over a `TestSuite`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub crd_dir: Option<String>,
    pub manifest_dirs: Vec<String>,
    pub artifacts_dir: Option<String>,
    pub report_format: Option<String>,
    pub report_granularity: Option<String>,
    /// In seconds.
    pub timeout: Option<i64>,
    pub namespace: Option<String>,
    /// A regular expression for the names of the tests to run.
    pub test: Option<String>,
    pub run_labels: BTreeMap<String, String>,
    /// `.Vars` in templates.
    pub variables: BTreeMap<String, Value>,
}

/// What the reading of a test's folder depends on, beside its files.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    run_labels: BTreeMap<String, String>,
    variables: BTreeMap<String, Value>,
    /// Patterns for the names of files that are no steps.
    ignored_files: Vec<glob::Pattern>,
}

/// What a folder is read for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// The document holds every object itself, as it was at this moment.
    Run { namespace: &'a str },
    /// The document names the files that it can, and is to hold for any namespace and any run.
    Migration,
}

/// One folder's test.
pub struct Converted {
    /// `None` if one of the diagnostics is an error.
    pub document: Option<Node>,
    /// The errors, and a warning for each thing that KUTTL would ignore.
    pub diagnostics: Vec<Diagnostic>,
    /// The step files of which the document holds all that matters, and which it does not name.
    pub absorbed: Vec<PathBuf>,
}

impl Reader {
    pub fn new(options: &Options) -> Self {
        Self {
            run_labels: options.run_labels.clone(),
            variables: options.variables.clone(),
            ignored_files: Vec::new(),
        }
    }

    pub fn convert(&self, folder: &Path, name: &str, purpose: Purpose<'_>) -> Converted {
        let mut diagnostics = Vec::new();
        let steps = steps::read(self, folder, purpose, &mut diagnostics);
        let document = convert::test(folder, name, &steps, purpose, &mut diagnostics);
        Converted {
            document: (!has_error(&diagnostics)).then_some(document),
            diagnostics,
            absorbed: steps.into_iter().flat_map(|step| step.absorbed).collect(),
        }
    }
}

/// Stands for a test that could not be read.
pub fn without_steps(folder: &Path, name: &str) -> Node {
    let start = steps::start_of(folder);
    map(&start)
        .node("steps", list(Vec::new(), &start))
        .document("Test", name)
}

fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics
        .iter()
        .any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// A name like those of KUTTL's namespaces, by which scripts and clean-up jobs know them.
pub fn random_namespace() -> String {
    let word = || (0..5).map(|_| fastrand::lowercase()).collect::<String>();
    format!("kuttl-{}-{}", word(), word())
}

/// The error for one of KUTTL's documents among the files of another kind of test.
pub fn misplaced(document: &Node, suite_folder: Option<&Path>) -> Diagnostic {
    let kind = document.get("kind").unwrap_or(document);
    let folder = suite_folder.map_or("FOLDER".into(), Path::to_string_lossy);
    Diagnostic::error(format!(
        "this {} is a document of KUTTL's, and no object of a cluster",
        kind.as_str().unwrap_or_default()
    ))
    .at(&kind.span)
    .help(format!(
        "run the suite with `kerf kuttl test {folder}`, or convert it with \
         `kerf migrate kuttl tests {folder}`"
    ))
}
