//! The tests that `--rerun-failed` runs: those that failed or that a failed run never reached,
//! until they pass.
//!
//! There is one list for each current folder, in kerf's state folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Policy, Reporter, TestKey};
use crate::event::{Event, EventKind, TestId, TestResult, Verdict};
use crate::home;

/// Tests by their absolute folder and their name, so that `suite` and `./suite/` are the same.
type Entries = BTreeSet<(PathBuf, String)>;

/// In place of a name, it stands for every test in and below a folder whose tests did not load. No
/// test has an empty name.
const EVERY_TEST: &str = "";

pub struct Outstanding {
    here: PathBuf,
    entries: Entries,
}

impl Outstanding {
    /// Fails with `NotFound` if no run has been made from the current folder.
    pub fn read() -> io::Result<Self> {
        ListFile::of_current_folder()?.read()
    }

    pub fn contains(&self, test: &TestKey) -> bool {
        let entry = self.entry(test);
        let is_unloaded = |folder: &Path| {
            self.entries
                .contains(&(folder.to_owned(), EVERY_TEST.to_owned()))
        };
        self.entries.contains(&entry) || entry.0.ancestors().any(is_unloaded)
    }

    fn absolute(&self, folder: &str) -> PathBuf {
        self.here.join(folder).components().collect()
    }

    fn entry(&self, test: &TestKey) -> (PathBuf, String) {
        (self.absolute(&test.folder), test.name.clone())
    }
}

struct ListFile {
    here: PathBuf,
    /// Where all lists are.
    folder: PathBuf,
}

impl ListFile {
    fn of_current_folder() -> io::Result<Self> {
        Ok(Self {
            here: std::env::current_dir()?,
            folder: home::state()?.join("failed"),
        })
    }

    fn path(&self) -> PathBuf {
        let name = home::stable_name(self.here.as_os_str().as_encoded_bytes());
        self.folder.join(format!("{name}.json"))
    }

    /// The first release named a list by a hash that may differ between versions of Rust.
    fn first_release_path(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.here.hash(&mut hasher);
        self.folder.join(format!("{:016x}.json", hasher.finish()))
    }

    fn read(&self) -> io::Result<Outstanding> {
        let entries = match parse(&self.path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => self.read_first_release()?,
            entries => entries?,
        };
        Ok(Outstanding {
            here: self.here.clone(),
            entries,
        })
    }

    /// Where the hash finds no list, the lists are known by the tests that they hold.
    fn read_first_release(&self) -> io::Result<Entries> {
        let expected = self.first_release_path();
        if expected.exists() {
            return parse(&expected);
        }
        let mut entries = Entries::new();
        for file in std::fs::read_dir(&self.folder)? {
            let path = file?.path();
            if path.as_os_str().len() == expected.as_os_str().len() {
                let listed = parse(&path).unwrap_or_default().into_iter();
                entries.extend(listed.filter(|(folder, _)| folder.starts_with(&self.here)));
            }
        }
        if entries.is_empty() {
            return Err(ErrorKind::NotFound.into());
        }
        Ok(entries)
    }

    fn change(&self, change: impl FnOnce(&mut Outstanding)) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        // Shards of one suite may run side by side.
        let turn = File::open(&self.folder)?;
        turn.lock()?;
        let mut list = self.read().unwrap_or_else(|_| Outstanding {
            here: self.here.clone(),
            entries: Entries::new(),
        });
        change(&mut list);
        let written = serde_json::to_vec(&list.entries)
            .map_err(io::Error::from)
            .and_then(|text| home::write_private(&self.path(), text));
        if written.is_err() {
            // With no list a rerun is refused, but with an old one it could pass.
            let _ = std::fs::remove_file(self.path());
        }
        let _ = std::fs::remove_file(self.first_release_path());
        written
    }
}

fn parse(path: &Path) -> io::Result<Entries> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}

/// Nobody asked for the list as a report, so one that cannot be written does not fail the run.
fn change(change: impl FnOnce(&mut Outstanding)) {
    let _ = ListFile::of_current_folder().and_then(|file| file.change(change));
}

