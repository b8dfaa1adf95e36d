//! A program that is kept running: started, listened to, signalled, killed and started again.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::tag::Tag;
use super::{Group, Launch, Log};
use crate::sync::locked;

/// The pipe closes as soon as its writers are dead, unless one of them escaped.
const LAST_LINES: Duration = Duration::from_secs(1);

/// Dropping it kills the program and its descendants.
#[derive(Debug)]
pub struct Service {
    launch: Launch,
    log: Log,
    phase: watch::Sender<Phase>,
    /// Reaches the task that supervises the latest start.
    signals: Mutex<Option<mpsc::UnboundedSender<Signal>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub status: ExitStatus,
    /// Whether kerf had signalled it.
    pub was_asked: bool,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    NotStarted,
    Running,
    Exited(Exit),
}

impl Service {
    pub fn new(launch: Launch) -> Self {
        Self {
            launch,
            log: Log::default(),
            phase: watch::Sender::new(Phase::NotStarted),
            signals: Mutex::default(),
        }
    }

    /// Starts the program, unless it is running.
    pub fn start(&self) -> io::Result<()> {
        let mut signals = locked(&self.signals);
        if self.is_running() {
            return Ok(());
        }
        // One pipe for both streams keeps their lines in the order they were written.
        let (reader, writer) = io::pipe()?;
        let reader = pipe::Receiver::from_owned_fd(reader.into())?;
        let mut command = self.launch.command()?;
        command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let group = Group::spawn(command, Some(Tag::new()))?;
        let reading = tokio::spawn(self.log.clone().read_from(reader));
        let (sender, receiver) = mpsc::unbounded_channel();
        *signals = Some(sender);
        self.phase.send_replace(Phase::Running);
        let phase = self.phase.clone();
        tokio::spawn(async move {
            let exit = supervise(group, receiver, reading).await;
            phase.send_replace(Phase::Exited(exit));
        });
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        matches!(*self.phase.borrow(), Phase::Running)
    }

    /// What every start so far has printed, on either stream.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Signals the program's process group. The exit that follows counts as asked for.
    pub fn signal(&self, signal: Signal) {
        if let Some(signals) = &*locked(&self.signals) {
            // If the supervisor has gone, so has the program.
            let _ = signals.send(signal);
        }
    }

    /// Kills the program with all its descendants, and waits for its end.
    pub async fn kill(&self) {
        self.signal(Signal::SIGKILL);
        self.until_down().await;
    }

    /// Sends TERM, and kills what is still there after `grace`.
    pub async fn stop(&self, grace: Duration) {
        self.signal(Signal::SIGTERM);
        if timeout(grace, self.until_down()).await.is_err() {
            self.kill().await;
        }
    }

    /// Waits for the end of the latest start. By then its last lines are in the log.
    pub async fn exited(&self) -> Exit {
        let mut changes = self.phase.subscribe();
        loop {
            let phase = *changes.borrow_and_update();
            if let Phase::Exited(exit) = phase {
                return exit;
            }
            // This fails only once the sender is gone, and `self` holds it.
            let _ = changes.changed().await;
        }
    }

    async fn until_down(&self) {
        if self.is_running() {
            self.exited().await;
        }
    }
}

/// Passes on signals until the program ends, and then kills whatever it left.
async fn supervise(
    mut group: Group,
    mut signals: mpsc::UnboundedReceiver<Signal>,
    reading: JoinHandle<()>,
) -> Exit {
    let mut was_asked = false;
    let status = loop {
        let signal = tokio::select! {
            biased;
            status = group.wait() => break status,
            // The channel closes when the service is dropped.
            signal = signals.recv() => signal.unwrap_or(Signal::SIGKILL),
        };
        was_asked = true;
        if signal == Signal::SIGKILL {
            group.kill().await;
            break group.wait().await;
        }
        group.signal(signal);
    };
    if let Some(mut remainder) = group.into_remainder() {
        remainder.kill().await;
    }
    let _ = timeout(LAST_LINES, reading).await;
    Exit {
        status: status.unwrap_or_default(),
        was_asked,
    }
}
