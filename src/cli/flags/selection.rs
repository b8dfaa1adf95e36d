//! Flags that choose the configuration and the tests.

use std::path::PathBuf;

use super::settings::{SettingsFlags, Switch};
use crate::source::Diagnostic;
use crate::spec::{Search, Selector, Settings, Shard, Suite};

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
    /// Split the tests into this many shards
    #[arg(long, value_name = "N")]
    pub shard_count: Option<usize>,
    /// The shard to take, counted from 0
    #[arg(long, value_name = "N")]
    pub shard_index: Option<usize>,
    /// Let a key of a test override one that a merge key (<<) brings in
    #[arg(long, switch = ())]
    pub remarshal: Option<bool>,
}

impl SelectionFlags {
    /// The suite, cut to the chosen shard.
    pub fn load(&self, settings: &SettingsFlags) -> Result<Suite, Vec<Diagnostic>> {
        let shard = self.shard().map_err(|problem| vec![problem])?;
        let mut suite = self.load_unsharded(settings)?;
        shard.into_iter().for_each(|shard| suite.keep_shard(shard));
        Ok(suite)
    }

    pub fn load_unsharded(&self, flags: &SettingsFlags) -> Result<Suite, Vec<Diagnostic>> {
        let search = Search { values: flags.values(), ..self.search().map_err(|problem| vec![problem])? };
        Suite::load(&search, |settings| {
            self.overlay(settings);
            flags.overlay(settings);
        })
    }

    pub fn shard(&self) -> Result<Option<Shard>, Diagnostic> {
        match (self.shard_index.unwrap_or(0), self.shard_count.unwrap_or(0)) {
            (0, 0) => Ok(None),
            (_, 0) => Err(Diagnostic::error("--shard-index needs --shard-count").help("say how many shards there are")),
            (index, count) if index < count => Ok(Some(Shard { index, count })),
            (index, count) => Err(Diagnostic::error(format!("there is no shard {index} among {count}"))
                .help(format!("--shard-index counts from 0 to {}", count - 1))),
        }
    }

    /// The folders and files that were named, either way.
    pub fn all_paths(&self) -> Vec<PathBuf> {
        self.test_dir.iter().chain(&self.paths).cloned().collect()
    }

    pub fn search(&self) -> Result<Search, Diagnostic> {
        let terms: Vec<_> = self.selector.iter().map(String::as_str).filter(|terms| !terms.is_empty()).collect();
        Ok(Search {
            paths: self.all_paths(),
            configuration: self.config.as_ref().filter(|file| !file.is_empty()).map(PathBuf::from),
            selector: Selector::parse(&terms.join(","))?,
            remarshal: self.remarshal == Some(true),
            values: Default::default(),
        })
    }

    pub fn overlay(&self, settings: &mut Settings) {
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
