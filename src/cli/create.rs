//! `kerf create`.

use std::path::PathBuf;

use super::exit::{Exit, Problems};
use super::flags::settings::Switch;
use super::output;
use crate::tools::files::Existing;
use crate::tools::init;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Print a small test for each folder, or save it there
    Test {
        /// The folders, which give the tests their names
        #[arg(value_name = "FOLDERS", required = true)]
        folders: Vec<PathBuf>,
        /// Save it as chainsaw-test.yaml
        #[arg(long, switch = ())]
        save: Option<bool>,
        /// Replace a test that is there
        #[arg(long, switch = ())]
        force: Option<bool>,
        /// Describe its parts [default: true]
        #[arg(long, switch = ())]
        description: Option<bool>,
    },
}

pub fn run(
    Args::Test {
        folders,
        save,
        force,
        description,
    }: Args,
) -> Result<Exit, Problems> {
    let existing = if force == Some(true) {
        Existing::Replace
    } else {
        Existing::Refuse("--force replaces it")
    };
    for folder in folders {
        let text = init::sample(&crate::spec::test_name(&folder), description != Some(false));
        output::deliver(
            &text,
            (save == Some(true)).then(|| folder.join("chainsaw-test.yaml")),
            existing,
        )?;
    }
    Ok(Exit::Success)
}
