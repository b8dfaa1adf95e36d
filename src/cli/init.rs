//! `kerf init`.

use std::path::PathBuf;

use super::exit::{Exit, Problems};
use super::output;
use crate::source::Diagnostic;
use crate::tools::files::{self, Existing};
use crate::tools::init::{self, Supply, Survey};

#[derive(clap::Args)]
pub struct Args {
    /// The top folder of the repository
    #[arg(value_name = "FOLDER", default_value = ".")]
    root: PathBuf,
    /// The folder for the tests, within it [default: where its tests are, else tests/e2e]
    #[arg(long, value_name = "FOLDER")]
    tests: Option<PathBuf>,
    /// The URL of kerf's repository, from whose releases the workflow fetches this version
    #[arg(long, value_name = "URL", conflicts_with = "source")]
    repository: Option<String>,
    /// The git URL of kerf's repository, from which the workflow builds it instead
    #[arg(long, value_name = "URL")]
    source: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let survey = Survey::of(&args.root, args.tests.as_deref());
    let supply = match (&args.repository, &args.source) {
        (Some(url), _) if !url.is_empty() => Supply::Release(url),
        (_, Some(url)) if !url.is_empty() => Supply::Source(url),
        _ => Supply::Unknown,
    };
    let tell_kept = |path: PathBuf| {
        output::print(&format!(
            "Kept   {}, which exists already\n",
            path.display()
        ));
    };
    if let Some(configuration) = &survey.configuration {
        tell_kept(args.root.join(configuration));
    }
    for (path, text) in init::files(&args.root, &survey, &supply) {
        let path = args.root.join(path);
        if path.exists() {
            tell_kept(path);
        } else {
            files::write(&path, &text, Existing::Refuse("move it away"))?;
            output::print(&format!("Wrote  {}\n", path.display()));
        }
    }
    let words = init::test_words(&survey);
    let workflow = init::workflow_path(&args.root);
    let workflow = workflow.display();
    if survey.has_tests {
        output::print(&format!("\nRun the tests with: kerf test {words}\n\n"));
        let note = Diagnostic::note("the workflow does not know yet how to install your operator");
        output::tell(&note.help(format!("fill in the step marked TODO in {workflow}")));
    } else {
        output::print(&format!(
            "\nRun the first test with: kerf test {words} --on local\n"
        ));
    }
    if let Some(shared) = &survey.shared {
        let note = Diagnostic::note(format!(
            "{} tests share the namespace {}, so tests run one at a time",
            shared.tests, shared.name
        ));
        output::tell(
            &note.help("to let the others run at once, give these the same name under `locks`"),
        );
    }
    if let Some(problem) = survey.problems.first() {
        let warning = Diagnostic::warning(
            "some tests do not load, so none was checked for a shared namespace",
        );
        let help = format!(
            "`kerf lint {}` shows every problem",
            survey.folder.display()
        );
        output::tell(&warning.detail(&problem.message).help(help));
    }
    if matches!(supply, Supply::Unknown) {
        let note = Diagnostic::note("the workflow does not know yet where to get kerf");
        output::tell(&note.help(format!(
            "set KERF_REPOSITORY and KERF_VERSION in {workflow}, or KERF_SOURCE"
        )));
    }
    Ok(Exit::Success)
}
