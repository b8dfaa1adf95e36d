//! A shell that waits beside kerf, and kills what kerf started if kerf dies first.
//!
//! Its input is a pipe from kerf, which closes however kerf ends.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::tag::{self, Tag};
use crate::sync::locked;

/// The first line of input is the prefix of kerf's tags, and the last lists the live groups. The
/// search is repeated because a process can fork between being found and being killed.
const SCRIPT: &str = r#"
read -r prefix || exit
while read -r line; do groups=$line; done
for id in $groups; do kill -KILL "-$id"; done
tagged() {
  if [ -e /proc/self/environ ]; then
    grep -lF "$prefix" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -axEww -o pid= -o command= | while read -r id rest; do
      case $rest in *"$prefix"*) echo "$id" ;; esac
    done
  fi
}
for _ in 1 2 3; do
  ids=$(tagged)
  [ -n "$ids" ] || exit
  kill -KILL $ids
done
"#;

struct Watchdog {
    /// The groups that kerf has started and not yet seen end.
    groups: BTreeSet<Pid>,
    shell: Option<Child>,
}

static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog {
    groups: BTreeSet::new(),
    shell: None,
});

impl Watchdog {
    fn say(&mut self, line: &str) {
        if let Some(input) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            // If this fails, only a kerf that is killed leaves its scripts running.
            let _ = input.write_all(format!("{line}\n").as_bytes());
        }
    }

    fn send_groups(&mut self) {
        let ids: Vec<String> = self.groups.iter().map(Pid::to_string).collect();
        self.say(&ids.join(" "));
    }
}

/// To be called before a program is started, so that it is never unguarded.
pub fn start() {
    let mut watchdog = locked(&WATCHDOG);
    if watchdog.shell.is_some() {
        return;
    }
    // In a group of its own, a signal to kerf's group does not reach it.
    watchdog.shell = Command::new("/bin/sh")
        .args(["-c", SCRIPT])
        .process_group(0)
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok();
    watchdog.say(tag::prefix());
}

pub fn guard(group: Pid) {
    let mut watchdog = locked(&WATCHDOG);
    watchdog.groups.insert(group);
    watchdog.send_groups();
}

/// Gives whether the group was still guarded.
pub fn release(group: Pid) -> bool {
    let mut watchdog = locked(&WATCHDOG);
    let was_guarded = watchdog.groups.remove(&group);
    watchdog.send_groups();
    was_guarded
}

/// Kills everything at once, for when kerf is about to exit without cleaning up.
pub fn kill_all() {
    let mut watchdog = locked(&WATCHDOG);
    for pid in tag::bearers(&[Tag::any()]) {
        let _ = kill(pid, Signal::SIGKILL);
    }
    for group in std::mem::take(&mut watchdog.groups) {
        let _ = killpg(group, Signal::SIGKILL);
    }
    watchdog.send_groups();
}
