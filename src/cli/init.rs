//! `kerf init`.

use std::path::PathBuf;

use super::exit::{Exit, Problems};
use super::output;
use crate::source::Diagnostic;
use crate::tools::files::{self, Existing};
use crate::tools::init;

#[derive(clap::Args)]
pub struct Args {
    /// The top folder of the repository
    #[arg(value_name = "FOLDER", default_value = ".")]
    root: PathBuf,
    /// The folder for the tests, within it
    #[arg(long, value_name = "FOLDER", default_value = "tests/e2e")]
    tests: PathBuf,
    /// The git URL of kerf's repository, from which the workflow builds it
    #[arg(long, value_name = "URL", default_value = "")]
    source: String,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    for (path, text) in init::files(&args.tests, &args.source) {
        let whole = args.root.join(&path);
        // A new configuration would hide Chainsaw's.
        let hidden = (path.as_os_str() == ".kerf.yaml")
            .then(|| args.root.join(".chainsaw.yaml"))
            .filter(|file| file.exists());
        match hidden.or_else(|| whole.exists().then(|| whole.clone())) {
            Some(existing) => output::print(&format!(
                "Kept   {}, which exists already\n",
                existing.display()
            )),
            None => {
                files::write(&whole, &text, Existing::Refuse("move it away"))?;
                output::print(&format!("Wrote  {}\n", whole.display()));
            }
        }
    }
    output::print(&format!(
        "\nRun the first test with: kerf test {} --on local\n",
        crate::report::quote_path(&args.tests.to_string_lossy())
    ));
    if args.source.is_empty() {
        let note = Diagnostic::note("the workflow does not know yet where to get kerf");
        output::tell(&note.help(
            "set KERF_SOURCE in .github/workflows/e2e.yml to the git URL of kerf's repository",
        ));
    }
    Ok(Exit::Success)
}
