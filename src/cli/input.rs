//! A file that a flag names, where `-` is standard input.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::source::{Diagnostic, Source};
use crate::yaml;

pub fn read(file: &Path) -> Result<Arc<Source>, Diagnostic> {
    if file != Path::new("-") {
        return yaml::read(file);
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin()
        .take(yaml::MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes);
    read.map_err(|error| Diagnostic::error(format!("cannot read standard input: {error}")))?;
    yaml::decode("<stdin>", bytes)
}
