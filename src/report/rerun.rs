//! The command that runs failed tests again.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use crate::event::TestInfo;

/// Beyond this many tests, naming each makes a command that nobody would read.
const MOST_TESTS_NAMED: usize = 5;

/// What a rerun keeps of the command line.
#[derive(Default)]
pub struct Words {
    /// The folders that were named.
    pub roots: Vec<String>,
    /// Quoted for a shell.
    pub flags: Vec<String>,
}

/// What names a test from one run to the next. Its scenarios and rounds share it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestKey {
    pub folder: String,
    pub name: String,
}

impl TestKey {
    pub fn new(folder: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            folder: folder.into(),
            name: name.into(),
        }
    }
}

pub struct Rerun {
    /// Worked out only once something has failed.
    words: LazyLock<Words>,
    /// Each test that the flags let through.
    known: Vec<TestKey>,
}

impl Rerun {
    pub fn new(words: fn() -> Words, known: Vec<TestKey>) -> Self {
        Self {
            words: LazyLock::new(words),
            known,
        }
    }

    /// `None` if there is no test to name: the run's own set-up and teardown have no folder.
    pub(super) fn command<'a>(
        &self,
        tests: impl IntoIterator<Item = &'a TestInfo>,
    ) -> Option<String> {
        let tests = tests.into_iter().filter(|test| !test.folder.is_empty());
        let tests: BTreeSet<_> = tests
            .map(|test| TestKey::new(&test.folder, &test.name))
            .collect();
        let selection = match tests.len() {
            0 => return None,
            1..=MOST_TESTS_NAMED => select(&tests, &self.known),
            _ => {
                let roots = self.words.roots.iter().map(|root| quote_path(root));
                roots.chain(["--rerun-failed".to_owned()]).collect()
            }
        };
        Some(format!(
            "kerf test {}",
            [selection.as_slice(), self.words.flags.as_slice()]
                .concat()
                .join(" ")
        ))
    }
}

/// Shell words that make `kerf test` run `tests`, and no other of the `known`.
pub fn select<'a>(tests: impl IntoIterator<Item = &'a TestKey>, known: &[TestKey]) -> Vec<String> {
    let tests: BTreeSet<_> = tests.into_iter().collect();
    let folders: BTreeSet<&str> = tests.iter().map(|test| test.folder.as_str()).collect();
    let outermost = |folder: &&&str| {
        !folders
            .iter()
            .any(|other| other != *folder && contains(other, folder))
    };
    let mut words: Vec<_> = folders
        .iter()
        .filter(outermost)
        .map(|folder| quote_path(folder))
        .collect();
    let strangers: BTreeSet<&str> = (known.iter())
        .filter(|known| {
            !tests.contains(known) && folders.iter().any(|outer| contains(outer, &known.folder))
        })
        .map(|known| known.name.as_str())
        .collect();
    if !strangers.is_empty() {
        for TestKey { folder, name } in tests {
            let key = if strangers.contains(name.as_str()) {
                format!("{folder}:{name}")
            } else {
                name.clone()
            };
            words.push(format!(
                "--only{}{}",
                if key.starts_with('-') { '=' } else { ' ' },
                quote(&key)
            ));
        }
    }
    words
}

fn contains(outer: &str, inner: &str) -> bool {
    (outer == "." && Path::new(inner).is_relative() && !Path::new(inner).starts_with(".."))
        || Path::new(inner).starts_with(outer)
}

pub fn quote_path(path: &str) -> String {
    if path.starts_with('-') {
        quote(&format!("./{path}"))
    } else {
        quote(path)
    }
}

/// One word for a POSIX shell.
pub fn quote(word: &str) -> String {
    let bare =
        |character: char| character.is_ascii_alphanumeric() || "-_./:=,@+".contains(character);
    if !word.is_empty() && word.chars().all(bare) {
        return word.to_owned();
    }
    shlex::try_quote(&word.replace('\0', ""))
        .map(String::from)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(failed: &[(&str, &str)]) -> Option<String> {
        let known = [
            ("a", "one"),
            ("a/b", "one"),
            ("a/b", "two"),
            ("my tests", "three"),
        ];
        let known = known.map(|(folder, name)| TestKey::new(folder, name));
        let tests: Vec<_> = (failed.iter())
            .map(|(folder, name)| TestInfo {
                folder: (*folder).into(),
                name: (*name).into(),
                ..TestInfo::default()
            })
            .collect();
        Rerun::new(
            || Words {
                roots: vec!["c".into()],
                flags: vec!["--on local".into()],
            },
            known.into(),
        )
        .command(&tests)
    }

    #[test]
    fn a_command_selects_the_failed_tests_and_no_others() {
        assert_eq!(
            command(&[("my tests", "three")]).unwrap(),
            "kerf test 'my tests' --on local"
        );
        assert_eq!(
            command(&[("a/b", "two")]).unwrap(),
            "kerf test a/b --only two --on local"
        );
        assert_eq!(
            command(&[("a", "one")]).unwrap(),
            "kerf test a --only a:one --on local"
        );
        assert_eq!(
            command(&[("a", "one"), ("a/b", "one"), ("a/b", "two")]).unwrap(),
            "kerf test a --on local"
        );
        assert_eq!(command(&[("", "setup")]), None);
        let many = ["1", "2", "3", "4", "5", "6"].map(|name| ("c", name));
        assert_eq!(
            command(&many).unwrap(),
            "kerf test c --rerun-failed --on local"
        );
    }
}
