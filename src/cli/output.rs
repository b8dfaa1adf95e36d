//! Printing that survives a closed pipe, which `println!` does not.

use std::io::Write;

use crate::source::Diagnostic;

/// Writes to standard output, and carries on if that has closed.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}

/// Writes a problem or a note to standard error, and carries on if that has closed.
pub fn tell(diagnostic: &Diagnostic) {
    let _ = writeln!(std::io::stderr().lock(), "{}\n", diagnostic.render(console::colors_enabled_stderr()));
}
