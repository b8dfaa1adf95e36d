//! The node's process: it registers the Node, watches every Pod, and gives each a task that makes
//! its moves.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{self, Write as _};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::control::{ANNOTATION, Address, Listener, RuleBook};
use super::moves::{Goal, Move, is_gated, next_move};
use super::rules::Rules;
use super::status::{HOST_IP, StatusWriter};
use crate::cluster::{ApiError, Cluster, PatchKind, Resource, Target, Write};
use crate::object::{KubeObject, SIMULATED_NODE};
use crate::source::Diagnostic;
use crate::value::{Value, value};
use crate::watch::{View, ViewChange};

const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 3600);
const REQUEST: Duration = Duration::from_secs(60);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(250);
/// How many addresses after the node's own go to Pods. They all lie in 198.18.0.0/15.
const POD_ADDRESSES: u32 = 130_000;

/// Plays the node until the process is killed.
pub async fn serve(cluster: Arc<Cluster>) -> Result<Infallible, Diagnostic> {
    let cannot_listen = |error| Diagnostic::error(format!("cannot listen for tests: {error}"));
    let listener = Listener::bind().await.map_err(cannot_listen)?;
    register(&cluster, &listener.address)
        .await
        .map_err(|error| Diagnostic::error(format!("cannot register the Node: {error}")))?;
    let book = Arc::new(RuleBook::default());
    let mut pods = Pods {
        cluster,
        book: book.clone(),
        tasks: HashMap::new(),
        addresses_given: 0,
    };
    tokio::select! {
        error = listener.serve(book) => Err(cannot_listen(error)),
        never = pods.follow() => Ok(never),
    }
}

/// The Node has no address, so the API server does not try to reach a kubelet for logs.
async fn register(cluster: &Cluster, address: &Address) -> Result<(), ApiError> {
    let deadline = Instant::now() + REQUEST;
    let version = cluster.version(deadline).await?;
    let now = format!("{:.0}", Timestamp::now());
    let capacity =
        value!({"cpu": "1k", "memory": "1Ti", "ephemeral-storage": "1Ti", "pods": "100k"});
    let node = value!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": SIMULATED_NODE,
            "labels": {"kubernetes.io/hostname": SIMULATED_NODE, "kubernetes.io/os": "linux"},
        },
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "nodeInfo": {"kubeletVersion": version["gitVersion"], "operatingSystem": "linux"},
            "conditions": [{
                "type": "Ready",
                "status": "True",
                "reason": "KubeletReady",
                "lastHeartbeatTime": now,
                "lastTransitionTime": now,
            }],
        },
    });
    let target = super::target();
    cluster.create(&target, &node, Write::by(deadline)).await?;
    // Admission taints each new Node as not ready.
    let open = value!({
        "metadata": {"annotations": {ANNOTATION: value!(address).to_string()}},
        "spec": {"taints": null},
    });
    cluster
        .patch(&target, PatchKind::Merge, &open, Write::by(deadline))
        .await?;
    Ok(())
}

/// Whether the node that this is the Node object of takes rules.
pub fn is_registered(node: &Value) -> bool {
    node["metadata"]["annotations"].get(ANNOTATION).is_some()
}

fn target_of(pod: &Value) -> Target {
    Target::of(Resource::core("Pod"), pod)
}

struct Pods {
    cluster: Arc<Cluster>,
    book: Arc<RuleBook>,
    /// By path, each Pod's latest version for its task, which ends when the entry goes.
    tasks: HashMap<String, watch::Sender<Value>>,
    addresses_given: u32,
}

impl Pods {
    async fn follow(&mut self) -> Infallible {
        loop {
            let all = Target::all(Resource::core("Pod"), None);
            let mut view = View::new(&self.cluster, all, Instant::now() + FOR_EVER);
            while let Ok(Some(changes)) = view.next().await {
                for change in changes {
                    match change {
                        ViewChange::Present(pod) => self.hand_over(pod),
                        ViewChange::Deleted(pod) | ViewChange::Unselected(pod) => {
                            self.tasks.remove(&target_of(&pod).path());
                        }
                    }
                }
            }
            self.tasks.clear();
            sleep(PAUSE_AFTER_ERROR).await;
        }
    }

