//! How long tests took in earlier reports, and shards that are balanced by it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use quick_junit::{Report, TestCaseStatus};
use serde::Deserialize;

use super::stored;
use crate::clock::Moment;
use crate::report::TestKey;
use crate::source::Diagnostic;

/// Each test's durations by its scenario: one for every round and report.
#[derive(Default)]
pub struct Timings(BTreeMap<(PathBuf, String), BTreeMap<String, Vec<Duration>>>);

#[derive(Deserialize)]
struct JsonReport {
    tests: Option<Vec<JsonTest>>,
    #[serde(rename = "startTime")]
    _start_time: Moment,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonTest {
    base_path: String,
    name: String,
    #[serde(default)]
    scenario: String,
    status: String,
    start_time: Moment,
    end_time: Moment,
}

impl Timings {
    /// Reads JUnit and JSON reports, kerf's or Chainsaw's, and folders of them.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut timings = Self::default();
        for path in paths {
            for file in stored::find(path, &["xml", "json"])? {
                let read = timings.add_file(&file);
                // A folder may hold other files too, but a file that was named has to be a report.
                if file == *path {
                    read?;
                }
            }
        }
        Ok(timings)
    }

    fn add_file(&mut self, file: &Path) -> Result<(), Diagnostic> {
        let text = stored::text(file)?;
        if !text.trim_start().starts_with('{') {
            self.add_junit(&stored::junit(file, &text)?);
            return Ok(());
        }
        let report: JsonReport = serde_json::from_str(&text).map_err(|error| {
            Diagnostic::error(format!("{} is not a JSON report: {error}", file.display()))
                .help("`kerf test --report-format JSON` writes one")
        })?;
        for test in report
            .tests
            .into_iter()
            .flatten()
            .filter(|test| test.status != "skipped")
        {
            self.add(
                &test.base_path,
                &test.name,
                &test.scenario,
                test.end_time.since(test.start_time),
            );
        }
        Ok(())
    }

    fn add_junit(&mut self, report: &Report) {
        for suite in &report.test_suites {
            let mut ran = suite
                .test_cases
                .iter()
                .filter(|case| !matches!(case.status, TestCaseStatus::Skipped { .. }));
            match suite.extra.get("package") {
                // By step or by operation, a suite is one test.
                Some(folder) if ran.next().is_some() => {
                    self.add_titled(folder, &suite.name, suite.time)
                }
                Some(_) => {}
                None => {
                    for case in ran {
                        self.add_titled(&suite.name, &case.name, case.time);
                    }
                }
            }
        }
    }

    /// Takes a title such as `pi[big] (round 2)`.
    fn add_titled(&mut self, folder: &str, title: &str, duration: Option<Duration>) {
        let end = ["[", " (", " #"]
            .iter()
            .filter_map(|mark| title.find(mark))
            .min()
            .unwrap_or(title.len());
        let (name, rest) = title.split_at(end);
        let scenario = rest
            .strip_prefix('[')
            .and_then(|rest| rest.rsplit_once(']'))
            .map_or("", |(inside, _)| inside);
        if let Some(duration) = duration {
            self.add(folder, name, scenario, duration);
        }
    }

    fn add(&mut self, folder: &str, name: &str, scenario: &str, duration: Duration) {
        self.0
            .entry(identity(folder, name))
            .or_default()
            .entry(scenario.to_owned())
            .or_default()
            .push(duration);
    }

    /// The mean of its runs, summed over its scenarios.
    pub fn of(&self, test: &TestKey) -> Option<Duration> {
        let scenarios = self.0.get(&identity(&test.folder, &test.name))?;
        Some(
            scenarios
                .values()
                .filter_map(|runs| mean(runs))
                .fold(Duration::ZERO, Duration::saturating_add),
        )
    }

    /// Gives each test to one of at most `count` shards: the longest first, each to the shard with
    /// the least so far.
    ///
    /// The result depends on nothing but the tests and the durations, so every job works out the
    /// same.
    pub fn balance<'a>(
        &self,
        tests: impl IntoIterator<Item = &'a TestKey>,
        count: usize,
    ) -> Vec<Shard<'a>> {
        let tests: BTreeSet<_> = tests.into_iter().collect();
        let known: Vec<_> = tests.iter().filter_map(|test| self.of(test)).collect();
        let usual = mean(&known).unwrap_or_default();
        let mut timed: Vec<_> = tests
            .into_iter()
            .map(|test| (self.of(test).unwrap_or(usual), test))
            .collect();
        timed.sort_by_key(|(duration, _)| Reverse(*duration));
        let mut shards: Vec<_> = (0..count.min(timed.len()))
            .map(|_| Shard::default())
            .collect();
        for (duration, test) in timed {
            if let Some(shard) = shards
                .iter_mut()
                .min_by_key(|shard| (shard.duration, shard.tests.len()))
            {
                shard.duration = shard.duration.saturating_add(duration);
                shard.tests.insert(test);
            }
        }
        shards
    }
}

#[derive(Default)]
pub struct Shard<'a> {
    pub tests: BTreeSet<&'a TestKey>,
    pub duration: Duration,
}

/// The same for `suite`, `./suite/` and its absolute path.
fn identity(folder: &str, name: &str) -> (PathBuf, String) {
    let absolute =
        std::path::absolute(Path::new(".").join(folder)).unwrap_or_else(|_| folder.into());
    (
        absolute
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect(),
        name.to_owned(),
    )
}

fn mean(durations: &[Duration]) -> Option<Duration> {
    let total = durations
        .iter()
        .copied()
        .fold(Duration::ZERO, Duration::saturating_add);
    total.checked_div(u32::try_from(durations.len()).ok()?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn rounds_are_averaged_and_scenarios_are_summed() {
        let report = r#"<testsuites><testsuite name="./a/">
            <testcase name="t[x] (round 1)" time="1"/><testcase name="t[x] (round 2)" time="3"/>
            <testcase name="t[y (2)]" time="5"/><testcase name="idle" time="0"><skipped/></testcase>
            </testsuite><testsuite name="u" package="b" time="4"><testcase name="step 1"/></testsuite></testsuites>"#;
        let mut timings = Timings::default();
        timings.add_junit(&Report::deserialize_from_str(report).unwrap());
        let seconds = |folder, name| {
            timings
                .of(&TestKey::new(folder, name))
                .map(|duration| duration.as_secs())
        };
        assert_eq!(
            [seconds("a", "t"), seconds("a", "idle"), seconds("b", "u")],
            [Some(7), None, Some(4)]
        );
    }

    proptest! {
        #[test]
        fn each_test_is_in_one_shard_and_no_shard_is_a_whole_test_ahead(
            seconds in prop::collection::vec(prop::option::of(0..600_u64), 0..30),
            count in 1..8_usize,
        ) {
            let tests: Vec<_> = (0..seconds.len()).map(|number| TestKey::new("a", number.to_string())).collect();
            let mut timings = Timings::default();
            for (test, seconds) in tests.iter().zip(&seconds) {
                timings.add_titled("a", &test.name, seconds.map(Duration::from_secs));
            }
            let shards = timings.balance(&tests, count);
            for test in &tests {
                prop_assert_eq!(shards.iter().filter(|shard| shard.tests.contains(test)).count(), 1);
            }
            let loads = || shards.iter().map(|shard| shard.duration);
            let longest = Duration::from_secs(seconds.iter().flatten().copied().max().unwrap_or(0));
            prop_assert!(loads().max().unwrap_or_default() - loads().min().unwrap_or_default() <= longest);
            prop_assert!(shards.iter().all(|shard| !shard.tests.is_empty()));
        }
    }
}
