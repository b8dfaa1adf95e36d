//! Finds a program's descendants wherever they have gone, by a variable that they inherit.
//!
//! A process group is not enough: `timeout`, `setsid` and shells with job control all leave it.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use nix::unistd::Pid;

use super::watchdog;

/// Holds one tag for each kerf above the process. A script can empty it to start a daemon.
pub const VARIABLE: &str = "KERF_TRACKING_ID";

/// What every tag of this process starts with.
pub fn prefix() -> &'static str {
    static PREFIX: LazyLock<String> = LazyLock::new(|| format!("kerf{:016x}", fastrand::u64(..)));
    &PREFIX
}

#[derive(Clone, Debug)]
pub struct Tag(String);

impl Tag {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        // The closing colon keeps tag 1 from being found in tag 10.
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        Self(format!("{}-{number}:", prefix()))
    }

    /// Matches every tag of this process.
    pub fn any() -> Self {
        Self(prefix().to_owned())
    }

    pub fn put_on(&self, command: &mut Command) {
        watchdog::start();
        let mut tags = std::env::var_os(VARIABLE).unwrap_or_default();
        tags.push(&self.0);
        command.env(VARIABLE, tags);
    }
}

/// The live processes that carry one of the tags, and their descendants. This blocks.
pub fn bearers(tags: &[Tag]) -> BTreeSet<Pid> {
    if tags.is_empty() {
        return BTreeSet::new();
    }
    let mut found = with_environment(|text| tags.iter().any(|tag| text.contains(&tag.0)));
    if found.is_empty() {
        return found;
    }
    // A child that cleared its environment is still known by its parent.
    let parentage = parentage();
    loop {
        let before = found.len();
        for Parentage { child, parent } in &parentage {
            if found.contains(parent) {
                found.insert(*child);
            }
        }
        if found.len() == before {
            return found;
        }
    }
}

struct Parentage {
    child: Pid,
    parent: Pid,
}

fn parse_pid(text: &str) -> Option<Pid> {
    text.parse().ok().map(Pid::from_raw)
}

fn with_environment(matches: impl Fn(&str) -> bool) -> BTreeSet<Pid> {
    if cfg!(target_os = "linux") {
        proc_fs::with_environment(matches)
    } else {
        ps::with_environment(matches)
    }
}

fn parentage() -> Vec<Parentage> {
    if cfg!(target_os = "linux") {
        proc_fs::parentage()
    } else {
        ps::parentage()
    }
}

mod proc_fs {
    use super::*;

    /// One file of each process that kerf may read.
    fn files(name: &'static str) -> impl Iterator<Item = (Pid, String)> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(move |entry| {
            let pid = parse_pid(entry.file_name().to_str()?)?;
            let content = std::fs::read(entry.path().join(name)).ok()?;
            Some((pid, String::from_utf8_lossy(&content).into_owned()))
        })
    }

    pub fn with_environment(matches: impl Fn(&str) -> bool) -> BTreeSet<Pid> {
        files("environ")
            .filter(|(_, environment)| matches(environment))
            .map(|(pid, _)| pid)
            .collect()
    }

    pub fn parentage() -> Vec<Parentage> {
        files("stat")
            .filter_map(|(child, stat)| {
                // The line is `PID (NAME) STATE PARENT ...`, and the name may hold anything.
                let (_, fields) = stat.rsplit_once(')')?;
                let parent = parse_pid(fields.split_whitespace().nth(1)?)?;
                Some(Parentage { child, parent })
            })
            .collect()
    }
}

/// macOS has no `/proc`, but its `ps` can show a process's environment.
mod ps {
    use super::*;

    /// The id of each process, and one more column of `ps`.
    fn column(name: &str) -> Vec<(Pid, String)> {
        let Ok(output) = Command::new("/bin/ps")
            .args(["-axEww", "-o", "pid=", "-o", name])
            .output()
        else {
            return Vec::new();
        };
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter_map(|line| {
                let (pid, rest) = line.trim_start().split_once(' ')?;
                Some((parse_pid(pid)?, rest.trim().to_owned()))
            })
            .collect()
    }

    pub fn with_environment(matches: impl Fn(&str) -> bool) -> BTreeSet<Pid> {
        column("command=")
            .into_iter()
            .filter(|(_, environment)| matches(environment))
            .map(|(pid, _)| pid)
            .collect()
    }

    pub fn parentage() -> Vec<Parentage> {
        column("ppid=")
            .into_iter()
            .filter_map(|(child, parent)| {
                let parent = parse_pid(&parent)?;
                Some(Parentage { child, parent })
            })
            .collect()
    }
}
