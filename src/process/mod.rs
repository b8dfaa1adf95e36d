//! Child processes and their groups: runs a program against a deadline, and collects its output.

mod capture;
mod group;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::unistd::{AccessFlags, access};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

pub use capture::{Capture, Captured};
pub use group::{Group, kill_all};

/// How long the last words of a group that has been ended are waited for. A process that left it
/// can hold the pipes.
const LAST_WORDS: Duration = Duration::from_millis(100);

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

#[derive(Debug)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Stopped,
    NotStarted(io::Error),
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Captured,
    pub stderr: Captured,
    /// What a program that ended by itself left running in the background.
    pub group: Option<Group>,
}

/// Runs a program in a process group of its own, with no input. Dropping the future kills the
/// group.
///
/// Once the program has ended by itself, output is collected until the pipes close or the timeout
/// comes, which is then no failure.
pub async fn run(launch: &Launch, timeout: Duration, stop: &CancellationToken) -> Finished {
    let started = if stop.is_cancelled() {
        Err(Ending::Stopped)
    } else {
        start(launch).map_err(Ending::NotStarted)
    };
    let mut group = match started {
        Ok(group) => group,
        Err(ending) => {
            return Finished {
                ending,
                stdout: Captured::default(),
                stderr: Captured::default(),
                group: None,
            };
        }
    };
    let mut stdout = Pipe::new(group.leader().stdout.take());
    let mut stderr = Pipe::new(group.leader().stderr.take());
    let (ending, group) = {
        let reading = async { tokio::join!(stdout.read_to_end(), stderr.read_to_end()) };
        let closed = CancellationToken::new();
        let supervising = supervise(group, timeout, stop, &closed);
        tokio::pin!(supervising);
        tokio::select! {
            outcome = &mut supervising => outcome,
            _ = reading => {
                closed.cancel();
                supervising.await
            }
        }
    };
    Finished {
        ending,
        stdout: stdout.finish(),
        stderr: stderr.finish(),
        group,
    }
}

/// Decides how the program ended, and when to stop waiting for its pipes to be `closed`.
async fn supervise(
    mut group: Group,
    timeout: Duration,
    stop: &CancellationToken,
    closed: &CancellationToken,
) -> (Ending, Option<Group>) {
    let deadline = tokio::time::sleep(timeout);
    tokio::pin!(deadline);
    let status = tokio::select! {
        biased;
        status = group.leader().wait() => Ok(status),
        () = stop.cancelled() => Err(Ending::Stopped),
        () = &mut deadline => Err(Ending::TimedOut),
    };
    let (ending, group) = match status {
        Err(ending) => (ending, Some(group)),
        Ok(status) => {
            let ending = status.map_or_else(Ending::NotStarted, ending_of);
            let group = group.anchor();
            tokio::select! {
                biased;
                () = closed.cancelled() => return (ending, group),
                () = stop.cancelled() => (Ending::Stopped, group),
                () = &mut deadline => {
                    let _ = tokio::time::timeout(LAST_WORDS, closed.cancelled()).await;
                    return (ending, group);
                }
            }
        }
    };
    if let Some(group) = group {
        group.end().await;
    }
    let _ = tokio::time::timeout(LAST_WORDS, closed.cancelled()).await;
    (ending, None)
}

fn ending_of(status: ExitStatus) -> Ending {
    status.code().map_or_else(
        || Ending::Signalled(status.signal().unwrap_or_default()),
        Ending::Exited,
    )
}

fn start(launch: &Launch) -> io::Result<Group> {
    let missing = |message: String| io::Error::new(io::ErrorKind::NotFound, message);
    let dir = std::path::absolute(Path::new(".").join(&launch.dir))?;
    if !dir.is_dir() {
        return Err(missing(format!(
            "there is no folder {}",
            launch.dir.display()
        )));
    }
    let program = if launch.program.contains('/') {
        dir.join(&launch.program)
    } else {
        let own = launch
            .env
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .map(|(_, path)| path.clone());
        let path = own
            .or_else(|| std::env::var_os("PATH"))
            .unwrap_or_else(|| "/usr/bin:/bin".into());
        search(&launch.program, &path, &dir)
            .ok_or_else(|| missing("executable file not found in $PATH".into()))?
    };
    Group::spawn(
        Command::new(program)
            .arg0(&launch.program)
            .args(&launch.args)
            .env("PWD", &dir)
            .envs(launch.env.iter().map(|(name, value)| (name, value)))
            .current_dir(&dir)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped()),
    )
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

struct Pipe<R> {
    /// `None` once it has closed.
    reader: Option<R>,
    capture: Capture,
}

impl<R: AsyncRead + Unpin + Send + 'static> Pipe<R> {
    fn new(reader: Option<R>) -> Self {
        Self {
            reader,
            capture: Capture::default(),
        }
    }

    async fn read_to_end(&mut self) {
        let mut buffer = Vec::with_capacity(32 << 10);
        while let Some(reader) = &mut self.reader {
            buffer.clear();
            match reader.read_buf(&mut buffer).await {
                Ok(1..) => self.capture.push(&buffer),
                Ok(0) | Err(_) => self.reader = None,
            }
        }
    }

    /// A pipe that is still open goes on being emptied, or its writer would block or die of
    /// SIGPIPE.
    fn finish(self) -> Captured {
        if let Some(mut reader) = self.reader {
            tokio::spawn(async move { tokio::io::copy(&mut reader, &mut tokio::io::sink()).await });
        }
        self.capture.finish()
    }
}
