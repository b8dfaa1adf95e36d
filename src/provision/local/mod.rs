//! A control plane on loopback: etcd, kube-apiserver and kube-controller-manager, in one process
//! group.
//!
//! Each program holds a lock on its log for as long as it lives. So any later kerf can tell which
//! are alive, and that the group's number is still theirs.

mod arguments;
mod credentials;
pub mod namespaces;

use std::fs::{File, TryLockError};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};

use super::guard::Guard;
use super::programs::{self, Program, Programs};
use super::store::{Processes, Setup, Stored};
use super::{cannot, last_lines, progress};
use crate::cluster::{Cluster, Request};
use crate::source::Diagnostic;
use arguments::Ports;

const SERVERS: [Program; 3] = [
    Program::Etcd,
    Program::ApiServer,
    Program::ControllerManager,
];
/// Far longer than a start takes, for a machine that is busy with other things.
const PATIENCE: Duration = Duration::from_secs(180);
const GLANCE: Duration = Duration::from_millis(25);

pub fn setup() -> Setup {
    Setup::Local {
        assets: programs::assets().map(|folder| folder.display().to_string()),
    }
}

/// A folder that holds kubectl and nothing else, so that it hides nothing else on a script's PATH.
pub fn tools(cluster: &Stored) -> PathBuf {
    cluster.folder.join("bin")
}

pub async fn start(
    cluster: &mut Stored,
    guard: &mut Guard,
    notes: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let programs = programs::obtain(notes).await?;
    let _progress = progress::waiting(format!(
        "Starting a local control plane, Kubernetes {}",
        programs.api_server.version
    ));
    let tools = tools(cluster);
    std::fs::create_dir(&tools)
        .and_then(|()| {
            programs
                .kubectl
                .iter()
                .try_for_each(|path| std::os::unix::fs::symlink(path, tools.join("kubectl")))
        })
        .map_err(cannot(format!("create {}", tools.display())))?;
    // Another process can take a port between its being chosen and its being used.
    let mut attempts = 1..3;
    loop {
        let starting = Starting {
            cluster: &mut *cluster,
            guard: &mut *guard,
            programs: &programs,
            children: Vec::new(),
        };
        match starting.run().await {
            Err(problem) if lost_a_port(&problem) && attempts.next().is_some() => {
                stop(cluster).await?;
                cluster.record.processes = None;
                let _ = std::fs::remove_dir_all(cluster.folder.join("etcd-data"));
            }
            outcome => return outcome,
        }
    }
}

fn lost_a_port(problem: &Diagnostic) -> bool {
    problem
        .details
        .iter()
        .any(|line| line.contains("address already in use"))
}

struct Starting<'a> {
    cluster: &'a mut Stored,
    guard: &'a mut Guard,
    programs: &'a Programs,
    children: Vec<(Program, Child)>,
}

impl Starting<'_> {
    async fn run(mut self) -> Result<(), Diagnostic> {
        let programs = self.programs;
        let ports = free_ports().map_err(cannot("find free ports on 127.0.0.1"))?;
        let files = credentials::files(&self.cluster.record.name, &arguments::url(ports.api));
        for (name, content) in files.map_err(cannot("make certificates"))? {
            self.cluster.write(&name, content)?;
        }
        let api = self.cluster.connect()?;

        self.spawn(
            Program::Etcd,
            &programs.etcd.path,
            arguments::etcd(&programs.etcd.version, ports),
        )?;
        // An API server that is refused by etcd waits a second before it tries again.
        self.until(listens(ports.etcd)).await?;
        self.spawn(
            Program::ApiServer,
            &programs.api_server.path,
            arguments::api_server(programs, ports),
        )?;
        self.until(listens(ports.api)).await?;
        self.until(serves(&api, "/readyz")).await?;
        self.until(serves(&api, "/api/v1/namespaces/default"))
            .await?;
        if let Some(path) = &programs.controller_manager {
            self.spawn(
                Program::ControllerManager,
                path,
                arguments::controller_manager(),
            )?;
            self.until(serves(
                &api,
                "/api/v1/namespaces/default/serviceaccounts/default",
            ))
            .await?;
        }
        Ok(())
    }

    fn spawn(
        &mut self,
        program: Program,
        path: &Path,
        arguments: Vec<String>,
    ) -> Result<(), Diagnostic> {
        let group = self
            .cluster
            .record
            .processes
            .as_ref()
            .map(|processes| processes.group);
        let spawning = || {
            let log = File::options()
                .create(true)
                .write(true)
                .truncate(true)
                .mode(0o600)
                .open(log(self.cluster, program))?;
            log.lock()?;
            let mut command = Command::new(path);
            // etcd refuses to start if a variable sets what a flag sets.
            for (name, _) in std::env::vars_os()
                .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ETCD_"))
            {
                command.env_remove(name);
            }
            if cfg!(target_arch = "aarch64") {
                command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
            }
            command
                .args(arguments)
                .current_dir(&self.cluster.folder)
                .process_group(group.unwrap_or(0));
            command
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log)
                .spawn()
        };
        let child = spawning().map_err(cannot(format!("start {}", path.display())))?;
        let leader = child.id().cast_signed();
        self.children.push((program, child));
        if group.is_none() {
            self.guard.watch(leader);
            let controllers = self.programs.controller_manager.is_some();
            self.cluster.record.processes = Some(Processes {
                group: leader,
                pid_namespace: pid_namespace(),
                controllers,
            });
            self.cluster.save()?;
        }
        Ok(())
    }

    /// Waits for the program that was started last to be `ready`, unless any of them ends first.
    async fn until(&mut self, ready: impl Future<Output = ()>) -> Result<(), Diagnostic> {
        let deadline = Instant::now() + PATIENCE;
        tokio::pin!(ready);
        while timeout(GLANCE, &mut ready).await.is_err() {
            let ended = self
                .children
                .iter_mut()
                .find_map(|(program, child)| Some((*program, child.try_wait().ok()??)));
            let (program, what) = match (ended, self.children.last()) {
                (Some((program, status)), _) => (program, format!("ended ({status})")),
                (None, Some(&(program, _))) if Instant::now() > deadline => (
                    program,
                    format!("was not ready after {}", crate::clock::brief(PATIENCE)),
                ),
                _ => continue,
            };
            let output = std::fs::read(log(self.cluster, program)).unwrap_or_default();
            return Err(Diagnostic::error(format!(
                "cannot start a local control plane: {} {what}",
                program.name()
            ))
            .details(last_lines(&String::from_utf8_lossy(&output))));
        }
        Ok(())
    }
}

