//! Finds and reads the reports that earlier runs wrote.

use std::path::{Path, PathBuf};

use quick_junit::Report;
use walkdir::WalkDir;

use crate::source::Diagnostic;

/// The file itself, or the files with one of these extensions under a folder, in path order.
pub fn find(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry.map_err(|error| match error.io_error() {
            Some(cause) => unreadable(error.path().unwrap_or(path), cause),
            None => unreadable(path, &error),
        })?;
        let file = entry.path();
        let wanted = || {
            extensions
                .iter()
                .any(|wanted| file.extension().is_some_and(|found| found == *wanted))
        };
        if !file.is_dir() && (entry.depth() == 0 || (wanted() && !is_finer_twin(file))) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Whether it tells by step or by operation what the report beside it tells by test.
fn is_finer_twin(file: &Path) -> bool {
    let stem = |suffix| file.to_str()?.strip_suffix(suffix);
    stem("-step.xml")
        .or(stem("-operation.xml"))
        .is_some_and(|stem| Path::new(&format!("{stem}.xml")).exists())
}

pub fn text(file: &Path) -> Result<String, Diagnostic> {
    std::fs::read_to_string(file).map_err(|error| unreadable(file, &error))
}

pub fn junit(file: &Path, text: &str) -> Result<Report, Diagnostic> {
    Report::deserialize_from_str(text).map_err(|error| {
        Diagnostic::error(format!("{} is not a JUnit report: {error}", file.display()))
            .help("`kerf test --report-format JUNIT-TEST` writes one")
    })
}

fn unreadable(path: &Path, error: &dyn std::error::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
        .help("name a report, or a folder of reports")
}
