//! Printing that survives a closed pipe, which `println!` does not.

use std::io::Write;

use crate::report::github::{self, Actions};
use crate::source::Diagnostic;

/// Writes to standard output, and carries on if that has closed.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}

/// Writes a problem or a note to standard error, and carries on if that has closed.
pub fn tell(diagnostic: &Diagnostic) {
    let mut text = diagnostic.render(console::colors_enabled_stderr()) + "\n\n";
    if let Some(actions) = Actions::detect() {
        text = github::defuse(&text) + &actions.annotate(diagnostic);
    }
    let _ = std::io::stderr().lock().write_all(text.as_bytes());
}
