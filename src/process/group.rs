//! A process group that kerf started, and the ways to end it.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep};

/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);

/// Kills the groups on the last line of its input, which closes when kerf dies, in whatever way.
const WATCHDOG: &str =
    r#"while read -r line; do groups=$line; done; for id in $groups; do kill -KILL "-$id"; done"#;

/// The groups that kerf has started and not yet seen end.
struct Live {
    ids: BTreeSet<Pid>,
    watchdog: Option<std::process::Child>,
}

fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> = Mutex::new(Live {
        ids: BTreeSet::new(),
        watchdog: None,
    });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Live {
    fn insert(&mut self, id: Pid) {
        self.ids.insert(id);
        if self.watchdog.is_none() {
            let mut shell = std::process::Command::new("/bin/sh");
            shell
                .args(["-c", WATCHDOG])
                .process_group(0)
                .current_dir("/");
            self.watchdog = shell
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok();
        }
        self.tell_watchdog();
    }

    fn remove(&mut self, id: &Pid) -> bool {
        let was_there = self.ids.remove(id);
        self.tell_watchdog();
        was_there
    }

    fn tell_watchdog(&mut self) {
        let line: String = self
            .ids
            .iter()
            .map(|id| format!("{id} "))
            .chain(["\n".to_owned()])
            .collect();
        if let Some(input) = self
            .watchdog
            .as_mut()
            .and_then(|watchdog| watchdog.stdin.as_mut())
        {
            // Without it, only a run that is killed leaves its scripts running.
            let _ = input.write_all(line.as_bytes());
        }
    }
}

/// Kills every group at once, for when kerf is about to exit without cleaning up.
pub fn kill_all() {
    let mut live = live();
    for id in std::mem::take(&mut live.ids) {
        let _ = killpg(id, Signal::SIGKILL);
    }
    live.tell_watchdog();
}

/// A program and all that it started. Dropping it kills them.
///
/// The system may give an empty group's number to a stranger. So for as long as this is held, the
/// group contains a child that kerf has not reaped: first the program, then an anchor.
#[derive(Debug)]
pub struct Group {
    id: Pid,
    member: Child,
}

impl Group {
    /// Starts the command as the leader of a new group.
    pub(super) fn spawn(command: &mut Command) -> std::io::Result<Self> {
        let member = command.process_group(0).spawn()?;
        let id = member
            .id()
            .and_then(|id| i32::try_from(id).ok())
            .map(Pid::from_raw);
        let id = id.ok_or_else(|| std::io::Error::other("it has no process id"))?;
        live().insert(id);
        Ok(Self { id, member })
    }

    pub(super) fn leader(&mut self) -> &mut Child {
        &mut self.member
    }

    /// To be called as soon as the leader is reaped. Gives the group back unless it is empty.
    pub(super) fn anchor(mut self) -> Option<Self> {
        if self.is_occupied() {
            // Its input closes when kerf dies, in whatever way, and it then takes the group with
            // it.
            let anchor = Command::new("/bin/sh")
                .args(["-c", "read -r _; kill -KILL 0"])
                .process_group(self.id.as_raw())
                .current_dir("/")
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
            if let Ok(anchor) = anchor {
                self.member = anchor;
                return Some(self);
            }
        }
        None
    }

    /// Sends TERM, and KILL to whatever is still there a second later.
    pub async fn end(mut self) {
        let _ = killpg(self.id, Signal::SIGTERM);
        // A stopped process acts on TERM only once it runs again.
        let _ = killpg(self.id, Signal::SIGCONT);
        let deadline = Instant::now() + GRACE;
        // Grandchildren cannot be waited for, only looked for.
        while Instant::now() < deadline {
            if !matches!(self.member.try_wait(), Ok(None)) && !self.is_occupied() {
                return;
            }
            sleep(Duration::from_millis(5)).await;
        }
    }

    /// Once the group is seen empty, it is never signalled again.
    fn is_occupied(&self) -> bool {
        let occupied = killpg(self.id, None).is_ok();
        if !occupied {
            live().remove(&self.id);
        }
        occupied
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if live().remove(&self.id) {
            let _ = killpg(self.id, Signal::SIGKILL);
        }
    }
}
