//! `kerf report`: work on the reports of earlier runs.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::exit::{Exit, Problems};
use super::output;
use crate::report::{JobSummary, create, github, junit};
use crate::source::Diagnostic;
use crate::tools::merge;

#[derive(clap::Subcommand)]
pub enum ReportCommand {
    /// Join JUnit reports into one, and summarise them. Exits 1 if they hold a failure or one is
    /// missing
    Merge(MergeArgs),
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// JUnit reports, or folders to search for them
    #[arg(required = true, value_name = "REPORTS")]
    paths: Vec<PathBuf>,
    /// The JUnit report to write
    #[arg(long, short, value_name = "FILE", default_value = "kerf-report.xml")]
    output: PathBuf,
    /// Write the summary to this file, in Markdown. Under GitHub Actions it is also the job's
    /// summary
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Fail unless there are reports of this many runs, none is stale and no shard is missing
    #[arg(long, value_name = "COUNT")]
    expect: Option<usize>,
}

pub fn run(ReportCommand::Merge(args): ReportCommand) -> Result<Exit, Problems> {
    let merge::Merged {
        report,
        mut problems,
    } = merge::merge(&args.paths, &args.output, args.expect);
    let mut summary = JobSummary::default();
    for row in merge::rows(&report) {
        summary.add(row);
    }
    let mut note = |path: &Path, written: io::Result<()>| {
        if let Err(error) = written {
            problems.push(Diagnostic::error(format!(
                "cannot write {}: {error}",
                path.display()
            )));
        }
    };
    let written = create(&args.output)
        .map(BufWriter::new)
        .and_then(|mut file| {
            junit::write(report, &mut file)?;
            file.flush()
        });
    note(&args.output, written);
    if let Some(path) = &args.summary {
        note(path, create(path).and_then(|_| summary.append_to(path)));
    }
    if let Some(path) = github::summary_path().filter(|path| Some(path) != args.summary.as_ref()) {
        note(&path, summary.append_to(&path));
    }
    output::print(&github::guard(summary.plain()));
    if !problems.is_empty() {
        Err(problems.into())
    } else if summary.has_failures() {
        Ok(Exit::Failure)
    } else {
        Ok(Exit::Success)
    }
}
