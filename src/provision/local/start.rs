//! Starts the servers of a local control plane in order, and waits until each is ready.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};

use super::arguments::{self, Ports};
use super::{LocalOptions, Server, credentials, nodes, pid_namespace, stop, tools};
use crate::cluster::{Cluster, Request};
use crate::node;
use crate::process;
use crate::provision::guard::Guard;
use crate::provision::programs::{self, Programs};
use crate::provision::store::{Processes, Stored};
use crate::provision::{cannot, last_lines, progress};
use crate::source::Diagnostic;

/// Far longer than a start takes, for a machine that is busy with other things.
const LONGEST_START: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(20);
/// Another process can take a port between its being chosen and its being used.
const ATTEMPTS: usize = 3;

enum StartError {
    PortTaken(Diagnostic),
    Other(Diagnostic),
}

impl From<Diagnostic> for StartError {
    fn from(problem: Diagnostic) -> Self {
        Self::Other(problem)
    }
}

pub async fn start(
    cluster: &mut Stored,
    options: &LocalOptions,
    guard: &mut Guard,
    notes: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let programs = programs::obtain(options.kubernetes, notes).await?;
    let _progress = progress::waiting(format!(
        "Starting a local control plane, Kubernetes {}",
        programs.api_server.version
    ));
    let tools = tools(cluster);
    link_kubectl(&programs, &tools).map_err(cannot(format!("create {}", tools.display())))?;
    let mut attempt = 1;
    loop {
        let starting = Starting {
            cluster: &mut *cluster,
            guard: &mut *guard,
            programs: &programs,
            children: Vec::new(),
        };
        match starting.run().await {
            Ok(()) => return Ok(()),
            Err(StartError::PortTaken(_)) if attempt < ATTEMPTS => attempt += 1,
            Err(StartError::PortTaken(problem) | StartError::Other(problem)) => {
                return Err(problem);
            }
        }
        stop(cluster).await?;
        cluster.record.processes = None;
        let _ = tokio::fs::remove_dir_all(cluster.folder.join("etcd-data")).await;
    }
}

fn link_kubectl(programs: &Programs, tools: &Path) -> io::Result<()> {
    std::fs::create_dir(tools)?;
    match &programs.kubectl {
        Some(kubectl) => std::os::unix::fs::symlink(kubectl, tools.join("kubectl")),
        None => Ok(()),
    }
}

struct Starting<'a> {
    cluster: &'a mut Stored,
    guard: &'a mut Guard,
    programs: &'a Programs,
    children: Vec<(Server, Child)>,
}

