//! `kerf lint`.

use std::path::{Path, PathBuf};

use super::exit::{Exit, Problems};
use super::flags::selection::SelectionFlags;
use super::flags::settings::{SettingsFlags, Switch};
use super::{input, output};
use crate::source::{Diagnostic, Severity};
use crate::spec::lint::{self, Audience};

#[derive(clap::Args)]
pub struct Args {
    /// One file, or - for standard input. Write `test` or `configuration` in place of the paths to
    /// say which it is
    #[arg(long, short, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Make warnings errors
    #[arg(long, switch = ())]
    strict: Option<bool>,
    /// Warn of what only kerf understands
    #[arg(long, switch = ())]
    portable: Option<bool>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let audience = if args.portable == Some(true) {
        Audience::ChainsawToo
    } else {
        Audience::Kerf
    };
    let words: Vec<_> = args
        .selection
        .paths
        .iter()
        .map(|path| path.to_string_lossy())
        .collect();
    let mut findings = match (&args.file, words.join(" ").as_str()) {
        (None, _) => lint::suite(
            &args.selection.search()?,
            |settings| args.selection.overlay(&args.settings, settings),
            audience,
        ),
        (Some(file), kind @ ("" | "test" | "configuration")) => {
            let source = input::read(file)?;
            let folder = file.parent().unwrap_or(Path::new(""));
            match kind {
                "configuration" => lint::configuration(&source, folder, audience),
                _ => lint::tests(
                    &source,
                    folder,
                    args.selection.remarshal == Some(true),
                    audience,
                ),
            }
        }
        (Some(_), other) => {
            let error = Diagnostic::error(format!(
                "with --file, `{other}` has to be `test` or `configuration`"
            ));
            return Err(error.help("to lint folders, leave out --file").into());
        }
    };
    for warning in findings
        .diagnostics
        .iter_mut()
        .filter(|found| found.severity == Severity::Warning && args.strict == Some(true))
    {
        warning.severity = Severity::Error;
    }
    findings.diagnostics.iter().for_each(output::show);
    let count = |severity| {
        findings
            .diagnostics
            .iter()
            .filter(|found| found.severity == severity)
            .count()
    };
    let errors = count(Severity::Error);
    output::print(&format!(
        "{} tests, {errors} errors, {} warnings\n",
        findings.tests,
        count(Severity::Warning)
    ));
    Ok(if errors == 0 {
        Exit::Success
    } else {
        Exit::Failure
    })
}