/// Keeps the list true.
pub(super) struct Keeper {
    tests: Vec<TestKey>,
    roots: Vec<String>,
    policy: Arc<Policy>,
    passed: BTreeSet<TestKey>,
    /// Tests of which a scenario or a round failed, or was skipped, perhaps because the run had
    /// failed.
    unproven: BTreeSet<TestKey>,
    has_run_failed: bool,
    /// The failure is no one test's, so any of them may be its cause.
    has_failed_outside_tests: bool,
}

impl Keeper {
    pub(super) fn new(tests: Vec<TestKey>, roots: Vec<String>, policy: Arc<Policy>) -> Self {
        Self {
            tests,
            roots,
            policy,
            passed: BTreeSet::new(),
            unproven: BTreeSet::new(),
            has_run_failed: false,
            has_failed_outside_tests: false,
        }
    }

    fn is_outstanding(&self, test: &TestKey) -> bool {
        let is_proven = self.passed.contains(test) && !self.unproven.contains(test);
        self.has_failed_outside_tests || (self.has_run_failed && !is_proven)
    }

    fn note(&mut self, result: &TestResult) {
        let fails = self.policy.fails(result);
        self.has_run_failed |= fails;
        self.has_failed_outside_tests |= fails && result.test.id == TestId::SETUP;
        let key = TestKey::new(&result.test.folder, &result.test.name);
        if fails || result.verdict == Verdict::Skipped {
            self.unproven.insert(key);
        } else {
            self.passed.insert(key);
        }
    }
}

impl Reporter for Keeper {
    /// Should the run be killed, all of its tests are outstanding.
    fn start(&mut self) -> io::Result<()> {
        change(|list| {
            for root in &self.roots {
                let root = list.absolute(root);
                list.entries
                    .retain(|(folder, name)| name != EVERY_TEST || !folder.starts_with(&root));
            }
            for test in &self.tests {
                list.entries.insert(list.entry(test));
            }
        });
        Ok(())
    }

    fn handle(&mut self, event: &Event) -> io::Result<()> {
        match &event.kind {
            EventKind::TestFinished { result } => self.note(result),
            EventKind::RunFinished { summary } => {
                self.has_failed_outside_tests |= summary.objects_left > 0 && summary.failed == 0;
            }
            _ => {}
        }
        Ok(())
    }

    fn broken(&mut self, _stand_in: &TestResult) {
        self.has_run_failed = true;
    }

    fn finish(&mut self) -> io::Result<()> {
        // A rerun of no tests would pass, which must not follow a run that did not.
        if self.has_run_failed && !self.tests.iter().any(|test| self.is_outstanding(test)) {
            self.has_failed_outside_tests = true;
        }
        change(|list| {
            for test in &self.tests {
                let entry = list.entry(test);
                if self.is_outstanding(test) {
                    list.entries.insert(entry);
                } else {
                    list.entries.remove(&entry);
                }
            }
        });
        Ok(())
    }
}

/// What stands for the tests of a folder that did not load.
pub fn every_test_in(folder: &str) -> TestKey {
    TestKey::new(folder, EVERY_TEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_RELEASE_LIST: &str = r#"[["/project/a","one"],["/project/b","two"]]"#;

    fn list_in(folder: &Path) -> ListFile {
        ListFile {
            here: "/project".into(),
            folder: folder.to_owned(),
        }
    }

    #[test]
    fn a_list_has_the_same_name_in_every_release() {
        let path = list_in(Path::new("")).path();
        assert_eq!(path, Path::new("ea0135bca5e3bd815f5b7b8f8c83d86f.json"));
    }

    #[test]
    fn a_list_of_the_first_release_is_carried_over_whatever_its_hash_was() {
        for is_hash_the_same in [true, false] {
            let folder = tempfile::tempdir().unwrap();
            let file = list_in(folder.path());
            let old = if is_hash_the_same {
                file.first_release_path()
            } else {
                folder.path().join("0123456789abcdef.json")
            };
            std::fs::write(old, FIRST_RELEASE_LIST).unwrap();
            let one = TestKey::new("a", "one");
            assert!(file.read().unwrap().contains(&one));

            file.change(|list| assert!(list.entries.remove(&list.entry(&one))))
                .unwrap();
            let list = file.read().unwrap();
            assert!(!list.contains(&one));
            assert!(list.contains(&TestKey::new("b", "two")));
        }
    }
}
