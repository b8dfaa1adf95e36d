//! The ways to divide tests into groups, each of which becomes a job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use crate::report::{TestIndex, TestKey, quote, quote_path};
use crate::tools::timings::Timings;

pub type Labels = BTreeMap<String, String>;

/// The tests of one job.
pub struct Group {
    pub name: String,
    /// Shell words that make `kerf test` run them.
    pub words: Vec<String>,
    pub tests: usize,
    /// Those that all of its tests have, with one value.
    pub labels: Labels,
}

pub struct Member {
    pub key: TestKey,
    pub labels: Labels,
}

/// The tests to divide.
pub struct Pool {
    /// The folders in which they were found.
    roots: Vec<String>,
    tests: Vec<Member>,
    index: TestIndex,
}

impl Group {
    fn new(name: String, words: Vec<String>, tests: &[&Member]) -> Self {
        let mut labels = tests
            .first()
            .map(|it| it.labels.clone())
            .unwrap_or_default();
        labels.retain(|key, value| tests.iter().all(|it| it.labels.get(key) == Some(&*value)));
        Self {
            name,
            words,
            tests: tests.len(),
            labels,
        }
    }
}

impl Pool {
    pub fn new(roots: Vec<String>, tests: Vec<Member>) -> Self {
        let keys: Vec<TestKey> = tests.iter().map(|test| test.key.clone()).collect();
        Self {
            roots,
            tests,
            index: TestIndex::new(&keys),
        }
    }

    /// A group for each folder `depth` levels below a root, and for each folder above those that
    /// has tests itself.
    pub fn by_folder(&self, depth: usize) -> Vec<Group> {
        let mut by_folder: BTreeMap<PathBuf, Vec<&Member>> = BTreeMap::new();
        for test in &self.tests {
            let folder = plain(&test.key.folder);
            let roots = self.roots.iter().map(|root| plain(root));
            let root_levels = roots
                .filter(|root| folder.starts_with(root))
                .map(|root| root.components().count());
            let levels = root_levels.max().unwrap_or(0).saturating_add(depth);
            let top = folder.components().take(levels).collect();
            by_folder.entry(top).or_default().push(test);
        }
        let mut groups = Vec::new();
        for (folder, tests) in by_folder {
            let name = if folder.as_os_str().is_empty() {
                ".".to_owned()
            } else {
                folder.display().to_string()
            };
            let is_below = |test: &&Member| plain(&test.key.folder).starts_with(&folder);
            let words = if self.tests.iter().filter(is_below).count() == tests.len() {
                vec![quote_path(&name)]
            } else {
                self.select(&tests)
            };
            groups.push(Group::new(name, words, &tests));
        }
        groups
    }

    /// A group for each value of a label, and one named `unlabelled`.
    pub fn by_label(&self, key: &str) -> Vec<Group> {
        let mut by_value: BTreeMap<Option<&str>, Vec<&Member>> = BTreeMap::new();
        for test in &self.tests {
            let value = test.labels.get(key).map(String::as_str);
            by_value.entry(value).or_default().push(test);
        }
        let selecting = |term: String| self.roots_with(format!("--selector {}", quote(&term)));
        let groups = by_value.into_iter().map(|(value, tests)| {
            let words = match value {
                None => selecting(format!("!{key}")),
                Some(value) if fits_a_selector(value) => selecting(format!("{key}={value}")),
                Some(_) => self.select(&tests),
            };
            Group::new(value.unwrap_or("unlabelled").to_owned(), words, &tests)
        });
        groups.collect()
    }

    /// The groups of `--shard-index`, which are consecutive, from each one's number of tests.
    pub fn by_slice(&self, sizes: &[usize]) -> Vec<Group> {
        let mut remaining = self.tests.iter();
        let mut groups = Vec::new();
        for (index, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0) {
            let tests: Vec<&Member> = remaining.by_ref().take(size).collect();
            let flags = format!("--shard-count {} --shard-index {index}", sizes.len());
            groups.push(Group::new(
                format!("shard-{index}"),
                self.roots_with(flags),
                &tests,
            ));
        }
        groups
    }

    /// Each group names its tests, so that no job depends on having the same timings.
    pub fn by_time(&self, timings: &Timings, count: usize) -> Vec<Group> {
        let shards = timings.balance(self.tests.iter().map(|test| &test.key), count);
        let groups = shards.into_iter().enumerate().map(|(index, shard)| {
            let tests = self.members(&shard.tests);
            Group::new(format!("shard-{index}"), self.select(&tests), &tests)
        });
        groups.collect()
    }

    fn members(&self, keys: &BTreeSet<&TestKey>) -> Vec<&Member> {
        let tests = self.tests.iter();
        tests.filter(|test| keys.contains(&test.key)).collect()
    }

    fn select(&self, tests: &[&Member]) -> Vec<String> {
        self.index.select(tests.iter().map(|test| &test.key))
    }

    fn roots_with(&self, flags: String) -> Vec<String> {
        let roots = self.roots.iter().map(|root| quote_path(root));
        roots.chain([flags]).collect()
    }
}

fn plain(folder: &str) -> PathBuf {
    let parts = Path::new(folder).components();
    parts.filter(|part| *part != Component::CurDir).collect()
}

fn fits_a_selector(value: &str) -> bool {
    let edge = |character: char| character.is_ascii_alphanumeric();
    let inner = value
        .chars()
        .all(|character| edge(character) || "-_.".contains(character));
    inner && value.len() < 64 && value.starts_with(edge) && value.ends_with(edge)
}
