//! Printing that survives a closed pipe, which `println!` does not.

use std::io::Write;
use std::path::PathBuf;

use crate::report::github::{self, Actions};
use crate::source::Diagnostic;
use crate::tools::files::{self, Existing};

/// Writes to standard output, and carries on if that has closed.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
}

/// To be called before anything is printed.
pub fn choose_colour(is_refused: bool) {
    if is_refused || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        console::set_colors_enabled(false);
        console::set_colors_enabled_stderr(false);
    }
}

fn rendered(diagnostic: &Diagnostic, coloured: bool) -> String {
    let text = diagnostic.render(coloured) + "\n\n";
    match Actions::detect() {
        Some(actions) => github::defuse(&text) + &actions.annotate(diagnostic),
        None => text,
    }
}

/// Writes a problem or a note to standard error, and carries on if that has closed.
pub fn tell(diagnostic: &Diagnostic) {
    let _ = std::io::stderr()
        .lock()
        .write_all(rendered(diagnostic, console::colors_enabled_stderr()).as_bytes());
}

/// The same on standard output, for a subcommand whose result it is.
pub fn show(diagnostic: &Diagnostic) {
    print(&rendered(diagnostic, console::colors_enabled()));
}

/// Saves the text and says so, or with no path prints it.
pub fn deliver(text: &str, path: Option<PathBuf>, existing: Existing) -> Result<(), Diagnostic> {
    match path {
        Some(path) => {
            files::write(&path, text, existing)?;
            print(&format!("Wrote {}\n", path.display()));
        }
        None => print(text),
    }
    Ok(())
}

pub fn tell_all(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        tell(diagnostic);
    }
}