async fn listens(port: u16) {
    while TcpStream::connect((Ipv4Addr::LOCALHOST, port))
        .await
        .is_err()
    {
        sleep(GLANCE).await;
    }
}

async fn serves(api: &Cluster, path: &str) {
    while api
        .send(&Request::get(path), Instant::now() + PATIENCE)
        .await
        .is_err()
    {
        sleep(GLANCE).await;
    }
}

fn free_ports() -> io::Result<Ports> {
    let listen = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    let api = listen()?;
    let etcd = listen()?;
    let peer = listen()?;
    Ok(Ports {
        api: api.local_addr()?.port(),
        etcd: etcd.local_addr()?.port(),
        etcd_peer: peer.local_addr()?.port(),
    })
}

fn log(cluster: &Stored, program: Program) -> PathBuf {
    cluster.folder.join(format!("{}.log", program.name()))
}

fn is_alive(cluster: &Stored, program: Program) -> bool {
    File::open(log(cluster, program))
        .is_ok_and(|log| matches!(log.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn pid_namespace() -> Option<String> {
    std::fs::read_link("/proc/self/ns/pid")
        .ok()
        .map(|link| link.display().to_string())
}

pub fn has_controllers(cluster: &Stored) -> bool {
    cluster
        .record
        .processes
        .as_ref()
        .is_some_and(|processes| processes.controllers)
}

/// Whether every program that was started is still alive.
pub fn is_whole(cluster: &Stored) -> bool {
    let mut started = SERVERS
        .into_iter()
        .filter(|&program| program != Program::ControllerManager || has_controllers(cluster));
    started.all(|program| is_alive(cluster, program))
}

/// Kills the programs and waits for their end. They have nothing to save, and an orderly stop takes
/// seconds.
pub async fn stop(cluster: &Stored) -> Result<(), Diagnostic> {
    let Some(Processes {
        group,
        pid_namespace: theirs,
        ..
    }) = &cluster.record.processes
    else {
        return Ok(());
    };
    let any_alive = || {
        SERVERS
            .into_iter()
            .any(|program| is_alive(cluster, program))
    };
    let failed = |why: &str| {
        Diagnostic::error(format!(
            "cannot stop the cluster {}: {why}",
            cluster.record.name
        ))
    };
    if !any_alive() {
        return Ok(());
    }
    if *theirs != pid_namespace() || *group <= 1 {
        return Err(failed("it was started in another container"));
    }
    let _ = killpg(Pid::from_raw(*group), Signal::SIGKILL);
    // Those that this process started are reaped. For others, the call fails.
    let is_unreaped = || loop {
        match waitpid(Pid::from_raw(-group), Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    };
    let deadline = Instant::now() + Duration::from_secs(30);
    while is_unreaped() || any_alive() {
        if Instant::now() > deadline {
            return Err(failed(&format!("process group {group} outlived SIGKILL")));
        }
        sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}
