//! Flags that choose what a run prints and which reports it writes.

use std::path::{Path, PathBuf};

use super::rerun;
use super::settings::Switch;
use crate::mask::Masker;
use crate::report::{
    Destination, Detail, Format, Options, Origin, Reporters, Rerun, ShardOrigin, TestKey, github,
};
use crate::source::Diagnostic;
use crate::spec::Settings;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Output and reports")]
pub struct ReportFlags {
    /// Write these reports: JSON, XML, JUNIT-TEST, JUNIT-STEP or JUNIT-OPERATION. Repeat it, or
    /// separate them by commas
    #[arg(long, value_name = "FORMAT", value_delimiter = ',')]
    report_format: Vec<String>,
    /// The folder for reports, which is created if need be [default: .]
    #[arg(long, value_name = "FOLDER")]
    report_path: Option<String>,
    /// The reports' file name, without its extension [default: chainsaw-report]
    #[arg(long, value_name = "NAME")]
    report_name: Option<String>,
    /// Write each event to this file as it happens, as JSON lines
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Show only failures and the summary
    #[arg(long, short, switch = ())]
    quiet: Option<bool>,
    /// Show every operation, with its output
    #[arg(long, short, switch = ())]
    verbose: Option<bool>,
    /// Use no colours, as does setting NO_COLOR
    #[arg(long, switch = ())]
    no_color: Option<bool>,
}

/// What the reports need to know of a run beyond its events.
pub struct Run {
    /// The tests that are to run.
    pub tests: Vec<TestKey>,
    /// The folders in which they were looked for.
    pub roots: Vec<String>,
    pub shard: Option<ShardOrigin>,
    pub masker: Masker,
    pub fail_on_flaky: bool,
    /// Whether the run may stop to ask something on the terminal.
    pub pauses: bool,
}

impl ReportFlags {
    pub fn be_verbose(&mut self) {
        self.verbose = Some(true);
    }

    /// To be called before anything is printed.
    pub fn set_colour(&self) {
        crate::cli::output::choose_colour(self.no_color == Some(true));
    }

    /// Whether anything shows the output of operations that pass.
    pub fn shows_output(&self, settings: &Settings) -> bool {
        self.verbose == Some(true)
            || self.events.is_some()
            || github::Actions::detect().is_some()
            || self.files(settings).is_ok_and(|files| !files.is_empty())
    }

    /// From now until they finish, the report files say that the run is unfinished.
    pub fn reporters(&self, files: Vec<Destination>, run: Run) -> Reporters {
        let detail = match (self.verbose, self.quiet) {
            (Some(true), _) => Detail::Verbose,
            (_, Some(true)) => Detail::Quiet,
            _ => Detail::Normal,
        };
        Reporters::new(Options {
            detail,
            live: !run.pauses,
            files,
            events: self.events.clone(),
            fail_on_flaky: run.fail_on_flaky,
            rerun: Rerun::new(rerun::words, &run.tests, run.masker),
            tests: run.tests,
            roots: run.roots,
            origin: Origin::of_this_run(run.shard),
        })
    }

    pub fn files(&self, settings: &Settings) -> Result<Vec<Destination>, Diagnostic> {
        let folder = self
            .report_path
            .as_deref()
            .or(settings.report_path.as_deref());
        let name = self
            .report_name
            .as_deref()
            .or(settings.report_name.as_deref());
        let mut formats: Vec<&str> = self.report_format.iter().map(String::as_str).collect();
        if formats.is_empty() {
            match &settings.report_format {
                Some(format) => formats.push(format),
                // As in Chainsaw, naming a place for a report asks for one in JSON.
                None if folder.is_some() || name.is_some() => formats.push("JSON"),
                None => {}
            }
        }
        let formats = formats
            .into_iter()
            .filter(|format| !format.is_empty())
            .map(Format::named);
        let formats = formats.collect::<Result<Vec<_>, _>>()?;
        Ok(Destination::plan(
            &formats,
            Path::new(folder.unwrap_or_default()),
            name.unwrap_or("chainsaw-report"),
        ))
    }
}
