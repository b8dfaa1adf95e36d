//! GitHub Actions' workflow commands: kerf's own, and the guard that keeps other text from becoming
//! one.

use std::path::{Path, PathBuf};

use super::failure::{self, Look};
use super::text::{bound, label_in_run, one_line};
use crate::event::{Attempt, TestInfo};
use crate::source::{Diagnostic, Severity};

/// The runner cuts an annotation's message at 4,096 characters.
const LONGEST_ANNOTATION: usize = 4_000;

/// The job that kerf runs in.
pub struct Actions {
    /// Annotations name files from here.
    pub(super) workspace: PathBuf,
}

fn under_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The file to which this step may add Markdown.
pub fn summary_path() -> Option<PathBuf> {
    std::env::var_os("GITHUB_STEP_SUMMARY")
        .filter(|path| under_actions() && !path.is_empty())
        .map(PathBuf::from)
}

impl Actions {
    pub fn detect() -> Option<Self> {
        under_actions().then(|| Self {
            workspace: std::env::var_os("GITHUB_WORKSPACE")
                .unwrap_or(".".into())
                .into(),
        })
    }

    /// A command that marks the diagnostic's line, or nothing if it has none in the repository.
    pub fn annotate(&self, diagnostic: &Diagnostic) -> String {
        let Some(place) = self.place_of(diagnostic) else {
            return String::new();
        };
        command(diagnostic.severity, &[place], &diagnostic.render(false))
    }

    /// A command that marks the line that failed, or else the test's first line.
    pub(super) fn annotate_failure(
        &self,
        severity: Severity,
        test: &TestInfo,
        attempt: &Attempt,
    ) -> String {
        let failing_line = attempt
            .failures
            .first()
            .and_then(|failure| self.place_of(&failure.diagnostic));
        let place = failing_line.or_else(|| self.place(&test.file, test.line));
        let mut failures = attempt.failures.iter();
        let outcome = if severity != Severity::Error {
            "is flaky"
        } else if failures.all(|failure| failure.diagnostic.is_undecided()) {
            "is undecided"
        } else {
            "failed"
        };
        let title = format!(
            "title={}",
            property(&format!("{} {outcome}", label_in_run(test)))
        );
        let text = failure::join(failure::explain(attempt, Look::BRIEF));
        command(
            severity,
            &place.into_iter().chain([title]).collect::<Vec<_>>(),
            &text,
        )
    }

    fn place_of(&self, diagnostic: &Diagnostic) -> Option<String> {
        let excerpt = diagnostic.excerpt.as_ref()?;
        Some(format!(
            "{},col={}",
            self.place(&excerpt.path, excerpt.line)?,
            excerpt.column
        ))
    }

    fn place(&self, file: &str, line: usize) -> Option<String> {
        let file = property(&self.in_repository(file)?);
        Some(format!("file={file},line={line}"))
    }

    /// The file's path from the top of the repository, whichever folder kerf runs in.
    pub(super) fn in_repository(&self, file: &str) -> Option<String> {
        let file = Path::new(file).canonicalize().ok()?;
        let workspace = self.workspace.canonicalize().ok()?;
        Some(file.strip_prefix(workspace).ok()?.to_str()?.to_owned())
    }
}

fn command(severity: Severity, properties: &[String], message: &str) -> String {
    let name = match severity {
        Severity::Note => "notice",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    format!(
        "::{name} {}::{}\n",
        properties.join(","),
        data(&bound(message.to_owned(), LONGEST_ANNOTATION))
    )
}

/// Lines that are folded away under a title.
pub(super) fn group(title: &str, body: &str) -> String {
    let body = if body.is_empty() {
        String::new()
    } else {
        defuse(body) + "\n"
    };
    format!(
        "::group::{}\n{body}::endgroup::\n",
        data(&one_line(&console::strip_ansi_codes(title)))
    )
}

fn data(text: &str) -> String {
    defuse(text)
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Text that is fit to print wherever kerf is running.
pub fn guard(text: String) -> String {
    if under_actions() { defuse(&text) } else { text }
}

/// Breaks with a backslash whatever the runner would obey: `::` at the start of a line, and `##[`
/// anywhere.
///
/// The runner trims a line first, and its comparisons may pass over invisible characters. So only
/// visible ASCII counts here as standing between the characters of a marker.
pub fn defuse(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive(['\n', '\r']) {
        let mut leading = line
            .chars()
            .filter(char::is_ascii_graphic)
            .take(2)
            .eq([':', ':']);
        let mut hashes = 0;
        for character in line.chars() {
            if (leading && character == ':') || (hashes >= 2 && character == '[') {
                safe.push('\\');
                leading = false;
            }
            if character.is_ascii_graphic() || character == ' ' {
                hashes = if character == '#' { hashes + 1 } else { 0 };
            }
            safe.push(character);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ordinary_text_is_left_alone() {
        let text = "std::io\n## [heading]\n: a\n";
        assert_eq!(defuse(text), text);
        assert_eq!(
            defuse("  ::error::x\ra ##[group]b"),
            "  \\::error::x\ra ##\\[group]b"
        );
        assert_eq!(property("a:b,c%\n"), "a%3Ab%2Cc%25%0A");
    }

    proptest! {
        #[test]
        fn no_defused_line_holds_a_command(text in "[:#\\[a \t\r\n\u{a0}\u{200b}]{0,24}") {
            for line in defuse(&text).replace('\u{200b}', "").split(['\r', '\n']) {
                prop_assert!(!line.trim_start().starts_with("::") && !line.contains("##["), "{line:?}");
            }
        }
    }
}
