//! The command that runs failed tests again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::event::TestInfo;
use crate::mask::Masker;

/// Beyond this many tests, naming each makes a command that nobody would read.
const MOST_TESTS_NAMED: usize = 5;

/// What a rerun keeps of the command line.
#[derive(Default)]
pub struct Words {
    /// The folders that were named.
    pub roots: Vec<String>,
    pub flags: Vec<Flag>,
    /// Whether the command is `kerf kuttl test`.
    pub is_kuttl: bool,
}

pub struct Flag {
    /// With its dashes.
    pub name: String,
    pub value: String,
    pub kind: FlagKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FlagKind {
    /// It is given as `--flag` or `--flag=false`.
    Switch,
    /// Its value names a file, which is no secret whatever the flag is called.
    File,
    Other,
}

impl Flag {
    /// The command is printed and stored, so the user has to put a credential back.
    fn shown_value(&self, masker: &Masker) -> String {
        if self.kind != FlagKind::Other {
            return self.value.clone();
        }
        let mut words = masker.command_line(&[&self.name, &self.value], "...");
        words.pop().unwrap_or_default()
    }

    pub fn has_credential(&self, masker: &Masker) -> bool {
        self.shown_value(masker) != self.value
    }

    /// Quoted for a shell, and with no credential.
    pub fn spell(&self, masker: &Masker) -> String {
        let Self { name, value, kind } = self;
        let word = quote(&self.shown_value(masker));
        match kind {
            FlagKind::Switch if value == "true" => name.clone(),
            FlagKind::Switch => format!("{name}={word}"),
            _ if value.starts_with('-') => format!("{name}={word}"),
            _ => format!("{name} {word}"),
        }
    }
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
    known: TestIndex,
    masker: Masker,
}

impl Rerun {
    pub fn new(words: fn() -> Words, known: &[TestKey], masker: Masker) -> Self {
        Self {
            words: LazyLock::new(words),
            known: TestIndex::new(known),
            masker,
        }
    }

    /// `None` if there is no test to name: the run's own set-up and teardown have no folder.
    pub(super) fn command<'a>(
        &self,
        tests: impl IntoIterator<Item = &'a TestInfo>,
    ) -> Option<String> {
        let tests: Vec<&TestInfo> = tests.into_iter().collect();
        // Without its fault, the test that a plan came from would pass.
        if let [
            TestInfo {
                plan: Some(plan), ..
            },
        ] = tests[..]
        {
            return plan.rerun.clone();
        }
        let tests = tests.into_iter().filter(|test| !test.folder.is_empty());
        let tests: BTreeSet<_> = tests
            .map(|test| TestKey::new(&test.folder, &test.name))
            .collect();
        let roots = self.words.roots.iter().map(|root| quote_path(root));
        let mut words = match tests.len() {
            0 => return None,
            // KUTTL's paths are those of suites, so a test is picked by its name.
            1..=MOST_TESTS_NAMED if self.words.is_kuttl => {
                let names = tests.iter().map(|test| only(&self.known.unique_name(test)));
                roots.chain(names).collect()
            }
            1..=MOST_TESTS_NAMED => self.known.select(&tests),
            _ => roots.chain(["--rerun-failed".to_owned()]).collect(),
        };
        words.extend(self.words.flags.iter().map(|flag| flag.spell(&self.masker)));
        let subcommand = if self.words.is_kuttl {
            "kuttl test"
        } else {
            "test"
        };
        Some(format!("kerf {subcommand} {}", words.join(" ")))
    }
}

/// A suite's tests, sorted so that a command for one test need not look at all the others.
pub struct TestIndex {
    by_folder: BTreeSet<(PathBuf, String)>,
    by_name: BTreeSet<(String, PathBuf)>,
}

impl TestIndex {
    pub fn new(tests: &[TestKey]) -> Self {
        let by_folder: BTreeSet<_> = tests.iter().map(placed).collect();
        let by_name = by_folder.iter().cloned();
        Self {
            by_name: by_name.map(|(folder, name)| (name, folder)).collect(),
            by_folder,
        }
    }

    /// Shell words that make `kerf test` run `tests`, and no other of the suite's.
    pub fn select<'a>(&self, tests: impl IntoIterator<Item = &'a TestKey>) -> Vec<String> {
        let tests: BTreeSet<_> = tests.into_iter().collect();
        let wanted: BTreeSet<_> = tests.iter().copied().map(placed).collect();
        let folders: BTreeSet<&str> = tests.iter().map(|test| test.folder.as_str()).collect();
        let is_outermost = |folder: &&str| {
            let mut others = folders.iter().filter(|other| *other != folder);
            !others.any(|other| contains(other, Path::new(folder)))
        };
        let roots: Vec<&str> = folders.iter().copied().filter(is_outermost).collect();
        let mut words: Vec<_> = roots.iter().copied().map(quote_path).collect();
        let mut found = roots.iter().flat_map(|root| self.under(root));
        if found.all(|test| wanted.contains(test)) {
            return words;
        }
        for TestKey { folder, name } in tests {
            let mut namesakes = roots.iter().flat_map(|root| self.folders_with(name, root));
            let key = if namesakes.all(|it| wanted.contains(&(it.clone(), name.clone()))) {
                name.clone()
            } else {
                format!("{folder}:{name}")
            };
            words.push(only(&key));
        }
        words
    }

    /// A test's name, with its folder if another test has the same.
    fn unique_name(&self, TestKey { folder, name }: &TestKey) -> String {
        let namesakes = self
            .by_name
            .range((name.clone(), PathBuf::new())..)
            .take_while(|(other, _)| other == name);
        if namesakes.count() > 1 {
            format!("{folder}:{name}")
        } else {
            name.clone()
        }
    }

    fn under<'a>(&'a self, root: &'a str) -> impl Iterator<Item = &'a (PathBuf, String)> {
        self.by_folder
            .range((prefix(root).to_owned(), String::new())..)
            .take_while(move |(folder, _)| folder.starts_with(prefix(root)))
            .filter(move |(folder, _)| contains(root, folder))
    }

    /// The folders under `root` that have a test of this name.
    fn folders_with<'a>(
        &'a self,
        name: &'a str,
        root: &'a str,
    ) -> impl Iterator<Item = &'a PathBuf> {
        self.by_name
            .range((name.to_owned(), prefix(root).to_owned())..)
            .take_while(move |(other, folder)| other == name && folder.starts_with(prefix(root)))
            .map(|(_, folder)| folder)
            .filter(move |folder| contains(root, folder))
    }
}

fn only(key: &str) -> String {
    let separator = if key.starts_with('-') { '=' } else { ' ' };
    format!("--only{separator}{}", quote(key))
}

fn placed(test: &TestKey) -> (PathBuf, String) {
    (PathBuf::from(&test.folder), test.name.clone())
}

/// What the paths of the folders within this one start with.
fn prefix(folder: &str) -> &Path {
    Path::new(if folder == "." { "" } else { folder })
}

fn contains(outer: &str, inner: &Path) -> bool {
    if outer == "." {
        inner.is_relative() && !inner.starts_with("..")
    } else {
        inner.starts_with(outer)
    }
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
        let tests: Vec<_> = failed
            .iter()
            .map(|(folder, name)| TestInfo {
                folder: (*folder).into(),
                name: (*name).into(),
                ..TestInfo::default()
            })
            .collect();
        Rerun::new(
            || Words {
                is_kuttl: false,
                roots: vec!["c".into()],
                flags: vec![Flag {
                    name: "--on".into(),
                    value: "local".into(),
                    kind: FlagKind::Other,
                }],
            },
            &known,
            Masker::default(),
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