    fn hand_over(&mut self, pod: Value) {
        let path = target_of(&pod).path();
        let is_same_pod = |versions: &&watch::Sender<Value>| versions.borrow().uid() == pod.uid();
        if let Some(versions) = self.tasks.get(&path).filter(is_same_pod) {
            versions.send_replace(pod);
            return;
        }
        let (sender, versions) = watch::channel(pod.clone());
        self.tasks.insert(path, sender);
        self.addresses_given = self.addresses_given % POD_ADDRESSES + 1;
        let task = PodTask {
            cluster: self.cluster.clone(),
            book: self.book.clone(),
            rules: self.book.rules.subscribe(),
            versions,
            pod,
            ip: Ipv4Addr::from_bits(HOST_IP.to_bits() + self.addresses_given),
            arrived: None,
            last_write: Instant::now(),
        };
        tokio::spawn(task.run());
    }
}

struct PodTask {
    cluster: Arc<Cluster>,
    book: Arc<RuleBook>,
    rules: watch::Receiver<Rules>,
    versions: watch::Receiver<Value>,
    /// The newest version known, from the watch or from a write's answer.
    pod: Value,
    ip: Ipv4Addr,
    /// When it was first seen with no scheduling gate.
    arrived: Option<Instant>,
    last_write: Instant,
}

impl PodTask {
    async fn run(mut self) {
        loop {
            let alarm = self.advance().await;
            tokio::select! {
                changed = self.versions.changed() => if changed.is_err() { return },
                Ok(()) = self.rules.changed() => {}
                () = sleep_until(alarm.unwrap_or_else(Instant::now)), if alarm.is_some() => {}
            }
            let latest = self.versions.borrow_and_update().clone();
            if latest.revision() > self.pod.revision() {
                self.pod = latest;
            }
        }
    }

    /// Makes every move that can be made now. Gives the time to look again even if nothing changes.
    async fn advance(&mut self) -> Option<Instant> {
        if is_gated(&self.pod) {
            return None;
        }
        let arrived = *self.arrived.get_or_insert_with(Instant::now);
        loop {
            let _in_use = self.book.in_use.read().await;
            let goal = self.rules.borrow_and_update().goal_for(&self.pod, arrived);
            let due = match goal {
                Goal::Now(_) => None,
                Goal::Later(_, due) => Some(due),
            };
            let writer = StatusWriter {
                pod: &self.pod,
                pod_ip: self.ip,
                now: Timestamp::now(),
            };
            let next = match next_move(&writer, goal) {
                None => return due,
                Some(Move::Restart { back_off, .. }) if self.last_write.elapsed() < back_off => {
                    return Some(self.last_write + back_off);
                }
                Some(next) => next,
            };
            match self.make(next).await {
                Ok(Some(stored)) if stored.revision() > self.pod.revision() => {
                    self.pod = stored;
                    self.last_write = Instant::now();
                }
                // The watch brings the outcome, or the version that got in first.
                Ok(_) => return due,
                Err(error) if error.is_conflict() || error.is_not_found() => return due,
                Err(error) => {
                    let _ = writeln!(io::stderr(), "cannot write {}: {error}", self.pod.title());
                    return Some(Instant::now() + PAUSE_AFTER_ERROR);
                }
            }
        }
    }

    /// Gives the Pod as stored, where the server answers with it.
    async fn make(&self, next: Move) -> Result<Option<Value>, ApiError> {
        let deadline = Instant::now() + REQUEST;
        let target = target_of(&self.pod);
        match next {
            Move::Bind => {
                self.cluster
                    .bind(&self.pod, SIMULATED_NODE, deadline)
                    .await?;
                Ok(None)
            }
            Move::WriteStatus(status) | Move::Restart { status, .. } => {
                // The server keeps the field managers that it has, and need not be sent them.
                let pod = self.pod.without(&["metadata", "managedFields"]);
                let pod = pod.with(&["status"], status);
                self.cluster
                    .update_status(&target, &pod, deadline)
                    .await
                    .map(Some)
            }
            Move::FinishDeletion => {
                self.cluster
                    .delete_now(&target, self.pod.uid(), deadline)
                    .await?;
                Ok(None)
            }
        }
    }
}