impl Starting<'_> {
    async fn run(mut self) -> Result<(), StartError> {
        let programs = self.programs;
        let ports = free_ports().map_err(cannot("find free ports on 127.0.0.1"))?;
        let files = credentials::files(&self.cluster.record.name, &arguments::url(ports.api));
        for (name, content) in files.map_err(cannot("make certificates"))? {
            self.cluster.write(&name, content)?;
        }
        let api = self.cluster.connect()?;

        let flags = arguments::etcd(&programs.etcd.version, ports);
        self.spawn(Server::Etcd, &programs.etcd.path, flags)?;
        // An API server that is refused by etcd waits a second before it tries again.
        self.until(Server::Etcd, listens(ports.etcd)).await?;

        let flags = arguments::api_server(programs, ports);
        self.spawn(Server::Api, &programs.api_server.path, flags)?;
        self.until(Server::Api, listens(ports.api)).await?;
        self.until(Server::Api, serves(&api, "/readyz")).await?;

        if let Some(path) = &programs.controller_manager {
            let flags = arguments::controller_manager(nodes(self.cluster));
            self.spawn(Server::Controllers, path, flags)?;
        }
        self.until(Server::Api, serves(&api, "/api/v1/namespaces/default"))
            .await?;
        if Server::Node.belongs_to(self.cluster) {
            let kerf = std::env::current_exe().map_err(cannot("find kerf's own program"))?;
            self.spawn(Server::Node, &kerf, arguments::simulated_node())?;
            self.until(Server::Node, has_node(&api)).await?;
        }
        if Server::Controllers.belongs_to(self.cluster) {
            let account = "/api/v1/namespaces/default/serviceaccounts/default";
            self.until(Server::Controllers, serves(&api, account))
                .await?;
        }
        Ok(())
    }

    /// The first server leads the process group, which is recorded and guarded from then on.
    fn spawn(&mut self, server: Server, path: &Path, flags: Vec<String>) -> Result<(), Diagnostic> {
        let processes = self.cluster.record.processes.as_ref();
        let group = processes.map(|processes| processes.group);
        let mut command = Command::new(path);
        command.args(flags).current_dir(&self.cluster.folder);
        if server == Server::Etcd {
            prepare_etcd(&mut command);
        }
        let child = locked_log(&server.log(self.cluster))
            .and_then(|log| process::spawn_detached(command, log, group))
            .map_err(cannot(format!("start {}", path.display())))?;
        let id = child.id().cast_signed();
        self.children.push((server, child));
        if group.is_none() {
            self.guard.watch(id);
            self.cluster.record.processes = Some(Processes {
                group: id,
                pid_namespace: pid_namespace(),
                controllers: self.programs.controller_manager.is_some(),
            });
            self.cluster.save()?;
        }
        Ok(())
    }

    /// Waits for the server to be `ready`, unless any server ends first.
    async fn until(
        &mut self,
        awaited: Server,
        ready: impl Future<Output = ()>,
    ) -> Result<(), StartError> {
        let deadline = Instant::now() + LONGEST_START;
        tokio::pin!(ready);
        while timeout(POLL, &mut ready).await.is_err() {
            for (server, child) in &mut self.children {
                if let Ok(Some(status)) = child.try_wait() {
                    return Err(failure(self.cluster, *server, &format!("ended ({status})")));
                }
            }
            if Instant::now() > deadline {
                let what = format!("was not ready after {}", crate::clock::brief(LONGEST_START));
                return Err(failure(self.cluster, awaited, &what));
            }
        }
        Ok(())
    }
}

fn failure(cluster: &Stored, server: Server, what: &str) -> StartError {
    let log = std::fs::read(server.log(cluster)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let message = format!(
        "cannot start a local control plane: {} {what}",
        server.name()
    );
    let problem = Diagnostic::error(message).details(last_lines(&log));
    if log.contains("address already in use") {
        StartError::PortTaken(problem)
    } else {
        StartError::Other(problem)
    }
}

fn locked_log(path: &Path) -> io::Result<File> {
    let log = File::options()
        .create(true)
        .write(true)
        .truncate(true)
        .mode(0o600)
        .open(path)?;
    log.lock()?;
    Ok(log)
}

fn prepare_etcd(command: &mut Command) {
    // etcd refuses to start if a variable sets what a flag sets.
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"ETCD_") {
            command.env_remove(name);
        }
    }
    if cfg!(target_arch = "aarch64") {
        command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
}

async fn listens(port: u16) {
    let address = (Ipv4Addr::LOCALHOST, port);
    while TcpStream::connect(address).await.is_err() {
        sleep(POLL).await;
    }
}

/// A request that gets a 500 is repeated with growing pauses until its deadline. Short deadlines
/// keep those pauses short, and grow only for a server that is too slow to answer within them.
async fn serves(api: &Cluster, path: &str) {
    let mut allowed = 4 * POLL;
    while let Err(error) = api
        .send(&Request::get(path), Instant::now() + allowed)
        .await
    {
        if error.code().is_none() {
            allowed = (allowed + allowed / 4).min(LONGEST_START);
        }
        sleep(POLL).await;
    }
}

async fn has_node(api: &Cluster) {
    let deadline = Instant::now() + LONGEST_START;
    while !matches!(node::find(api, deadline).await, Ok(Some(node)) if node::is_registered(&node)) {
        sleep(POLL).await;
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
