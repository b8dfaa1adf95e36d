//! `kerf replay`.

use std::path::PathBuf;

use super::exit::{Exit, Problems};
use super::flags::selection::SelectionFlags;
use super::flags::settings::{SettingsFlags, Switch};
use super::output;
use crate::evidence;
use crate::replay::{Line, Replayed, replay};
use crate::report::{github, one_line};
use crate::source::Diagnostic;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `kerf test` or `kerf record` wrote, such as kerf-evidence/NAME
    evidence: PathBuf,
    /// The test's file or folder [default: the one that was recorded]
    test: Option<PathBuf>,
    /// The configuration file [default: .kerf.yaml, else .chainsaw.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// Let a key of a test override one that a merge key (<<) brings in
    #[arg(long, switch = ())]
    remarshal: Option<bool>,
    #[command(flatten)]
    settings: SettingsFlags,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let evidence = evidence::load(&args.evidence)?;
    let recorded = &evidence.about.test;
    // A test made of numbered files has no file of its own.
    let own = [&recorded.file, &recorded.folder]
        .map(PathBuf::from)
        .into_iter()
        .find(|path| {
            !path.as_os_str().is_empty()
                && !path.file_name().is_some_and(|name| {
                    name.to_string_lossy()
                        .starts_with(|first: char| first.is_ascii_digit())
                        && path.is_file()
                })
        });
    let path = args.test.clone().or(own).ok_or_else(|| {
        Diagnostic::error("this recording is of no test").help("name one after the evidence")
    })?;
    let selection = SelectionFlags {
        paths: vec![path.clone()],
        config: args.config.clone(),
        remarshal: args.remarshal,
        ..Default::default()
    };
    let suite = selection.load(&args.settings)?;
    let is_alone = suite.tests().count() == 1;
    let named = || {
        suite
            .cases
            .iter()
            .filter(|case| is_alone || case.test.name == recorded.name)
    };
    let case = named()
        .find(|case| case.scenario_name() == recorded.scenario)
        .or_else(|| named().next().filter(|_| recorded.scenario.is_none()));
    let case = case.ok_or_else(|| {
        Diagnostic::error(format!(
            "{} has no test {}",
            path.display(),
            recorded.title()
        ))
        .help("name the file of that one test")
    })?;

    Ok(print(&replay(&evidence, &suite, case)))
}

fn print(lines: &[Line]) -> Exit {
    let mut step = None;
    let mut passed = 0;
    let mut failed = 0;
    for line in lines {
        if line.step.is_some() && line.step != step {
            let name = line.step.as_deref().unwrap_or_default();
            output::print(&github::guard(format!("{}\n", one_line(name))));
        }
        step.clone_from(&line.step);
        let (word, note) = match &line.verdict {
            Replayed::Passed => ("ok  ", ""),
            Replayed::Assumed => ("--  ", "  as recorded"),
            Replayed::Skipped => ("skip", ""),
            Replayed::Failed(_) => ("FAIL", ""),
        };
        output::print(&github::guard(format!(
            "  {word}  {}{note}\n",
            one_line(&line.title)
        )));
        match &line.verdict {
            Replayed::Passed => passed += 1,
            Replayed::Failed(failure) => {
                failed += 1;
                output::show(failure);
            }
            Replayed::Assumed | Replayed::Skipped => {}
        }
    }
    output::print(&format!(
        "{passed} checks passed, {failed} failed or could not be made\n"
    ));
    if failed == 0 {
        Exit::Success
    } else {
        Exit::Failure
    }
}
