//! Empties and removes deleted namespaces on a control plane that kerf started.
//!
//! Kubernetes' controller first pauses for five seconds, so that all of a cluster's API servers
//! learn of the deletion. A local control plane has one, which refuses new objects at once. So kerf
//! does the controller's work without the pause, under the same rule: a namespace goes only when a
//! list of every kind has found nothing in it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::try_join_all;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use crate::cluster::{Age, ApiError, Cluster, Resource, Target, Write};
use crate::object::KubeObject;
use crate::sync::locked;
use crate::value::Value;
use crate::watch::{View, ViewChange};

/// By this time the controller is at work on the namespace, and kerf has nothing to add.
const HAND_OVER: Duration = Duration::from_secs(6);
const ROUND: Duration = Duration::from_secs(10);
const DISCOVERY: Duration = Duration::from_secs(3);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A round costs the same for any number of namespaces. With more than this many, tests are ending
/// all the time, and fewer rounds leave the server to them.
const MANY: usize = 4;

/// The namespaces that one run removes itself, on any of its clusters.
#[derive(Default)]
pub struct QuickRemoval(Mutex<HashMap<String, Worker>>);

struct Worker {
    namespaces: UnboundedSender<Value>,
    task: JoinHandle<()>,
}

impl QuickRemoval {
    /// Takes on a namespace whose deletion has begun, if kerf started its cluster.
    pub fn begin(&self, cluster: &Arc<Cluster>, namespace: &Value) {
        if !super::is_local(cluster) {
            return;
        }
        let mut workers = locked(&self.0);
        let server = cluster.access().server().to_owned();
        let worker = workers.entry(server).or_insert_with(|| {
            let (namespaces, requests) = unbounded_channel();
            let remover = Remover::new(cluster.clone(), Role::AheadOfController);
            Worker {
                namespaces,
                task: tokio::spawn(remover.run(requests)),
            }
        });
        // If the task has gone, the controller still does the work.
        let _ = worker.namespaces.send(namespace.clone());
    }

    /// Ends the work, after a last look for objects that slipped into the removed namespaces.
    pub async fn finish(&self) {
        let workers = std::mem::take(&mut *locked(&self.0));
        for Worker { namespaces, task } in workers.into_values() {
            drop(namespaces);
            let _ = timeout(DISCOVERY, task).await;
        }
    }
}

/// Removes every deleted namespace, for a control plane with no controller manager. It never ends.
pub async fn stand_in_for_controller(cluster: Arc<Cluster>) {
    let (namespaces, requests) = unbounded_channel();
    let remover = Remover::new(cluster.clone(), Role::InPlaceOfController);
    let following = async {
        loop {
            let renewal = Instant::now() + Duration::from_secs(3600);
            let mut view = View::new(&cluster, all_namespaces(), renewal);
            while let Ok(Some(changes)) = view.next().await {
                for change in changes {
                    if let ViewChange::Present(namespace) = change
                        && awaits_emptying(&namespace)
                    {
                        let _ = namespaces.send(namespace);
                    }
                }
            }
            sleep(LONGEST_PAUSE).await;
        }
    };
    tokio::join!(remover.run(requests), following);
}

fn all_namespaces() -> Target {
    Target::all(Resource::core("Namespace"), None)
}

fn awaits_emptying(namespace: &Value) -> bool {
    !namespace["metadata"]["deletionTimestamp"].is_null()
        && namespace["spec"]["finalizers"].items().iter().any(is_ours)
}

fn is_ours(finalizer: &Value) -> bool {
    finalizer.text() == "kubernetes"
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    AheadOfController,
    InPlaceOfController,
}

struct Pending {
    uid: String,
    since: Instant,
}

/// An object in a namespace, with its metadata alone.
struct Content {
    target: Target,
    object: Value,
}

struct Remover {
    cluster: Arc<Cluster>,
    role: Role,
    /// By name.
    pending: HashMap<String, Pending>,
    removed: HashSet<String>,
    /// The namespaced kinds. `None` until they have been asked for since the last namespace came.
    kinds: Option<Vec<Arc<Resource>>>,
}

impl Remover {
    fn new(cluster: Arc<Cluster>, role: Role) -> Self {
        Self {
            cluster,
            role,
            pending: HashMap::new(),
            removed: HashSet::new(),
            kinds: None,
        }
    }

