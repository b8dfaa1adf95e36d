//! A program with all that it started, and the ways to end them.

use std::collections::BTreeSet;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};
use tokio::time::{Instant, sleep};

use super::tag::{self, Tag};
use super::watchdog;

/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
/// Grandchildren cannot be waited for, only looked for, and this often.
const POLL: Duration = Duration::from_millis(10);

/// A program and all that it started. Dropping it kills them.
#[derive(Debug)]
pub struct Group {
    /// `None` once it is empty.
    process_group: Option<ProcessGroup>,
    /// Finds the descendants that left the process group.
    tag: Option<Tag>,
}

impl Group {
    /// Starts the command as the leader of a new process group.
    pub(super) fn spawn(mut command: std::process::Command, tag: Option<Tag>) -> io::Result<Self> {
        watchdog::start();
        if let Some(tag) = &tag {
            tag.put_on(&mut command);
        }
        let member = Command::from(command).process_group(0).spawn()?;
        let id = member
            .id()
            .ok_or_else(|| io::Error::other("it has no process id"))?;
        let id = Pid::from_raw(id.cast_signed());
        watchdog::guard(id);
        Ok(Self {
            process_group: Some(ProcessGroup { id, member }),
            tag,
        })
    }

    pub(super) fn of_tag(tag: Tag) -> Self {
        Self {
            process_group: None,
            tag: Some(tag),
        }
    }

    pub(super) fn take_pipes(&mut self) -> (Option<ChildStdout>, Option<ChildStderr>) {
        match &mut self.process_group {
            Some(ProcessGroup { member, .. }) => (member.stdout.take(), member.stderr.take()),
            None => (None, None),
        }
    }

    /// Waits for the program itself.
    pub(super) async fn wait(&mut self) -> io::Result<ExitStatus> {
        match &mut self.process_group {
            Some(group) => group.member.wait().await,
            None => Err(io::Error::other("it has ended already")),
        }
    }

    /// Signals the process group, so that a program behind a wrapper script hears it too.
    pub(super) fn signal(&self, signal: Signal) {
        if let Some(group) = &self.process_group {
            let _ = killpg(group.id, signal);
        }
    }

    /// To be called as soon as the program is reaped. Gives what may still be running.
    pub(super) fn into_remainder(mut self) -> Option<Self> {
        self.process_group = self.process_group.take().and_then(ProcessGroup::anchor);
        (self.process_group.is_some() || self.tag.is_some()).then_some(self)
    }

    /// Sends KILL to everything. The program can still be waited for.
    pub(super) async fn kill(&mut self) {
        // The search comes first, since a child with no tag is known only while its parent lives.
        let tags: Vec<Tag> = self.tag.take().into_iter().collect();
        let _ = tokio::task::spawn_blocking(move || kill_bearers(&tags)).await;
        self.signal(Signal::SIGKILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        kill_bearers(self.tag.as_slice());
    }
}

/// Sends TERM, and KILL to whatever is still there a second later.
pub async fn end_all(mut groups: Vec<Group>) {
    let tags: Vec<Tag> = groups
        .iter()
        .filter_map(|group| group.tag.clone())
        .collect();
    let mut strays = find(&tags).await;
    let ids: BTreeSet<Pid> = groups
        .iter()
        .filter_map(|group| Some(group.process_group.as_ref()?.id))
        .collect();
    // To many programs, a second TERM means "exit at once".
    strays.retain(|&pid| getpgid(Some(pid)).is_ok_and(|id| !ids.contains(&id)));
    // A stopped process acts on TERM only once it runs again.
    for signal in [Signal::SIGTERM, Signal::SIGCONT] {
        for group in &groups {
            group.signal(signal);
        }
        for &pid in &strays {
            let _ = kill(pid, signal);
        }
    }
    let had_members = !ids.is_empty() || !strays.is_empty();
    let deadline = Instant::now() + GRACE;
    loop {
        for group in &mut groups {
            group.process_group.take_if(ProcessGroup::has_ended);
        }
        strays.retain(|&pid| kill(pid, None).is_ok());
        let is_over = strays.is_empty() && groups.iter().all(|group| group.process_group.is_none());
        if is_over || Instant::now() >= deadline {
            break;
        }
        sleep(POLL).await;
    }
    for &pid in &strays {
        let _ = kill(pid, Signal::SIGKILL);
    }
    if had_members {
        let _ = tokio::task::spawn_blocking(move || kill_bearers(&tags)).await;
    }
    for group in &mut groups {
        // One search has served them all, so dropping each need not search again.
        group.tag = None;
    }
}

async fn find(tags: &[Tag]) -> BTreeSet<Pid> {
    if tags.is_empty() {
        return BTreeSet::new();
    }
    let tags = tags.to_vec();
    let search = tokio::task::spawn_blocking(move || tag::bearers(&tags));
    search.await.unwrap_or_default()
}

/// Searches until nothing new is found, since a process can fork before it is killed.
fn kill_bearers(tags: &[Tag]) {
    let mut killed = BTreeSet::new();
    loop {
        let found = tag::bearers(tags);
        if found.is_subset(&killed) {
            return;
        }
        for pid in found {
            let _ = kill(pid, Signal::SIGKILL);
            killed.insert(pid);
        }
    }
}

/// The system may give an empty group's number to a stranger. So for as long as this is held, the
/// group contains a child that kerf has not reaped: first the program, then an anchor.
#[derive(Debug)]
struct ProcessGroup {
    id: Pid,
    member: Child,
}

impl ProcessGroup {
    /// Puts an anchor in the reaped program's place, unless the group is empty.
    fn anchor(mut self) -> Option<Self> {
        if !self.is_occupied() {
            return None;
        }
        // Its input closes when kerf dies, in whatever way, and it then takes the group with it.
        self.member = Command::new("/bin/sh")
            .args(["-c", "read -r _; kill -KILL 0"])
            .process_group(self.id.as_raw())
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        Some(self)
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.member.try_wait(), Ok(None)) && !self.is_occupied()
    }

    /// Once the group is seen empty, it is never signalled again.
    fn is_occupied(&self) -> bool {
        let is_occupied = killpg(self.id, None).is_ok();
        if !is_occupied {
            watchdog::release(self.id);
        }
        is_occupied
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if watchdog::release(self.id) {
            let _ = killpg(self.id, Signal::SIGKILL);
        }
    }
}
