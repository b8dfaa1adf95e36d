//! Everything that a run needs from files and flags, loaded before anything touches a cluster.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::build::map;
use super::field::Decode;
use super::filter::NameFilter;
use super::gather::{self, Gathered};
use super::model::{Action, Binding, Operation, Scenario};
use super::{Files, Lifecycles, Selector, Settings, Test, ValueSources, kuttl};
use crate::source::Diagnostic;
use crate::value::Value;
use crate::yaml::Node;

/// Where to look for tests and settings.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Folders and test files. With none, the current folder.
    pub paths: Vec<PathBuf>,
    pub configuration: Option<PathBuf>,
    pub selector: Selector,
    pub remarshal: bool,
    pub values: ValueSources,
    pub format: Format,
    pub kuttl: kuttl::Options,
}

/// Whose files are looked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Chainsaw's and kerf's.
    #[default]
    Chainsaw,
    Kuttl,
    /// Each folder is read as what it turns out to be.
    Either,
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
    /// One for each scenario, or a single one for a test that has none.
    fn all_of(test: Test, number: usize) -> Vec<Self> {
        let scenarios: Vec<Option<usize>> = match test.spec.scenarios.len() {
            0 => vec![None],
            count => (0..count).map(Some).collect(),
        };
        let test = Arc::new(test);
        let case = |scenario| Self {
            test: test.clone(),
            number,
            scenario,
        };
        scenarios.into_iter().map(case).collect()
    }

    fn is_first_of_its_test(&self) -> bool {
        matches!(self.scenario, None | Some(0))
    }

    fn written(&self) -> Option<&Scenario> {
        self.test.spec.scenarios.get(self.scenario?)
    }

    /// `$test.scenarioId`: counted from 1, and 0 without scenarios.
    pub fn scenario_number(&self) -> usize {
        self.scenario.map_or(0, |index| index + 1)
    }

    /// The scenario's name, or its number if it has none.
    pub fn scenario_name(&self) -> Option<String> {
        let name = self.written()?.name.clone();
        Some(name.unwrap_or_else(|| self.scenario_number().to_string()))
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
            suite.warnings.push(
                Diagnostic::note("the selector and the patterns leave no test to run")
                    .help("`kerf list` shows the tests that there are"),
            );
        }
        Ok(suite)
    }

    /// One with no tests, whose `setup` asserts each tree, whatever became of those before it.
    pub fn of_assertions(trees: &[Node], timeout: Duration) -> Result<Self, Vec<Diagnostic>> {
        let mut settings = Settings::standard();
        let mut problems = Vec::new();
        for tree in trees {
            let written = map(&tree.span)
                .node("resource", tree.clone())
                .operation("assert");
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
        let Gathered {
            settings,
            lifecycles,
            files,
            mut tests,
            mut problems,
            mut warnings,
        } = gather::gather(search, overlay);
        let values = search.values.read(&mut problems);
        let filter = NameFilter::new(&settings).unwrap_or_else(|problem| {
            problems.push(problem);
            NameFilter::default()
        });
        warnings.extend(filter.warnings());

        tests.retain(|test| search.selector.matches(&test.labels));
        let selected = tests.len();
        let mut cases = Vec::new();
        for (test, number) in tests.into_iter().zip(1..) {
            if filter.keeps(&test) {
                cases.extend(Case::all_of(test, number));
            }
        }
        let mut suite = Self {
            settings,
            values,
            cases,
            lifecycles,
            files,
            warnings,
            selected,
        };
        gather::report_on_kuttl(&mut suite, search.format, &mut problems);
        (suite, once_each(problems))
    }

    /// Each test once, however many scenarios it has.
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.cases
            .iter()
            .filter(|case| case.is_first_of_its_test())
            .map(|case| &*case.test)
    }

    /// The numbers of the tests in one of `count` consecutive slices.
    fn slice(&self, Shard { index, count }: Shard) -> RangeInclusive<usize> {
        // The product of two counts from the command line can overflow a `usize`.
        let bound = |index: usize| (index as u128 * self.selected as u128 / count as u128) as usize;
        bound(index) + 1..=bound(index + 1)
    }

    pub fn shard_size(&self, shard: Shard) -> usize {
        let slice = self.slice(shard);
        self.cases
            .iter()
            .filter(|case| case.is_first_of_its_test() && slice.contains(&case.number))
            .count()
    }

    /// The scenarios of a test stay together.
    pub fn keep_shard(&mut self, shard: Shard) {
        let slice = self.slice(shard);
        self.cases.retain(|case| slice.contains(&case.number));
        for case in &mut self.cases {
            case.number -= slice.start() - 1;
        }
    }
}

/// A fault in a template or under an anchor is found at each use.
pub(super) fn once_each(mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    problems.retain(|problem| {
        let excerpt = problem.excerpt.as_ref();
        let place = excerpt.map(|at| (at.path.clone(), at.line, at.column));
        seen.insert((problem.message.clone(), place))
    });
    problems
}