    async fn run(mut self, mut requests: UnboundedReceiver<Value>) {
        let mut pause = Duration::ZERO;
        loop {
            let wait = if self.pending.is_empty() {
                Duration::MAX
            } else {
                pause
            };
            match timeout(wait, requests.recv()).await {
                Ok(Some(namespace)) => {
                    self.add(&namespace);
                    pause = Duration::ZERO;
                }
                Ok(None) => break,
                Err(_) => pause = (pause * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
            }
            if self.pending.len() + requests.len() > MANY {
                sleep(LONGEST_PAUSE).await;
            }
            while let Ok(namespace) = requests.try_recv() {
                self.add(&namespace);
            }
            // The next round tries again, and whoever waits for the namespace reports what holds it.
            let _ = self.round().await;
            if self.role == Role::AheadOfController {
                self.pending
                    .retain(|_, pending| pending.since.elapsed() < HAND_OVER);
            }
        }
        let _ = self.delete_stragglers().await;
    }

    fn add(&mut self, namespace: &Value) {
        let pending = Pending {
            uid: namespace.uid().to_owned(),
            since: Instant::now(),
        };
        self.pending.insert(namespace.name().to_owned(), pending);
        self.kinds = None;
    }

    /// Deletes what the pending namespaces hold, and removes those that hold nothing.
    async fn round(&mut self) -> Result<(), ApiError> {
        let deadline = Instant::now() + ROUND;
        let names: HashSet<String> = self.pending.keys().cloned().collect();
        let contents = self.contents(&names, deadline).await?;
        let advancing = names.iter().map(|name| {
            let held = contents.get(name).map_or(&[][..], Vec::as_slice);
            self.advance(name, held, deadline)
        });
        let outcomes = futures::future::join_all(advancing).await;
        for (name, outcome) in names.into_iter().zip(outcomes) {
            if matches!(outcome, Ok(true)) {
                self.pending.remove(&name);
                self.removed.insert(name);
            }
        }
        Ok(())
    }

    /// Says whether the namespace needs nothing more.
    async fn advance(
        &self,
        name: &str,
        held: &[Content],
        deadline: Instant,
    ) -> Result<bool, ApiError> {
        // This read comes after the lists. If it finds the same namespace, what they found cannot
        // belong to a new one of that name.
        let target = all_namespaces().named(name);
        let namespace = self.cluster.get(&target, deadline).await?;
        let Some(namespace) = namespace
            .filter(|namespace| namespace.uid() == self.pending[name].uid)
            .filter(awaits_emptying)
        else {
            return Ok(true);
        };
        if !held.is_empty() {
            self.delete(held, deadline).await?;
            return Ok(false);
        }
        let finalizers = namespace["spec"]["finalizers"].items().iter();
        let others: Value = finalizers.filter(|name| !is_ours(name)).cloned().collect();
        let write = Write {
            subresource: Some("finalize"),
            ..Write::by(deadline)
        };
        let emptied = namespace.with(&["spec", "finalizers"], others);
        self.cluster.replace(&target, &emptied, write).await?;
        Ok(true)
    }

    /// A create that was admitted before its namespace was deleted, and then held up, as by a slow
    /// webhook, can be stored after the last list.
    async fn delete_stragglers(&mut self) -> Result<(), ApiError> {
        let deadline = Instant::now() + ROUND;
        let removed = std::mem::take(&mut self.removed);
        if removed.is_empty() {
            return Ok(());
        }
        for (name, held) in self.contents(&removed, deadline).await? {
            let namespace = all_namespaces().named(&name);
            if self.cluster.get(&namespace, deadline).await?.is_none() {
                self.delete(&held, deadline).await?;
            }
        }
        Ok(())
    }

    async fn delete(&self, held: &[Content], deadline: Instant) -> Result<(), ApiError> {
        let deletions = held
            .iter()
            // With no grace period left, an object waits only for its finalizers.
            .filter(|content| {
                content.object["metadata"]["deletionGracePeriodSeconds"].as_i64() != Some(0)
            })
            .map(|content| {
                self.cluster
                    .delete_now(&content.target, content.object.uid(), deadline)
            });
        try_join_all(deletions).await.map(drop)
    }

    /// What these namespaces hold, by namespace. One that holds nothing has no entry.
    async fn contents(
        &mut self,
        names: &HashSet<String>,
        deadline: Instant,
    ) -> Result<HashMap<String, Vec<Content>>, ApiError> {
        let kinds = match self.kinds.clone() {
            Some(kinds) => kinds,
            None => self.discover().await?,
        };
        let only = names.iter().next().filter(|_| names.len() == 1);
        let targets: Vec<Target> = kinds
            .iter()
            .map(|kind| Target::all(kind.clone(), only.map(String::as_str)))
            .collect();
        let listing = targets
            .iter()
            .map(|target| self.cluster.list_metadata(target, deadline));
        let lists = try_join_all(listing).await?;

        let mut contents: HashMap<String, Vec<Content>> = HashMap::new();
        for (kind, list) in kinds.iter().zip(lists) {
            for object in list.items {
                if let Some(name) = object.namespace().and_then(|name| names.get(name)) {
                    let target = Target::of(kind.clone(), &object);
                    let held = contents.entry(name.clone()).or_default();
                    held.push(Content { target, object });
                }
            }
        }
        self.kinds = Some(kinds);
        Ok(contents)
    }

    async fn discover(&self) -> Result<Vec<Arc<Resource>>, ApiError> {
        let deadline = Instant::now() + DISCOVERY;
        let mut catalogue = self.cluster.catalogue(Age::Fresh, deadline).await?;
        // An API that does not answer may hold objects, and the controller knows what to say of
        // that. With no controller, no Pod can be serving one.
        if self.role == Role::AheadOfController
            && let Some((_, error)) = catalogue.silent.pop()
        {
            return Err(error);
        }
        catalogue.kinds.retain(|kind| kind.namespaced);
        Ok(catalogue.kinds)
    }
}
