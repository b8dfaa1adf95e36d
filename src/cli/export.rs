//! `kerf export`.

use std::path::PathBuf;

use super::exit::{Exit, Problems};
use super::output;
use crate::spec;
use crate::tools::files::{self, Existing};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Write JSON Schemas for editors, with kerf's additions
    Schemas {
        #[arg(value_name = "FOLDER")]
        folder: PathBuf,
    },
    /// Write the assertion files, step templates and lifecycles that are built in as kerf:PATH
    Assertions {
        #[arg(value_name = "FOLDER", default_value = "assertions")]
        folder: PathBuf,
        /// Replace files that differ
        #[arg(long)]
        force: bool,
    },
    /// Print every field of every document, as Markdown
    Reference,
}

pub fn run(args: Args) -> Result<Exit, Problems> {
    let (folder, all, existing) = match args {
        Args::Reference => {
            output::print(&spec::reference());
            return Ok(Exit::Success);
        }
        Args::Schemas { folder } => (folder, spec::schemas(), Existing::Replace),
        Args::Assertions { folder, force } => {
            let all = spec::built_in_files()
                .into_iter()
                .map(|(name, text)| (name.to_owned(), text.to_owned()));
            (
                folder,
                all.collect(),
                if force {
                    Existing::Replace
                } else {
                    Existing::Refuse("it differs from the built-in one: --force replaces it")
                },
            )
        }
    };
    let changed = all.iter().filter(|(name, text)| {
        !std::fs::read_to_string(folder.join(name)).is_ok_and(|there| there == *text)
    });
    let problems: Vec<_> = changed
        .filter_map(|(name, text)| files::write(&folder.join(name), text, existing).err())
        .collect();
    if !problems.is_empty() {
        return Err(problems.into());
    }
    output::print(&format!(
        "Wrote {} files to {}\n",
        all.len(),
        folder.display()
    ));
    Ok(Exit::Success)
}
