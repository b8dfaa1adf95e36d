//! A control plane on loopback: etcd, kube-apiserver, kube-controller-manager and perhaps the
//! simulated node, in one process group.
//!
//! Each server holds a lock on its log for as long as it lives. So any later kerf can tell which
//! are alive, and that the group's number is still theirs.

mod arguments;
mod credentials;
mod start;

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use tokio::time::{Instant, sleep};

use super::Kubernetes;
use super::programs::{self, Program};
use super::store::{Setup, Stored};
use crate::source::Diagnostic;
use crate::spec::LocalNodes;
pub use start::start;

#[derive(Clone, Debug, Default)]
pub struct LocalOptions {
    /// `None` for the user's own API server, or else the default.
    pub kubernetes: Option<Kubernetes>,
    /// `None` leaves it to the configuration.
    pub nodes: Option<LocalNodes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Server {
    Etcd,
    Api,
    Controllers,
    Node,
}

impl Server {
    const ALL: [Self; 4] = [Self::Etcd, Self::Api, Self::Controllers, Self::Node];

    fn name(self) -> &'static str {
        match self {
            Self::Etcd => Program::Etcd.name(),
            Self::Api => Program::ApiServer.name(),
            Self::Controllers => Program::ControllerManager.name(),
            Self::Node => "simulated-node",
        }
    }

    fn log(self, cluster: &Stored) -> PathBuf {
        cluster.folder.join(format!("{}.log", self.name()))
    }

    fn is_alive(self, cluster: &Stored) -> bool {
        File::open(self.log(cluster))
            .is_ok_and(|log| matches!(log.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn belongs_to(self, cluster: &Stored) -> bool {
        match self {
            Self::Etcd | Self::Api => true,
            Self::Controllers => has_controllers(cluster),
            Self::Node => nodes(cluster) == LocalNodes::Simulated,
        }
    }
}

pub fn setup(options: &LocalOptions) -> Setup {
    Setup::Local {
        assets: programs::assets().map(|folder| folder.display().to_string()),
        kubernetes: options.kubernetes.map(|version| version.to_string()),
        nodes: options.nodes.unwrap_or_default(),
    }
}

/// A folder that holds kubectl and nothing else, so that it hides nothing else on a script's PATH.
pub fn tools(cluster: &Stored) -> PathBuf {
    cluster.folder.join("bin")
}

fn nodes(cluster: &Stored) -> LocalNodes {
    match cluster.record.setup {
        Setup::Local { nodes, .. } => nodes,
        Setup::Kind { .. } => LocalNodes::None,
    }
}

fn pid_namespace() -> Option<String> {
    let link = std::fs::read_link("/proc/self/ns/pid").ok()?;
    Some(link.display().to_string())
}

pub fn has_controllers(cluster: &Stored) -> bool {
    let processes = cluster.record.processes.as_ref();
    processes.is_some_and(|processes| processes.controllers)
}

pub fn without_controllers() -> Diagnostic {
    Diagnostic::warning("this control plane has no controller manager, so tests with `requires.controllers` are skipped")
        .detail("Deployments, Jobs and the like will make no Pods, and namespaces will get no default ServiceAccount.")
        .detail("Deleting an owner will not delete what it owns, and foreground and orphan deletions will not end.")
        .help("put kube-controller-manager on PATH or in KUBEBUILDER_ASSETS, or use --on kind")
}

/// Whether every server that was started is still alive.
pub fn is_whole(cluster: &Stored) -> bool {
    Server::ALL
        .into_iter()
        .filter(|server| server.belongs_to(cluster))
        .all(|server| server.is_alive(cluster))
}

/// Kills the servers and waits for their end. They have nothing to save, and an orderly stop takes
/// seconds.
pub async fn stop(cluster: &Stored) -> Result<(), Diagnostic> {
    let Some(processes) = &cluster.record.processes else {
        return Ok(());
    };
    let group = processes.group;
    // The locks on their logs tell of servers that another kerf started. Our own children are found
    // even if someone has removed the logs.
    let is_any_alive = || {
        (group > 1 && has_living_children(group))
            || Server::ALL.iter().any(|server| server.is_alive(cluster))
    };
    if !is_any_alive() {
        return Ok(());
    }
    let failed = |why: &str| {
        let name = &cluster.record.name;
        Diagnostic::error(format!("cannot stop the cluster {name}: {why}"))
    };
    if processes.pid_namespace != pid_namespace() || group <= 1 {
        return Err(failed("it was started in another container"));
    }
    let _ = killpg(Pid::from_raw(group), Signal::SIGKILL);
    let deadline = Instant::now() + Duration::from_secs(30);
    while is_any_alive() {
        if Instant::now() > deadline {
            return Err(failed(&format!("process group {group} outlived SIGKILL")));
        }
        sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}

/// Reaps this process's dead children in the group. A kept cluster's servers are not its children.
fn has_living_children(group: i32) -> bool {
    loop {
        match waitpid(Pid::from_raw(-group), Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}
