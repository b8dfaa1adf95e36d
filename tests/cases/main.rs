//! Black-box tests that are files. Each folder here with a `session.txt` is one test: its commands
//! run in a copy of the folder, and must say what the file expects. `README.md` has the format.

mod session;
#[expect(dead_code, unused_imports, reason = "the tests in Rust use the rest")]
#[path = "../e2e/support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

use support::{BINARY, Kerf, Scratch};

const SESSION: &str = "session.txt";

fn main() {
    let top = support::in_repository("tests/cases");
    let entries = WalkDir::new(&top)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let mut trials = Vec::new();
    for entry in entries.filter(|entry| entry.file_name() == SESSION) {
        let folder = entry.path().parent().unwrap().to_owned();
        let name = folder.strip_prefix(&top).unwrap().to_owned();
        trials.push(Trial::test(name.display().to_string(), move || {
            run(&folder, &name)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn run(folder: &Path, name: &Path) -> Result<(), Failed> {
    let scratch = Scratch::copy_of(folder);
    let unique = support::unique("t");
    scratch.fill("__UNIQUE__", &unique);
    let commands = session::parse(&scratch.read(SESSION))?;
    std::fs::remove_file(scratch.path(SESSION))?;
    for command in commands {
        let mut shell = Kerf::shell(&scratch, &format!("exec 2>&1\n{}", command.script))
            .env("UNIQUE", &unique)
            .env("REPOSITORY", support::in_repository(""))
            .path_first(PathBuf::from(BINARY).parent().unwrap());
        if !name.starts_with("offline") {
            shell = shell.on_cluster();
        }
        let outcome = shell.run();
        command.judge(outcome.status.code(), &outcome.stdout)?;
    }
    Ok(())
}
