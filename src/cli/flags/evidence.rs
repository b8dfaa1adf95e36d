//! Flags that say when evidence is saved, and where.

use std::path::PathBuf;

use crate::evidence::{Policy, Store, When};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Evidence")]
pub struct EvidenceFlags {
    /// When to save a test's objects, Events and logs, with a timeline page
    #[arg(long, value_name = "WHEN", default_value = "failure")]
    evidence: WhenFlag,
    #[command(flatten)]
    directory: DirectoryFlag,
}

#[derive(clap::Args, Clone, Debug)]
pub struct DirectoryFlag {
    /// Where to save evidence, in a folder for each test or recording
    #[arg(long, value_name = "DIR", default_value = "kerf-evidence")]
    evidence_dir: PathBuf,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum WhenFlag {
    Always,
    Failure,
    Never,
}

impl EvidenceFlags {
    pub fn policy(&self) -> Policy {
        let when = match self.evidence {
            WhenFlag::Always => When::Always,
            WhenFlag::Failure => When::Failure,
            WhenFlag::Never => When::Never,
        };
        Policy {
            when,
            store: self.directory.store(),
        }
    }
}

impl DirectoryFlag {
    pub fn store(&self) -> Store {
        Store::new(self.evidence_dir.clone())
    }
}
