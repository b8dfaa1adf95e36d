//! `kerf migrate`: prints or saves what the front end for KUTTL reads.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::exit::{Exit, Problems};
use super::flags::settings::Switch;
use super::output;
use crate::source::Diagnostic;
use crate::spec::kuttl::{self, Migrated};
use crate::tools::files::Existing;
use crate::yaml;

const EXISTING: Existing = Existing::Refuse("move it away to have it made again");

#[derive(clap::Subcommand)]
pub enum Args {
    /// Convert from KUTTL
    #[command(subcommand)]
    Kuttl(Kuttl),
}

#[derive(clap::Subcommand)]
pub enum Kuttl {
    /// Convert each folder of numbered steps to a chainsaw-test.yaml
    Tests(Conversion),
    /// Convert a kuttl-test.yaml to a .chainsaw.yaml beside it
    Config(Conversion),
}

#[derive(clap::Args)]
pub struct Conversion {
    #[arg(value_name = "PATHS", required = true)]
    paths: Vec<PathBuf>,
    /// Save the result, in place of printing it
    #[arg(long, switch = ())]
    save: Option<bool>,
    /// With --save, delete the files that are no longer needed
    #[arg(long, switch = ())]
    cleanup: Option<bool>,
}

pub fn run(Args::Kuttl(what): Args) -> Result<Exit, Problems> {
    let mut problems = Vec::new();
    match what {
        Kuttl::Config(conversion) => {
            for file in &conversion.paths {
                let destination = file.with_file_name(".chainsaw.yaml");
                conversion.deliver(kuttl::migrate_suite(file), destination, &mut problems);
            }
        }
        Kuttl::Tests(conversion) => {
            for root in &conversion.paths {
                for folder in test_folders(root)? {
                    let destination = folder.join("chainsaw-test.yaml");
                    conversion.deliver(kuttl::migrate_test(&folder), destination, &mut problems);
                }
            }
        }
    }
    if problems.is_empty() {
        Ok(Exit::Success)
    } else {
        Err(problems.into())
    }
}

/// The tests in and below a folder. The folders inside a test are its steps or its fixtures.
fn test_folders(root: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut folders = Vec::new();
    let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|error| {
            Diagnostic::error(error.to_string()).help("name the folder that holds KUTTL's tests")
        })?;
        if entry.file_type().is_dir() && kuttl::is_test(entry.path()) {
            folders.push(entry.into_path());
            entries.skip_current_dir();
        }
    }
    Ok(folders)
}

impl Conversion {
    fn deliver(
        &self,
        migrated: Result<Migrated, Vec<Diagnostic>>,
        destination: PathBuf,
        problems: &mut Vec<Diagnostic>,
    ) {
        match migrated {
            Ok(migrated) => problems.extend(self.print_or_save(&migrated, destination).err()),
            Err(found) => problems.extend(found),
        }
    }

    fn print_or_save(&self, migrated: &Migrated, destination: PathBuf) -> Result<(), Diagnostic> {
        for warning in &migrated.warnings {
            output::tell(warning);
        }
        let text = yaml::to_string(&migrated.document);
        if self.save != Some(true) {
            output::print(&format!("---\n# {}\n", destination.display()));
            return output::deliver(&text, None, EXISTING);
        }
        output::deliver(&text, Some(destination), EXISTING)?;
        if self.cleanup == Some(true) {
            for file in &migrated.unneeded {
                std::fs::remove_file(file).map_err(|error| {
                    Diagnostic::error(format!("cannot delete {}: {error}", file.display()))
                })?;
            }
        }
        Ok(())
    }
}
