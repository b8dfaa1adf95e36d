//! What a rerun command, or a job of a matrix, keeps of the present command line.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, Command, CommandFactory};

use crate::report::{Flag, FlagKind, Words};

/// Flags that pick among the tests, or that would overwrite the whole run's reports with a part's.
const DROPPED: &[&str] = &[
    "axis",
    "budget",
    "faults",
    "by",
    "depth",
    "exclude",
    "shards",
    "only",
    "rerun-failed",
    "shard-count",
    "shard-index",
    "timings",
    "watch",
    "events",
    "test",
    "report",
    "report-format",
    "report-name",
    "report-path",
    "quiet",
];

pub fn words() -> Words {
    words_of(crate::cli::Cli::command(), std::env::args_os().collect()).unwrap_or_default()
}

fn words_of(mut command: Command, line: Vec<OsString>) -> Option<Words> {
    let matches = command.try_get_matches_from_mut(line).ok()?;
    let (name, mut matches) = matches.subcommand()?;
    let mut subcommand = command.find_subcommand(name)?;
    if let Some((inner_name, inner_matches)) = matches.subcommand() {
        subcommand = subcommand.find_subcommand(inner_name)?;
        matches = inner_matches;
    }
    let arguments = subcommand.get_arguments();
    let mut given: Vec<_> = arguments
        .filter(|argument| !matches!(argument.get_long(), Some("help")))
        .filter(|argument| {
            matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine)
        })
        .collect();
    given.sort_by_key(|argument| matches.index_of(argument.get_id().as_str()));
    let mut words = Words {
        is_kuttl: name == "kuttl",
        ..Words::default()
    };
    for argument in given {
        let values = matches
            .get_raw(argument.get_id().as_str())
            .into_iter()
            .flatten();
        let values = values.map(|value| value.to_string_lossy().into_owned());
        match argument.get_long() {
            Some(flag) if DROPPED.contains(&flag) => {}
            Some(flag) if flag != "test-dir" => words.flags.extend(values.map(|value| Flag {
                name: format!("--{flag}"),
                value,
                kind: kind_of(argument),
            })),
            _ => words.roots.extend(values),
        }
    }
    Some(words)
}

fn kind_of(argument: &Arg) -> FlagKind {
    let value_names = argument.get_value_names().unwrap_or_default();
    if !argument.get_action().takes_values() || argument.is_require_equals_set() {
        FlagKind::Switch
    } else if value_names.iter().any(|name| name.as_str() == "FILE") {
        FlagKind::File
    } else {
        FlagKind::Other
    }
}
