//! Everything that a run needs from files and flags, loaded before anything touches a cluster.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::discovery::Discovery;
use super::field::Decode;
use super::filter::NameFilter;
use super::load::Loader;
use super::model::{Binding, Scenario};
use super::rules::Rules;
use super::{
    Action, Files, Lifecycles, Operation, Selector, Settings, Test, ValueSources, configuration,
};
use crate::source::Diagnostic;
use crate::value::Value;
use crate::yaml::{Key, Node, NodeKind};

/// Where to look for tests and settings.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Folders and test files. With none, the current folder.
    pub paths: Vec<PathBuf>,
    pub configuration: Option<PathBuf>,
    pub selector: Selector,
    pub remarshal: bool,
    pub values: ValueSources,
}

#[derive(Debug)]
pub struct Suite {
    pub settings: Settings,
    /// `$values`, which is always a map.
    pub values: Value,
    /// In the order of their paths. Repeats are not among them.
    pub cases: Vec<Case>,
    pub lifecycles: Lifecycles,
    pub files: Files,
    pub warnings: Vec<Diagnostic>,
    /// How many tests have the selected labels. Shards are slices of those, whatever the patterns
    /// leave of them.
    selected: usize,
}

/// One test with one of its scenarios: what gets a verdict.
#[derive(Clone, Debug)]
pub struct Case {
    pub test: Arc<Test>,
    /// `$test.id`: the test's position in the run, counted from 1.
    pub number: usize,
    /// An index into `test.spec.scenarios`, if it has any.
    pub scenario: Option<usize>,
}

/// One of `count` parts of a suite. `index` is less than `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Case {
    fn written(&self) -> Option<&Scenario> {
        self.test.spec.scenarios.get(self.scenario?)
    }

    /// `$test.scenarioId`: counted from 1, and 0 without scenarios.
    pub fn scenario_number(&self) -> usize {
        self.scenario.map_or(0, |index| index + 1)
    }

    /// The scenario's name, or its number if it has none.
    pub fn scenario_name(&self) -> Option<String> {
        Some(
            self.written()?
                .name
                .clone()
                .unwrap_or_else(|| self.scenario_number().to_string()),
        )
    }

    /// They are evaluated before the test's own.
    pub fn scenario_bindings(&self) -> &[Binding] {
        self.written().map_or(&[], |scenario| &scenario.bindings)
    }

    /// Whether other tests may run at the same time.
    pub fn is_concurrent(&self) -> bool {
        let spec = &self.test.spec;
        let is_exclusive = |operation: &Operation| operation.action.traits().is_exclusive;
        spec.concurrent != Some(false)
            && !spec.operations().any(is_exclusive)
            && !spec.disturbs_shared_operator()
    }
}

impl Suite {
    /// `overlay` lays the flags over the configuration. The error has every problem that was found.
    pub fn load(
        search: &Search,
        overlay: impl FnOnce(&mut Settings),
    ) -> Result<Self, Vec<Diagnostic>> {
        let (mut suite, problems) = Self::load_what_is_sound(search, overlay);
        if !problems.is_empty() {
            return Err(problems);
        }
        if suite.cases.is_empty() {
            let note = Diagnostic::note("the selector and the patterns leave no test to run");
            suite
                .warnings
                .push(note.help("`kerf list` shows the tests that there are"));
        }
        Ok(suite)
    }

    /// One with no tests, whose `setup` asserts each tree, whatever became of those before it.
    pub fn of_assertions(trees: &[Node], timeout: Duration) -> Result<Self, Vec<Diagnostic>> {
        let mut settings = Settings::standard();
        let mut problems = Vec::new();
        for tree in trees {
            let under = |name: &str, node: Node| {
                let key = Key {
                    name: name.into(),
                    span: tree.span.clone(),
                };
                Node {
                    kind: NodeKind::Map([(key, node)].into()),
                    span: tree.span.clone(),
                }
            };
            let written = under("assert", under("resource", tree.clone()));
            let Some(mut operation) = Operation::decode(&written, &mut problems) else {
                continue;
            };
            operation.continue_on_error = true;
            if let Action::Assert(assert) = &mut operation.action {
                assert.common.timeout = Some(timeout);
            }
            settings.setup.push(operation);
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self {
            settings,
            values: Value::Map(Default::default()),
            cases: Vec::new(),
            lifecycles: Lifecycles::default(),
            files: Files::default(),
            warnings: Vec::new(),
            selected: 0,
        })
    }

