//! `kerf explore`: `kerf test`, with one fault at a time.

use std::time::Duration;

use super::exit::{Exit, Problems};
use super::flags::rerun;
use super::flags::selection::SelectionFlags;
use super::test;
use crate::clock::parse_duration;
use crate::explore::Options;
use crate::mask::Masker;
use crate::report::quote_path;
use crate::source::Diagnostic;
use crate::spec::{FaultAction, Suite};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    exploring: ExploreFlags,
    #[command(flatten)]
    test: test::Args,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Exploring")]
pub(super) struct ExploreFlags {
    /// Try only these faults, separated by commas [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = fault)]
    faults: Vec<FaultAction>,
    /// Try the most promising plans first, and start none after this long
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    budget: Option<Duration>,
}

fn fault(word: &str) -> Result<FaultAction, UnknownFault> {
    let mut all = FaultAction::ALL.into_iter();
    all.find(|action| action.to_string() == word)
        .ok_or(UnknownFault)
}

#[derive(Debug, thiserror::Error)]
#[error("the faults are {}", FaultAction::ALL.map(|action| action.to_string()).join(", "))]
struct UnknownFault;

pub fn run(args: &Args) -> Result<Exit, Problems> {
    if let Some(flag) = args.test.flag_that_cannot_explore() {
        return Err(
            Diagnostic::error(format!("`kerf explore` cannot be used with {flag}"))
                .help("use it with `kerf test`, on the test that a finding comes with")
                .into(),
        );
    }
    test::run_as(&args.test, Some(&args.exploring))
}

/// Shards split the plans, so each of them has every test.
pub(super) fn unsharded(selection: &SelectionFlags) -> Result<SelectionFlags, Diagnostic> {
    selection.shard()?;
    Ok(SelectionFlags {
        shard_count: None,
        shard_index: None,
        ..selection.clone()
    })
}

impl ExploreFlags {
    pub(super) fn options(
        &self,
        selection: &SelectionFlags,
        suite: &Suite,
        masker: &Masker,
    ) -> Options {
        // A finding's test lies among the evidence, where no configuration would be found for it.
        let given = rerun::words().flags;
        let mut rerun_flags: Vec<String> = given.iter().map(|flag| flag.spell(masker)).collect();
        if let Some(file) = suite
            .settings
            .file
            .as_ref()
            .filter(|_| selection.config.is_none())
        {
            rerun_flags.insert(
                0,
                format!("--config {}", quote_path(&file.display().to_string())),
            );
        }
        Options {
            faults: if self.faults.is_empty() {
                FaultAction::ALL.into()
            } else {
                self.faults.clone()
            },
            budget: self.budget,
            shard: selection.shard().ok().flatten(),
            rerun_flags,
        }
    }
}
