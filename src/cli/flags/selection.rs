//! Flags that choose the configuration and the tests.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::kuttl::KuttlFileFlags;
use super::settings::{SettingsFlags, Switch};
use crate::home::stable_name;
use crate::report::outstanding::Outstanding;
use crate::report::{ShardOrigin, TestKey};
use crate::source::Diagnostic;
use crate::spec::{Format, Search, Selector, Settings, Shard, Suite, Test, kuttl};
use crate::tools::timings::Timings;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Choosing tests")]
pub struct SelectionFlags {
    /// Folders to search for tests, or test files [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// More folders to search, separated by commas
    #[arg(long, value_name = "FOLDERS", value_delimiter = ',')]
    pub test_dir: Vec<PathBuf>,
    /// The configuration file [default: .kerf.yaml, else .chainsaw.yaml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<String>,
    /// The name of test files [default: chainsaw-test and kerf-test]
    #[arg(long, value_name = "NAME")]
    pub test_file: Option<String>,
    /// Only tests whose labels match, as in area=spark or 'tier in (a,b)'
    #[arg(long, value_name = "SELECTOR")]
    pub selector: Vec<String>,
    /// Only tests that match, as in chainsaw/^spark-
    #[arg(long, value_name = "PATTERN")]
    pub include_test_regex: Option<String>,
    /// Leave out tests that match
    #[arg(long, value_name = "PATTERN")]
    pub exclude_test_regex: Option<String>,
    /// Patterns see chainsaw/FOLDER[NAME] in place of chainsaw/NAME
    #[arg(long, switch = ())]
    pub full_name: Option<bool>,
    /// Only the test of this name. Repeat it for several, and write FOLDER:NAME where names repeat
    #[arg(long, value_name = "NAME")]
    pub only: Vec<String>,
    /// Only the tests that failed, or were not reached, when last run from this folder
    #[arg(long, switch = ())]
    pub rerun_failed: Option<bool>,
    /// Split the tests into this many shards
    #[arg(long, value_name = "N")]
    pub shard_count: Option<usize>,
    /// The shard to take, counted from 0
    #[arg(long, value_name = "N")]
    pub shard_index: Option<usize>,
    /// Balance shards by the durations in these JUnit or JSON reports, or in folders of them
    #[arg(long, value_name = "REPORTS", value_delimiter = ',')]
    pub timings: Vec<PathBuf>,
    /// Let a key of a test override one that a merge key (<<) brings in
    #[arg(long, switch = ())]
    pub remarshal: Option<bool>,
    #[command(flatten)]
    pub kuttl_files: KuttlFileFlags,
    /// Set by the subcommand.
    #[arg(skip)]
    pub suite_format: Format,
    /// Set by `kerf kuttl test`, from its own flags.
    #[arg(skip)]
    pub kuttl_options: kuttl::Options,
}

pub fn key(test: &Test) -> TestKey {
    TestKey::new(test.home().display().to_string(), &test.name)
}

/// One for each test, however many scenarios it has.
pub fn keys(suite: &Suite) -> Vec<TestKey> {
    suite.tests().map(key).collect()
}

/// The tests of one run.
pub struct Selected {
    pub suite: Suite,
    pub shard: Option<ShardOrigin>,
}

/// It is the same wherever the same test files are.
fn digest(suite: &Suite) -> String {
    let mut sources: Vec<_> = suite.tests().map(|test| test.span.source()).collect();
    sources.dedup_by(|later, kept| later.path == kept.path);
    let names = suite.tests().map(|test| test.name.as_str());
    let texts = sources.iter().map(|source| source.text.as_str());
    let content: Vec<&str> = names.chain(texts).collect();
    stable_name(content.join("\0").as_bytes())
}

impl SelectionFlags {
    /// For a subcommand that reads KUTTL's tests as well as kerf's own.
    pub fn in_either_format(&self) -> Self {
        Self {
            suite_format: Format::Either,
            ..self.clone()
        }
    }

    /// The suite, cut to the chosen shard.
    pub fn load(&self, flags: &SettingsFlags) -> Result<Suite, Vec<Diagnostic>> {
        Ok(self.select(flags, |_| {})?.suite)
    }

    /// The same with the shard's place in the whole. `observe` is shown the settings even if a test
    /// does not load.
    pub fn select(
        &self,
        flags: &SettingsFlags,
        observe: impl FnOnce(&Settings),
    ) -> Result<Selected, Vec<Diagnostic>> {
        let mut suite = self.load_named(flags, observe)?;
        let shard = self.shard().map_err(|problem| vec![problem])?;
        let timings = self.timings()?;
        let shard = shard.map(|shard| keep_shard(&mut suite, shard, timings.as_ref()));
        // This comes last, or each shard that passed would move the bounds of the others.
        self.keep_outstanding(&mut suite)?;
        Ok(Selected { suite, shard })
    }

    pub fn load_unsharded(&self, flags: &SettingsFlags) -> Result<Suite, Vec<Diagnostic>> {
        let mut suite = self.load_named(flags, |_| {})?;
        self.keep_outstanding(&mut suite)?;
        Ok(suite)
    }

    fn load_named(
        &self,
        flags: &SettingsFlags,
        observe: impl FnOnce(&Settings),
    ) -> Result<Suite, Vec<Diagnostic>> {
        let search = Search {
            values: flags.values(),
            ..self.search().map_err(|problem| vec![problem])?
        };
        let mut suite = Suite::load(&search, |settings| {
            self.overlay(flags, settings);
            observe(settings);
        })?;
        self.keep_named(&mut suite)
            .map_err(|problem| vec![problem])?;
        Ok(suite)
    }