    pub(super) fn load_what_is_sound(
        search: &Search,
        overlay: impl FnOnce(&mut Settings),
    ) -> (Self, Vec<Diagnostic>) {
        let paths = if search.paths.is_empty() {
            &[PathBuf::from(".")][..]
        } else {
            &search.paths
        };
        let mut loader = Loader::new(search.remarshal);
        let mut warnings = Vec::new();
        let file = search
            .configuration
            .clone()
            .or_else(|| configuration::find(paths, &mut warnings));
        let read = file.map(|file| {
            configuration::read(&file).map_err(|faults| loader.problems.extend(faults))
        });
        let mut settings = read
            .clone()
            .and_then(Result::ok)
            .unwrap_or_else(Settings::standard);
        overlay(&mut settings);
        let lifecycles =
            Lifecycles::load(&settings.folder, &settings.lifecycles, &mut loader.problems);
        // Without the configuration's test file name and lifecycles, what is said of those would
        // mislead.
        let configured = loader.problems.is_empty();
        let mut doubtful = Vec::new();
        let found = Discovery::new(settings.test_file.as_deref()).search(paths, &mut doubtful);
        let mut tests: Vec<_> = found.iter().flat_map(|found| loader.load(found)).collect();
        let files = Files::default();
        let mut problems = loader.problems;
        let mut rules = Rules {
            lifecycles: &lifecycles,
            files: &files,
            problems: &mut doubtful,
        };
        rules.settings(&settings);
        tests.iter().for_each(|test| rules.test(test));
        problems.extend(doubtful.into_iter().filter(|_| configured));

        let values = search.values.read(&mut problems);
        let filter = NameFilter::new(&settings)
            .map_err(|problem| problems.push(problem))
            .ok();
        warnings.extend(filter.iter().flat_map(NameFilter::warnings));
        tests.retain(|test| search.selector.matches(&test.labels));
        let selected = tests.len();
        let kept = tests
            .into_iter()
            .zip(1..)
            .filter(|(test, _)| filter.as_ref().is_none_or(|filter| filter.keeps(test)));
        let cases = kept
            .flat_map(|(test, number)| cases(Arc::new(test), number))
            .collect();
        (
            Self {
                settings,
                values,
                cases,
                lifecycles,
                files,
                warnings,
                selected,
            },
            once_each(problems),
        )
    }

    /// Each test once, however many scenarios it has.
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.cases
            .iter()
            .filter(|case| case.scenario.unwrap_or(0) == 0)
            .map(|case| &*case.test)
    }

    /// The numbers of the tests in one of `count` consecutive slices.
    fn slice(&self, Shard { index, count }: Shard) -> RangeInclusive<usize> {
        let bound = |index: usize| (index as u128 * self.selected as u128 / count as u128) as usize;
        bound(index) + 1..=bound(index + 1)
    }

    pub fn shard_size(&self, shard: Shard) -> usize {
        self.cases
            .iter()
            .filter(|case| {
                case.scenario.unwrap_or(0) == 0 && self.slice(shard).contains(&case.number)
            })
            .count()
    }

    /// The scenarios of a test stay together.
    pub fn keep_shard(&mut self, shard: Shard) {
        let slice = self.slice(shard);
        self.cases.retain(|case| slice.contains(&case.number));
        self.cases
            .iter_mut()
            .for_each(|case| case.number -= slice.start() - 1);
    }
}

fn cases(test: Arc<Test>, number: usize) -> impl Iterator<Item = Case> {
    let scenarios = test.spec.scenarios.len();
    (0..scenarios.max(1)).map(move |index| Case {
        test: test.clone(),
        number,
        scenario: (scenarios > 0).then_some(index),
    })
}

/// A fault in a template or under an anchor is found at each use.
pub(super) fn once_each(mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    problems.retain(|problem| {
        seen.insert((
            problem.message.clone(),
            problem
                .excerpt
                .as_ref()
                .map(|at| (at.path.clone(), at.line, at.column)),
        ))
    });
    problems
}
