//! Runs the binary, and asserts on how it ended and what it said.

use std::ffi::OsStr;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use super::{PATIENCE, Scratch, plane, until};

pub const BINARY: &str = env!("CARGO_BIN_EXE_kerf");

/// Variables that change what kerf does, and that a developer's shell or a CI job may have.
const FOREIGN: [&str; 10] = [
    "KERF_",
    "KUBECONFIG",
    "KUBERNETES_",
    "GITHUB_",
    "XDG_",
    "CLICOLOR",
    "NO_COLOR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
];

pub struct Kerf {
    /// For what the methods do not cover.
    pub command: Command,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    patience: Duration,
}

impl Kerf {
    pub(super) fn new(scratch: &Scratch) -> Self {
        Self::wrapped(scratch, Command::new(BINARY))
    }

    /// A shell script in kerf's environment, in which `$KERF` is the binary.
    pub fn shell(scratch: &Scratch, script: &str) -> Self {
        Self::wrapped(scratch, Command::new("/bin/sh"))
            .args(["-c", script])
            .env("KERF", BINARY)
    }

    fn wrapped(scratch: &Scratch, mut command: Command) -> Self {
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if FOREIGN.iter().any(|start| upper.starts_with(start)) {
                command.env_remove(name);
            }
        }
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        command
            .env("HOME", scratch.beside("home"))
            .env("KERF_HOME", scratch.beside("kerf"));
        command
            .env("LOG", scratch.beside("log"))
            .env("TMPDIR", scratch.beside("tmp"))
            .current_dir(scratch.path(""))
            .process_group(0);
        command
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap());
        Self {
            command,
            stdout,
            stderr,
            patience: PATIENCE,
        }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Puts a folder first on PATH.
    pub fn path_first(self, folder: impl Into<PathBuf>) -> Self {
        let given = self
            .command
            .get_envs()
            .find(|(name, _)| *name == "PATH")
            .and_then(|(_, path)| path);
        let path = given
            .map(ToOwned::to_owned)
            .or_else(|| std::env::var_os("PATH"))
            .unwrap_or_default();
        let mut folders = vec![folder.into()];
        folders.extend(std::env::split_paths(&path));
        self.env("PATH", std::env::join_paths(folders).unwrap())
    }

    /// For a run that rightly takes longer than [`PATIENCE`].
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Makes the shared control plane the current context, with kubectl on PATH.
    pub fn on_cluster(self) -> Self {
        self.with_kubeconfig(&plane().kubeconfig)
    }

    /// The same, for another way to reach it.
    pub fn with_kubeconfig(self, kubeconfig: impl AsRef<OsStr>) -> Self {
        let kerf = self.env("KUBECONFIG", kubeconfig);
        match &plane().tools {
            Some(tools) => kerf.path_first(tools),
            None => kerf,
        }
    }

    /// On a control plane other than the shared one.
    #[allow(dead_code, reason = "each test program uses a part")]
    pub fn on_plane(self, plane: &super::Plane) -> Self {
        let kerf = self.env("KUBECONFIG", &plane.kubeconfig);
        match &plane.tools {
            Some(tools) => kerf.path_first(tools),
            None => kerf,
        }
    }

    #[track_caller]
    pub fn run(self) -> Outcome {
        self.spawn().wait()
    }

    pub fn spawn(mut self) -> Running {
        Running {
            child: self.command.spawn().unwrap(),
            stdout: self.stdout,
            stderr: self.stderr,
            patience: self.patience,
        }
    }
}

/// It is killed if it is dropped.
pub struct Running {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    patience: Duration,
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned()
}

impl Running {
    /// Both streams, so far.
    pub fn output(&self) -> String {
        text(&self.stdout) + &text(&self.stderr)
    }

    #[track_caller]
    pub fn await_output(&mut self, part: &str) {
        until(&format!("kerf says {part:?}"), || {
            self.child.try_wait().unwrap().is_some() || self.output().contains(part)
        });
        assert!(
            self.output().contains(part),
            "kerf ended without saying {part:?}:\n{}",
            self.output()
        );
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        let deadline = Instant::now() + self.patience;
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return Outcome {
                    status,
                    stdout: text(&self.stdout),
                    stderr: text(&self.stderr),
                };
            }
            assert!(
                Instant::now() < deadline,
                "kerf did not end:\n{}",
                self.output()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Each assertion shows the whole output when it fails, and gives the outcome back for the next.
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, then standard error.
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    fn expect(self, holds: bool, expectation: &str) -> Self {
        let output: String = self.output().chars().take(20_000).collect();
        assert!(
            holds,
            "kerf should {expectation}. It ended with {} and said:\n{output}",
            self.status
        );
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.status.code() == Some(code);
        self.expect(holds, &format!("exit with {code}"))
    }

    #[track_caller]
    pub fn was_killed(self) -> Self {
        let holds = self.status.signal() == Some(Signal::SIGKILL as i32);
        self.expect(holds, "have been killed")
    }

    #[track_caller]
    pub fn passes(self) -> Self {
        self.exits(0)
    }

    /// Exit code 1, and no panic.
    #[track_caller]
    pub fn fails(self) -> Self {
        self.exits(1).lacks("panicked at")
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        let holds = self.output().contains(part);
        self.expect(holds, &format!("say {part:?}"))
    }

    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        let holds = !self.output().contains(part);
        self.expect(holds, &format!("not say {part:?}"))
    }

    /// `pattern` is a regular expression.
    #[track_caller]
    pub fn matches(self, pattern: &str) -> Self {
        let holds = regex::Regex::new(pattern).unwrap().is_match(&self.output());
        self.expect(holds, &format!("say something like {pattern:?}"))
    }
}