    pub fn timings(&self) -> Result<Option<Timings>, Vec<Diagnostic>> {
        if self.timings.is_empty() {
            return Ok(None);
        }
        let timings = Timings::read(&self.timings).map_err(|problem| vec![problem])?;
        Ok(Some(timings))
    }

    /// For `--only`.
    fn keep_named(&self, suite: &mut Suite) -> Result<(), Diagnostic> {
        let names = |test: &Test, word: &String| {
            *word == test.name || *word == format!("{}:{}", test.folder.display(), test.name)
        };
        if let Some(stray) = self
            .only
            .iter()
            .find(|word| !suite.cases.iter().any(|case| names(&case.test, word)))
        {
            return Err(Diagnostic::error(format!("no test is called `{stray}`"))
                .help("`kerf list` shows the tests that there are")
                .suggest(
                    stray,
                    suite.cases.iter().map(|case| case.test.name.as_str()),
                ));
        }
        suite.cases.retain(|case| {
            self.only.is_empty() || self.only.iter().any(|word| names(&case.test, word))
        });
        Ok(())
    }

    /// For `--rerun-failed`.
    fn keep_outstanding(&self, suite: &mut Suite) -> Result<(), Vec<Diagnostic>> {
        if self.rerun_failed != Some(true) {
            return Ok(());
        }
        let outstanding = Outstanding::read().map_err(|error| {
            let reason = match error.kind() {
                ErrorKind::NotFound => "no run was made from this folder".into(),
                _ => error.to_string(),
            };
            let problem = Diagnostic::error(format!("cannot tell which tests failed: {reason}"));
            vec![problem.help("run once without --rerun-failed")]
        })?;
        suite
            .cases
            .retain(|case| outstanding.contains(&key(&case.test)));
        if suite.cases.is_empty() {
            let note = Diagnostic::note("none of these tests failed in its last run");
            suite.warnings.push(note);
        }
        Ok(())
    }

    /// The folders in which tests are looked for.
    pub fn roots(&self) -> Vec<String> {
        let mut roots = Vec::new();
        for path in self.all_paths() {
            let folder: &Path = path.parent().filter(|_| path.is_file()).unwrap_or(&path);
            roots.push(folder.display().to_string());
        }
        if roots.is_empty() {
            roots.push(".".to_owned());
        }
        roots
    }

    pub fn shard(&self) -> Result<Option<Shard>, Diagnostic> {
        match (self.shard_index.unwrap_or(0), self.shard_count.unwrap_or(0)) {
            (0, 0) => Ok(None),
            (_, 0) => Err(Diagnostic::error("--shard-index needs --shard-count")
                .help("say how many shards there are")),
            (index, count) if index < count => Ok(Some(Shard { index, count })),
            (index, count) => Err(Diagnostic::error(format!(
                "there is no shard {index} among {count}"
            ))
            .help(format!("--shard-index counts from 0 to {}", count - 1))),
        }
    }

    /// The folders and files that were named, either way.
    pub fn all_paths(&self) -> Vec<PathBuf> {
        self.test_dir.iter().chain(&self.paths).cloned().collect()
    }

    pub fn search(&self) -> Result<Search, Diagnostic> {
        let terms: Vec<_> = self
            .selector
            .iter()
            .map(String::as_str)
            .filter(|terms| !terms.is_empty())
            .collect();
        let mut kuttl = self.kuttl_options.clone();
        self.kuttl_files.add_to(&mut kuttl)?;
        Ok(Search {
            format: self.suite_format,
            kuttl,
            paths: self.all_paths(),
            configuration: self
                .config
                .as_ref()
                .filter(|file| !file.is_empty())
                .map(PathBuf::from),
            selector: Selector::parse(&terms.join(","))?,
            remarshal: self.remarshal == Some(true),
            values: Default::default(),
        })
    }

    pub fn overlay(&self, flags: &SettingsFlags, settings: &mut Settings) {
        flags.overlay(settings);
        let replace = |setting: &mut Option<String>, flag: &Option<String>| {
            if let Some(text) = flag {
                *setting = Some(text.clone()).filter(|text| !text.is_empty());
            }
        };
        replace(&mut settings.test_file, &self.test_file);
        replace(&mut settings.include_test_regex, &self.include_test_regex);
        replace(&mut settings.exclude_test_regex, &self.exclude_test_regex);
        settings.full_name = self.full_name.unwrap_or(settings.full_name);
    }
}

fn keep_shard(suite: &mut Suite, shard: Shard, timings: Option<&Timings>) -> ShardOrigin {
    let Shard { index, count } = shard;
    let all = keys(suite);
    let digest = digest(suite);
    match timings {
        Some(timings) => {
            let chosen = timings.balance(&all, count).into_iter().nth(index);
            let tests = chosen.unwrap_or_default().tests;
            suite.cases.retain(|case| tests.contains(&key(&case.test)));
        }
        None => suite.keep_shard(shard),
    }
    ShardOrigin {
        index,
        count,
        tests: suite.tests().count(),
        suite_tests: all.len(),
        suite: digest,
    }
}

/// For `kerf explore`, whose shards each run every test, under other faults.
pub fn shard_of_plans(suite: &Suite, Shard { index, count }: Shard) -> ShardOrigin {
    let tests = suite.tests().count();
    ShardOrigin {
        index,
        count,
        tests,
        suite_tests: tests.saturating_mul(count),
        suite: digest(suite),
    }
}
