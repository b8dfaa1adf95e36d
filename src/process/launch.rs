//! What to start, and how its program is found.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::unistd::{AccessFlags, access};

use super::tag;

#[derive(Clone, Debug)]
pub struct Launch {
    /// A path, taken from `dir` if it is relative, or a name to find on the PATH that the program
    /// will have.
    pub program: String,
    pub args: Vec<String>,
    /// Added to the inherited environment. Of two entries with one name, the later wins.
    pub env: Vec<(String, OsString)>,
    pub dir: PathBuf,
}

impl Launch {
    pub fn command(&self) -> io::Result<Command> {
        let dir = std::path::absolute(Path::new(".").join(&self.dir))?;
        if !dir.is_dir() {
            let message = format!("there is no folder {}", self.dir.display());
            return Err(io::Error::new(io::ErrorKind::NotADirectory, message));
        }
        let program = if self.program.contains('/') {
            dir.join(&self.program)
        } else {
            search(&self.program, &self.search_path(), &dir).ok_or_else(|| {
                io::Error::new(
                    io::ErrorKind::NotFound,
                    "executable file not found in $PATH",
                )
            })?
        };
        let mut command = Command::new(program);
        command
            .arg0(&self.program)
            .args(&self.args)
            .env("PWD", &dir)
            .envs(self.env.iter().map(|(name, value)| (name, value)))
            .current_dir(&dir);
        Ok(command)
    }

    fn search_path(&self) -> OsString {
        match self.env.iter().rfind(|(name, _)| name == "PATH") {
            Some((_, path)) => path.clone(),
            None => std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into()),
        }
    }
}

/// Starts a server that is meant to outlive kerf, with its output in `log`. It joins the process
/// group `group`, or leads a new one.
pub fn spawn_detached(mut command: Command, log: File, group: Option<i32>) -> io::Result<Child> {
    // The kerf that starts it may itself be in another's script, which must not end it either.
    command
        .env_remove(tag::VARIABLE)
        .process_group(group.unwrap_or(0))
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()
}

/// The program of this name on kerf's own PATH.
pub fn find(name: &str) -> Option<PathBuf> {
    search(
        name,
        &std::env::var_os("PATH")?,
        &std::env::current_dir().unwrap_or_default(),
    )
}

fn search(name: &str, path: &OsStr, from: &Path) -> Option<PathBuf> {
    std::env::split_paths(path)
        .map(|folder| from.join(folder).join(name))
        .find(|file| is_program(file))
}

pub fn is_program(file: &Path) -> bool {
    file.is_file() && access(file, AccessFlags::X_OK).is_ok()
}
