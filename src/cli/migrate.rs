//! `kerf migrate`.

use std::path::{Path, PathBuf};

use super::exit::{Exit, Problems};
use super::flags::settings::Switch;
use super::output;
use crate::source::Diagnostic;
use crate::tools::files::{self, Existing};
use crate::tools::kuttl;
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
        Kuttl::Config(how) => problems.extend(
            how.paths
                .iter()
                .filter_map(|path| how.configuration(path).err()),
        ),
        Kuttl::Tests(how) => {
            for entry in how
                .paths
                .iter()
                .flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name())
            {
                let entry = entry.map_err(|error| {
                    Diagnostic::error(error.to_string())
                        .help("name the folder that holds KUTTL's tests")
                });
                problems.extend(
                    entry
                        .and_then(|entry| {
                            if entry.file_type().is_dir() {
                                how.test(entry.path())
                            } else {
                                Ok(())
                            }
                        })
                        .err(),
                );
            }
        }
    }
    if problems.is_empty() {
        Ok(Exit::Success)
    } else {
        Err(problems.into())
    }
}

impl Conversion {
    fn test(&self, folder: &Path) -> Result<(), Diagnostic> {
        let Some(kuttl::Converted { test, spent }) = kuttl::test(folder)? else {
            return Ok(());
        };
        self.deliver(&yaml::to_string(&test), folder.join("chainsaw-test.yaml"))?;
        for (file, rest) in spent.into_iter().filter(|_| self.save == Some(true)) {
            match rest {
                // The test applies or asserts the file, and no cluster knows KUTTL's kinds.
                Some(rest) => {
                    if self.cleanup != Some(true) {
                        files::write(
                            &file.with_extension("kuttl"),
                            &yaml::read(&file)?.text,
                            EXISTING,
                        )?;
                    }
                    files::write(&file, &rest, Existing::Replace)?;
                }
                None => self.discard(&file)?,
            }
        }
        Ok(())
    }

    fn configuration(&self, file: &Path) -> Result<(), Diagnostic> {
        let (configuration, warnings) = kuttl::configuration(file)?;
        warnings.iter().for_each(output::tell);
        self.deliver(
            &yaml::to_string(&configuration),
            file.with_file_name(".chainsaw.yaml"),
        )?;
        self.discard(file)
    }

    fn deliver(&self, text: &str, path: PathBuf) -> Result<(), Diagnostic> {
        if self.save != Some(true) {
            output::print(&format!("---\n# {}\n", path.display()));
        }
        output::deliver(text, (self.save == Some(true)).then_some(path), EXISTING)
    }

    fn discard(&self, file: &Path) -> Result<(), Diagnostic> {
        let removed = if (self.save, self.cleanup) == (Some(true), Some(true)) {
            std::fs::remove_file(file)
        } else {
            Ok(())
        };
        removed.map_err(|error| {
            Diagnostic::error(format!("cannot delete {}: {error}", file.display()))
        })
    }
}
