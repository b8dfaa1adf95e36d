//! Writes the files that subcommands make, and never over one of the user's unless told to.

use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::source::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Replace,
    /// With the fix to suggest.
    Refuse(&'static str),
}

pub fn write(path: &Path, text: &str, existing: Existing) -> Result<(), Diagnostic> {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut options = std::fs::File::options();
        options
            .write(true)
            .create(true)
            .truncate(true)
            .create_new(existing != Existing::Replace);
        options.open(path)?.write_all(text.as_bytes())
    };
    write().map_err(|error| match existing {
        Existing::Refuse(help) if error.kind() == ErrorKind::AlreadyExists && path.exists() => {
            Diagnostic::error(format!("{} exists already", path.display())).help(help)
        }
        _ => Diagnostic::error(format!("cannot write {}: {error}", path.display()))
            .help("check that the folder can be written to"),
    })
}
