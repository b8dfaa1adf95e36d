//! `kerf renovate`.

use std::path::PathBuf;

use super::exit::{Exit, Problems};
use super::flags::settings::Switch;
use super::output;
use crate::source::Diagnostic;
use crate::spec;
use crate::tools::files::Existing;
use crate::tools::renovate::renovate;
use crate::yaml;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Print a configuration in the newest version
    Config {
        #[arg(value_name = "FILE")]
        file: PathBuf,
        /// Rewrite the file. One that has comments is first copied to FILE.old, since they are not
        /// carried over
        #[arg(long, switch = ())]
        save: Option<bool>,
    },
}

pub fn run(Args::Config { file, save }: Args) -> Result<Exit, Problems> {
    let settings = spec::read_configuration(&file)?;
    let text = yaml::read(&file)?.text.clone();
    let saves = save == Some(true);
    match settings
        .document
        .and_then(|document| renovate(&document.to_value()))
    {
        Some(newest) => {
            if saves
                && text
                    .lines()
                    .any(|line| line.contains('#') && !line.contains("yaml-language-server"))
            {
                output::deliver(
                    &text,
                    Some(file.with_added_extension("old")),
                    Existing::Refuse("move it away"),
                )?;
            }
            output::deliver(
                &yaml::to_string(&newest),
                saves.then_some(file),
                Existing::Replace,
            )?;
        }
        None if saves => output::tell(&Diagnostic::note(format!(
            "{} has the newest version already",
            file.display()
        ))),
        None => output::print(&text),
    }
    Ok(Exit::Success)
}
