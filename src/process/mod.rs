//! Child processes: runs a program to its end, or keeps one as a service. Whatever is started here
//! ends with kerf, however kerf ends, unless it is started by [`spawn_detached`].

mod capture;
mod group;
mod launch;
mod log;
mod service;
mod tag;
#[cfg(test)]
mod tests;
mod watchdog;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

pub use capture::{Capture, Captured};
pub use group::{Group, end_all};
pub use launch::{Launch, find, is_program, spawn_detached};
pub use log::Log;
pub use service::{Exit, Service};
use tag::Tag;
pub use watchdog::kill_all;

/// How long to wait for the last output of a group that has been ended. A process that escaped can
/// hold the pipes open for ever.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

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
    /// What a program that ended by itself may have left running in the background.
    pub group: Option<Group>,
}

/// Runs a program in a process group of its own, with no input. Dropping the future kills the
/// group.
///
/// Once the program has ended by itself, output is collected until the pipes close or the timeout
/// comes, which is then no failure.
///
/// A daemon that leaves the group is left alone, as a container engine's must be.
pub async fn run(launch: &Launch, timeout: Duration, stop: &CancellationToken) -> Finished {
    run_tagged(launch, None, timeout, stop).await
}

/// As [`run`], but the descendants that leave the group are ended with it.
pub async fn run_script(launch: &Launch, timeout: Duration, stop: &CancellationToken) -> Finished {
    run_tagged(launch, Some(Tag::new()), timeout, stop).await
}

/// Runs a program in kerf's own process group, so that it can use the terminal. What it prints goes
/// to standard error.
pub async fn run_in_foreground(launch: &Launch, stop: &CancellationToken) -> Finished {
    /// Ctrl-C reaches the program too, and it gets this long to act on that.
    const AFTER_CTRL_C: Duration = Duration::from_secs(2);
    let tag = Tag::new();
    let spawned = launch.command().and_then(|mut command| {
        tag.put_on(&mut command);
        Command::from(command)
            .stdout(io::stderr())
            .kill_on_drop(true)
            .spawn()
    });
    let ending = match spawned {
        Err(error) => Ending::NotStarted(error),
        Ok(mut child) => match stop.run_until_cancelled(child.wait()).await {
            Some(status) => status.map_or_else(Ending::NotStarted, ending_of),
            None => {
                let _ = tokio::time::timeout(AFTER_CTRL_C, child.wait()).await;
                Ending::Stopped
            }
        },
    };
    Finished {
        ending,
        stdout: Captured::default(),
        stderr: Captured::default(),
        group: Some(Group::of_tag(tag)),
    }
}

async fn run_tagged(
    launch: &Launch,
    tag: Option<Tag>,
    timeout: Duration,
    stop: &CancellationToken,
) -> Finished {
    let started = if stop.is_cancelled() {
        Err(Ending::Stopped)
    } else {
        start(launch, tag).map_err(Ending::NotStarted)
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
    let (stdout, stderr) = group.take_pipes();
    let mut stdout = Pipe::new(stdout);
    let mut stderr = Pipe::new(stderr);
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
        status = group.wait() => Ok(status),
        () = stop.cancelled() => Err(Ending::Stopped),
        () = &mut deadline => Err(Ending::TimedOut),
    };
    let (ending, group) = match status {
        Err(ending) => (ending, Some(group)),
        Ok(status) => {
            let ending = status.map_or_else(Ending::NotStarted, ending_of);
            let group = group.into_remainder();
            tokio::select! {
                biased;
                () = closed.cancelled() => return (ending, group),
                () = stop.cancelled() => (Ending::Stopped, group),
                () = &mut deadline => {
                    let _ = tokio::time::timeout(LAST_OUTPUT, closed.cancelled()).await;
                    return (ending, group);
                }
            }
        }
    };
    if let Some(group) = group {
        end_all(vec![group]).await;
    }
    let _ = tokio::time::timeout(LAST_OUTPUT, closed.cancelled()).await;
    (ending, None)
}

fn ending_of(status: ExitStatus) -> Ending {
    match status.code() {
        Some(code) => Ending::Exited(code),
        None => Ending::Signalled(status.signal().unwrap_or_default()),
    }
}

fn start(launch: &Launch, tag: Option<Tag>) -> io::Result<Group> {
    let mut command = launch.command()?;
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Group::spawn(command, tag)
}

/// Each running script takes several files, and macOS starts with a soft limit of 256.
pub fn raise_file_limit() {
    /// Children inherit the limit, and some close every possible file as they start.
    const ENOUGH: u64 = 65_536;
    /// macOS refuses more than this, whatever its hard limit says.
    const OPEN_MAX: u64 = 10_240;
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else {
        return;
    };
    for wanted in [ENOUGH.min(hard), OPEN_MAX.min(hard)] {
        if soft >= wanted || setrlimit(Resource::RLIMIT_NOFILE, wanted, hard).is_ok() {
            return;
        }
    }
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
