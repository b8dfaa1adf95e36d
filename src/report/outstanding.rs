//! The tests that `--rerun-failed` runs: those that failed or that a failed run never reached,
//! until they pass.
//!
//! There is one list for each current folder, in kerf's state folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::{Policy, Reporter, TestKey};
use crate::event::{Event, EventKind, TestResult, Verdict};

/// Tests by their absolute folder and their name, so that `suite` and `./suite/` are the same.
type Entries = BTreeSet<(PathBuf, String)>;

pub struct Outstanding {
    here: PathBuf,
    entries: Entries,
}

impl Outstanding {
    /// Fails with `NotFound` if no run has been made from the current folder.
    pub fn read() -> io::Result<Self> {
        let (here, path) = locate()?;
        let mut file = File::open(path)?;
        file.lock_shared()?;
        Ok(Self {
            here,
            entries: parse(&mut file)?,
        })
    }

    pub fn contains(&self, test: &TestKey) -> bool {
        self.entries.contains(&self.entry(test))
    }

    fn entry(&self, test: &TestKey) -> (PathBuf, String) {
        (
            self.here.join(&test.folder).components().collect(),
            test.name.clone(),
        )
    }

    /// Holds a lock, since shards of one suite may run side by side.
    fn change<'a>(changes: impl Iterator<Item = (&'a TestKey, bool)>) -> io::Result<()> {
        let (here, path) = locate()?;
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.lock()?;
        let mut list = Self {
            here,
            entries: parse(&mut file).unwrap_or_default(),
        };
        for (test, outstanding) in changes {
            let entry = list.entry(test);
            if outstanding {
                list.entries.insert(entry)
            } else {
                list.entries.remove(&entry)
            };
        }
        let text = serde_json::to_vec(&list.entries)?;
        file.rewind()?;
        file.write_all(&text)?;
        file.set_len(text.len() as u64)
    }
}

/// The current folder, and the file of its list.
fn locate() -> io::Result<(PathBuf, PathBuf)> {
    let here = std::env::current_dir()?;
    let mut hasher = DefaultHasher::new();
    here.hash(&mut hasher);
    Ok((
        here,
        crate::home::state()?.join(format!("failed/{:016x}.json", hasher.finish())),
    ))
}

fn parse(file: &mut File) -> io::Result<Entries> {
    let mut text = Vec::new();
    file.read_to_end(&mut text)?;
    Ok(serde_json::from_slice(&text)?)
}

/// Keeps the list true. Nobody asked for it as a report, so a list that cannot be written does not
/// fail the run.
pub(super) struct Keeper {
    tests: Vec<TestKey>,
    policy: Arc<Policy>,
    passed: BTreeSet<TestKey>,
    failed: BTreeSet<TestKey>,
    /// Tests of which a scenario or a round was skipped, perhaps because the run had failed.
    skipped: BTreeSet<TestKey>,
    run_failed: bool,
}

impl Keeper {
    pub(super) fn new(tests: Vec<TestKey>, policy: Arc<Policy>) -> Self {
        let (passed, failed, skipped) = Default::default();
        Self {
            tests,
            policy,
            passed,
            failed,
            skipped,
            run_failed: false,
        }
    }

    fn is_outstanding(&self, test: &TestKey) -> bool {
        self.run_failed
            && (self.failed.contains(test)
                || self.skipped.contains(test)
                || !self.passed.contains(test))
    }
}

impl Reporter for Keeper {
    /// Should the run be killed, all of its tests are outstanding.
    fn start(&mut self) -> io::Result<()> {
        let _ = Outstanding::change(self.tests.iter().map(|test| (test, true)));
        Ok(())
    }

    fn handle(&mut self, event: &Event) -> io::Result<()> {
        if let EventKind::TestFinished { result } = &event.kind {
            let fails = self.policy.fails(result);
            self.run_failed |= fails;
            let set = match result.verdict {
                _ if fails => &mut self.failed,
                Verdict::Skipped => &mut self.skipped,
                _ => &mut self.passed,
            };
            set.insert(TestKey::new(&result.test.folder, &result.test.name));
        }
        Ok(())
    }

    fn broken(&mut self, _stand_in: &TestResult) {
        self.run_failed = true;
    }

    fn finish(&mut self) -> io::Result<()> {
        let _ = Outstanding::change(
            self.tests
                .iter()
                .map(|test| (test, self.is_outstanding(test))),
        );
        Ok(())
    }
}
