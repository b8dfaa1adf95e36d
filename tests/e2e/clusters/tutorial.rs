//! The tutorial, followed as a reader would: its files are saved and its commands run, in order.

use std::path::Path;

use regex::Regex;

use super::share_programs;
use crate::support::{BINARY, Kerf, Outcome, Scratch, in_repository};

/// The lines of kerf's output that state a result, without their durations.
fn results(output: &str) -> Vec<String> {
    let result = Regex::new(r"^(PASS|FAIL|SKIP|error:|\d+ passed)").unwrap();
    let duration = Regex::new(r"\b[\d.]+(ms|s|m\d+s)\b").unwrap();
    let lines = output.lines().filter(|line| result.is_match(line));
    lines
        .map(|line| duration.replace_all(line, "").into_owned())
        .collect()
}

fn shell(scratch: &Scratch, command: &str) -> Outcome {
    let kerf = Path::new(BINARY).parent().unwrap();
    Kerf::shell(scratch, command).path_first(kerf).run()
}

#[test]
fn its_commands_give_the_results_that_it_shows() {
    let scratch = Scratch::new();
    share_programs(&scratch);
    std::os::unix::fs::symlink(in_repository("suites"), scratch.beside("suites")).unwrap();
    shell(&scratch, "cp -RL ../suites .").passes();

    let page = std::fs::read_to_string(in_repository("docs/tutorial.md")).unwrap();
    let block = r"(?s)Save this as `(?<file>\S+)`:\n\n```yaml\n(?<text>.*?)```|```console(?<session>\n.*?)```";
    let mut runs = Vec::new();
    for found in Regex::new(block).unwrap().captures_iter(&page) {
        let Some(session) = found.name("session") else {
            scratch.bytes(&found["file"], &found["text"]);
            continue;
        };
        for entry in session.as_str().split("\n$ ").skip(1) {
            let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
            runs.push((shell(&scratch, command), results(shown)));
        }
    }

    // They are judged only now, so that the page's last command has taken the cluster down.
    assert_eq!(
        runs.iter().filter(|(_, shown)| !shown.is_empty()).count(),
        3
    );
    for (outcome, shown) in runs {
        let fails = shown.iter().any(|line| line.starts_with("FAIL"));
        let outcome = outcome.exits(i32::from(fails));
        assert_eq!(results(&outcome.stdout), shown, "{}", outcome.output());
    }
}
