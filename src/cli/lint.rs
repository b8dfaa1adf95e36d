//! `kerf lint`.

use std::path::{Path, PathBuf};

use super::exit::{Exit, Problems};
use super::flags::selection::SelectionFlags;
use super::flags::settings::{SettingsFlags, Switch};
use super::{input, output};
use crate::source::{Diagnostic, Severity};
use crate::spec::lint::{self, Audience, Findings};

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
    let findings = match &args.file {
        Some(file) => one_file(args, file, audience)?,
        None => lint::suite(
            &args.selection.in_either_format().search()?,
            |settings| args.selection.overlay(&args.settings, settings),
            audience,
        ),
    };
    let mut errors = 0;
    let mut warnings = 0;
    for mut diagnostic in findings.diagnostics {
        if diagnostic.severity == Severity::Warning && args.strict == Some(true) {
            diagnostic.severity = Severity::Error;
        }
        match diagnostic.severity {
            Severity::Error => errors += 1,
            Severity::Warning => warnings += 1,
            Severity::Note => {}
        }
        output::show(&diagnostic);
    }
    let tests = findings.tests;
    output::print(&format!(
        "{tests} tests, {errors} errors, {warnings} warnings\n"
    ));
    Ok(if errors == 0 {
        Exit::Success
    } else {
        Exit::Failure
    })
}

/// As in Chainsaw, a word in the place of the paths says what the file holds.
fn one_file(args: &Args, file: &Path, audience: Audience) -> Result<Findings, Diagnostic> {
    let paths = args.selection.paths.iter();
    let words: Vec<_> = paths.map(|path| path.to_string_lossy()).collect();
    let folder = file.parent().unwrap_or(Path::new(""));
    let remarshal = args.selection.remarshal == Some(true);
    match words.join(" ").as_str() {
        "" | "test" => Ok(lint::tests(
            &input::read(file)?,
            folder,
            remarshal,
            audience,
        )),
        "configuration" => Ok(lint::configuration(&input::read(file)?, folder, audience)),
        other => Err(Diagnostic::error(format!(
            "with --file, `{other}` has to be `test` or `configuration`"
        ))
        .help("to lint folders, leave out --file")),
    }
}
