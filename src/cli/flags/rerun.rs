//! What a rerun command, or a job of a matrix, keeps of the present command line.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, Command, CommandFactory};

use crate::mask::names_a_credential;
use crate::report::{Words, quote};

/// Flags that pick among the tests, or that would overwrite the whole run's reports with a part's.
const DROPPED: [&str; 15] = [
    "axis",
    "by",
    "depth",
    "shards",
    "only",
    "rerun-failed",
    "shard-count",
    "shard-index",
    "timings",
    "watch",
    "events",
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
    let (name, matches) = matches.subcommand()?;
    let arguments = command.find_subcommand(name)?.get_arguments();
    let mut given: Vec<_> = arguments
        .filter(|argument| !matches!(argument.get_long(), Some("help")))
        .filter(|argument| {
            matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine)
        })
        .collect();
    given.sort_by_key(|argument| matches.index_of(argument.get_id().as_str()));
    let mut words = Words::default();
    for argument in given {
        let values = matches
            .get_raw(argument.get_id().as_str())
            .into_iter()
            .flatten();
        let values = values.map(|value| value.to_string_lossy().into_owned());
        match argument.get_long() {
            Some(flag) if DROPPED.contains(&flag) => {}
            Some(flag) if flag != "test-dir" => words
                .flags
                .extend(values.map(|value| spell(argument, flag, &value))),
            _ => words.roots.extend(values),
        }
    }
    Some(words)
}

fn spell(argument: &Arg, flag: &str, value: &str) -> String {
    let switch = !argument.get_action().takes_values() || argument.is_require_equals_set();
    match quote(&without_credentials(flag, value)) {
        _ if switch && value == "true" => format!("--{flag}"),
        word if switch || value.starts_with('-') => format!("--{flag}={word}"),
        word => format!("--{flag} {word}"),
    }
}

/// The command is printed and stored in reports, so the user has to put a credential back.
fn without_credentials(flag: &str, value: &str) -> String {
    if names_a_credential(flag) {
        return "...".to_owned();
    }
    let pairs = value.split(',').map(|pair| match pair.split_once('=') {
        Some((key, _)) if names_a_credential(key) => format!("{key}=..."),
        _ => match pair
            .split_once("://")
            .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)))
        {
            Some((scheme, host)) => format!("{scheme}://...@{host}"),
            None => pair.to_owned(),
        },
    });
    pairs.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_left_out() {
        assert_eq!(without_credentials("kube-token", "abc"), "...");
        assert_eq!(
            without_credentials("set", "db.Password=abc,size=3"),
            "db.Password=...,size=3"
        );
        assert_eq!(
            without_credentials("kube-proxy-url", "http://me:abc@proxy:80"),
            "http://...@proxy:80"
        );
    }
}
