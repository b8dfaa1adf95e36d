//! What the names of KUTTL's folders and files mean.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::documents::is_own;
use crate::source::Diagnostic;
use crate::spec::EVIDENCE_MARKER;
use crate::spec::path::clean;
use crate::yaml::{self, Dialect, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Apply,
    Assert,
    Errors,
}

/// A name of the form `NUMBER-WORD-MORE.gotmpl.yaml`, of which only the word is needed.
#[derive(Debug, PartialEq, Eq)]
pub struct FileName<'a> {
    pub number: Option<u64>,
    /// Without the number and the extensions.
    pub title: &'a str,
    pub role: Role,
    pub is_template: bool,
}

impl<'a> FileName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let template_stem = name.strip_suffix(".gotmpl.yaml");
        let stem = template_stem
            .or_else(|| name.strip_suffix(".yaml"))
            .unwrap_or(name);
        let (number, title) = match stem.split_once('-') {
            Some((digits, title)) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                (Some(digits.parse().ok()?), title)
            }
            _ => (None, stem),
        };
        let word = match title.split_once('-') {
            Some((_, "")) => return None,
            Some((word, _)) => word,
            None => title,
        };
        if word.is_empty() || title.contains('.') {
            return None;
        }
        let role = match word.to_lowercase().as_str() {
            "assert" => Role::Assert,
            "errors" => Role::Errors,
            _ => Role::Apply,
        };
        Some(Self {
            number,
            title,
            role,
            is_template: template_stem.is_some(),
        })
    }
}

pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    /// A link to a folder is none.
    pub is_folder: bool,
}

impl Entry {
    fn is_step(&self) -> bool {
        FileName::parse(&self.name).is_some_and(|name| name.number.is_some())
    }

    fn is_step_file(&self) -> bool {
        self.is_step() && !self.is_folder
    }
}

/// In the order of their names.
pub fn entries(folder: &Path) -> Result<Vec<Entry>, Diagnostic> {
    let entry = |entry: std::io::Result<DirEntry>| {
        let entry = entry?;
        Ok(Entry {
            name: entry.file_name().to_string_lossy().into_owned(),
            path: clean(&entry.path()),
            is_folder: entry.file_type()?.is_dir(),
        })
    };
    let mut entries: Vec<Entry> = std::fs::read_dir(folder)
        .and_then(|listing| listing.map(entry).collect())
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", folder.display())))?;
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

fn has_entry(folder: &Path, is_wanted: fn(&Entry) -> bool) -> bool {
    entries(folder).is_ok_and(|entries| entries.iter().any(is_wanted))
}

pub fn has_steps(folder: &Path) -> bool {
    has_entry(folder, Entry::is_step)
}

/// Whether a folder is one test, and not a suite. A suite's tests may have numbers too, so it
/// takes a step file, or a step's folder that holds no numbered file.
pub fn is_test(folder: &Path) -> bool {
    has_entry(folder, |entry| {
        entry.is_step() && !(entry.is_folder && has_steps(&entry.path))
    })
}

/// The tests of a suite: every folder directly in it.
///
/// A folder with step files, and none in the folders below it, is taken for one test. KUTTL would
/// find no test in it, and pass.
pub fn test_folders(suite: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let is_evidence = |folder: &Path| folder.join(EVIDENCE_MARKER).exists();
    let holds_evidence = |folder: &Path| {
        entries(folder).is_ok_and(|entries| entries.iter().any(|entry| is_evidence(&entry.path)))
    };
    let entries = entries(suite)?;
    let folders: Vec<PathBuf> = entries
        .iter()
        .filter(|entry| entry.is_folder)
        .map(|entry| entry.path.clone())
        .filter(|folder| !is_evidence(folder) && !holds_evidence(folder))
        .collect();
    let is_one_test = entries.iter().any(Entry::is_step_file)
        && !folders
            .iter()
            .any(|folder| has_entry(folder, Entry::is_step_file));
    Ok(if is_one_test {
        vec![clean(suite)]
    } else {
        folders
    })
}

/// The first of KUTTL's own documents in a folder's step files.
pub fn own_document_in(folder: &Path) -> Option<Node> {
    let entries = entries(folder).ok()?;
    entries
        .iter()
        .filter(|entry| entry.is_step_file())
        .filter_map(|entry| yaml::read(&entry.path).ok())
        .filter(|source| source.text.contains("kuttl.dev/"))
        .filter_map(|source| yaml::parse(&source, Dialect::Resource).ok())
        .flatten()
        .find(is_own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_gives_the_role() {
        for (name, role) in [
            ("00-assert.yaml", Role::Assert),
            ("0-Assert-more.gotmpl.yaml", Role::Assert),
            ("assert", Role::Assert),
            ("1-errors-a.yaml", Role::Errors),
            ("1-error.yaml", Role::Apply),
            ("1-asserts.yaml", Role::Apply),
            ("1-assert_a.yaml", Role::Apply),
            ("1-a-assert.yaml", Role::Apply),
        ] {
            assert_eq!(FileName::parse(name).unwrap().role, role, "{name}");
        }
    }

    #[test]
    fn other_names_are_no_steps() {
        for name in [
            "1-a.yml",
            "1-a.b.yaml",
            "1-a.yaml.j2",
            "1-a.YAML",
            "1-.yaml",
            "1--a.yaml",
            "1-a-.yaml",
            "1.yaml",
            "1_a.yaml",
            "-a.yaml",
        ] {
            let number = FileName::parse(name).and_then(|name| name.number);
            assert_eq!(number, None, "{name}");
        }
    }
}
