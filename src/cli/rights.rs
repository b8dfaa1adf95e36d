//! `--rights`: the role that the operators needed, and the rights that they did not use.

use std::path::Path;

use super::output;
use crate::operator::Usages;
use crate::source::Diagnostic;
use crate::tools::files::{self, Existing};
use crate::yaml;

pub fn write(path: &Path, usages: &Usages) -> Result<(), Diagnostic> {
    let roles: Vec<String> = usages.roles().iter().map(yaml::to_string).collect();
    if roles.is_empty() {
        return Err(Diagnostic::error(
            "--rights has nothing to write, since no operator ran behind kerf's proxy",
        )
        .help("declare one with `operator` and `command`"));
    }
    files::write(path, &roles.join("---\n"), Existing::Replace)?;
    for note in usages.unused_rights() {
        output::show(&note);
    }
    Ok(())
}
