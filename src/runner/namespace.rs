//! A test's namespace: a new one with a random name, or a named one that goes with its last user if
//! kerf made it. That user may be another run on this machine.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, Semaphore};
use tokio::time::Instant;

use super::Run;
use crate::check;
use crate::cluster::{
    ApiError, Cluster, Deadline, Margins, Resource, Target, Write, one_read_from_now,
};
use crate::event::Kept;
use crate::expr::Language;
use crate::object::KubeObject;
use crate::ownership::{
    CreatedObject, Deletion, Departure, Journal, NamespaceLock, Stuck, await_gone,
};
use crate::provision::QuickRemoval;
use crate::scope::{Limit, Scope};
use crate::source::Diagnostic;
use crate::spec::TimeoutKind;
use crate::sync::locked;
use crate::value::{Value, value};
use crate::yaml::Node;

/// Time enough to read a namespace and to delete it.
const AFTER_AN_OUTAGE: Duration = Duration::from_secs(2);

type Slot = Arc<tokio::sync::Mutex<Tenancy>>;

#[derive(Default)]
pub struct Namespaces {
    /// By server and name.
    named: Mutex<HashMap<(String, String), Slot>>,
    /// The manifest of `--namespace`, which is rendered once.
    pub shared: OnceLock<Value>,
    /// The run's own holds on that namespace, one for each cluster.
    pinned: Mutex<Vec<Lease>>,
    /// Kubernetes empties only a few at a time, so a namespace's timeout starts when it is among
    /// the oldest.
    terminating: OnceLock<Semaphore>,
    pub quick_removal: QuickRemoval,
}

#[derive(Default)]
struct Tenancy {
    users: usize,
    /// `None` if it was there before, or is to stay.
    made: Option<CreatedObject>,
    /// Shows other runs that this one is using it. `None` if they could not know of it.
    lock: Option<NamespaceLock>,
    /// It has been found or created.
    is_open: bool,
    is_pinned: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Its name is random, so nothing else knows of it.
    Exclusive,
    Named,
    /// `--namespace`, which lasts until the run ends.
    WholeRun,
}

/// One use of a namespace.
pub struct Lease {
    pub cluster: Arc<Cluster>,
    pub target: Target,
    pub sharing: Sharing,
    /// The revision of its creation, if this use created it.
    created_at: Option<u64>,
    journal: Option<Arc<Journal>>,
    slot: Slot,
}

/// The namespace that an attempt runs in.
pub struct TestNamespace {
    pub cluster: Arc<Cluster>,
    pub name: String,
    /// No other test uses it.
    pub is_exclusive: bool,
    /// The revision of its creation, if this attempt created it.
    pub created_at: Option<u64>,
    pub will_be_deleted: bool,
}

impl TestNamespace {
    pub fn holds(&self, cluster: &Cluster, target: &Target) -> bool {
        self.cluster.name() == cluster.name() && target.namespace.as_ref() == Some(&self.name)
    }
}

/// A namespace whose deletion has begun. Its name cannot be used again until this is dropped.
pub struct Terminating {
    made: CreatedObject,
    object: Value,
    _turn: OwnedMutexGuard<Tenancy>,
}

pub fn random_name() -> String {
    let word = || (0..5).map(|_| fastrand::lowercase()).collect::<String>();
    format!("chainsaw-{}-{}", word(), word())
}

/// The Namespace to create. A template may rename it.
pub fn manifest(
    name: &str,
    template: Option<&Node>,
    language: Language,
    scope: &Scope,
) -> Result<Value, Diagnostic> {
    let plain = value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let Some(template) = template else {
        return Ok(plain);
    };
    let merged = plain.merged(&check::render(
        template,
        &plain,
        language,
        &scope.bindings.with("namespace", name.into()),
    )?);
    if merged.name().is_empty() {
        let error =
            Diagnostic::error("the template leaves the namespace with no name").at(&template.span);
        return Err(error.help("write a map, in which `metadata.name` is text or is left out"));
    }
    Ok(merged)
}

impl Lease {
    /// Nothing is sent yet. It has to be ended even if [`Self::open`] fails, since a create may
    /// have gone through.
    pub(super) fn new(run: &Run, cluster: Arc<Cluster>, name: &str, sharing: Sharing) -> Self {
        let slot = match sharing {
            Sharing::Exclusive => Slot::default(),
            _ => locked(&run.namespaces.named)
                .entry((cluster.access().server().into(), name.into()))
                .or_default()
                .clone(),
        };
        Self {
            journal: run.journal_for(&cluster),
            cluster,
            target: Target::all(Resource::core("Namespace"), None).named(name),
            sharing,
            created_at: None,
            slot,
        }
    }

    pub fn name(&self) -> &str {
        self.target.name.as_deref().unwrap_or_default()
    }

    /// For one that is open.
    pub fn describe(&self, will_be_deleted: bool) -> TestNamespace {
        TestNamespace {
            cluster: self.cluster.clone(),
            name: self.name().to_owned(),
            is_exclusive: self.sharing == Sharing::Exclusive,
            created_at: self.created_at,
            will_be_deleted,
        }
    }

    pub(super) async fn open(
        &mut self,
        run: &Run,
        manifest: &Value,
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        let mut tenancy = self.slot.clone().lock_owned().await;
        tenancy.users += 1;
        let is_known = tenancy.users > 1 && tenancy.is_open;
        if self.sharing == Sharing::WholeRun && !tenancy.is_pinned {
            tenancy.is_pinned = true;
            tenancy.users += 1;
            let pin = Self::new(run, self.cluster.clone(), self.name(), self.sharing);
            locked(&run.namespaces.pinned).push(pin);
        }
        if is_known {
            return Ok(());
        }
        tenancy.is_open = false;
        if self.sharing == Sharing::Exclusive {
            self.create(&mut tenancy, manifest, scope).await?;
        } else {
            self.join(&mut tenancy, manifest, scope).await?;
        }
        tenancy.is_open = true;
        Ok(())
    }

    /// Finds or creates a namespace that other runs may be using too.
    async fn join(
        &mut self,
        tenancy: &mut Tenancy,
        manifest: &Value,
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        if tenancy.lock.is_none() && self.journal.is_some() {
            let server = self.cluster.access().server();
            let deadline = scope.limit(TimeoutKind::Cleanup, None).deadline();
            // With no state folder there is no lock, and the journal warns of that.
            tenancy.lock = NamespaceLock::join(server, self.name(), deadline)
                .await
                .ok();
        }
        if !self.exists(scope).await? {
            self.create(tenancy, manifest, scope).await?;
        }
        let Some(lock) = &tenancy.lock else {
            return Ok(());
        };
        if let Some(made) = &tenancy.made {
            if let Some(uid) = made.uid()
                && !scope.skip_delete
            {
                lock.note_made(uid).await;
            }
        } else if let Some(uid) = lock.made().await {
            tenancy.made = Some(self.adopt(&uid));
        }
        Ok(())
    }

    /// Shares the duty to delete a namespace that another run made.
    fn adopt(&self, uid: &str) -> CreatedObject {
        let mut made = CreatedObject::new(self.journal.clone(), &self.cluster, &self.target);
        made.confirm_uid(uid);
        made.claim();
        made
    }

    /// One that is being deleted is waited for.
    async fn exists(&self, scope: &Scope) -> Result<bool, Diagnostic> {
        let limit = scope.limit(TimeoutKind::Apply, None);
        match self.cluster.get(&self.target, at_least_a_read(limit)).await {
            Ok(Some(found)) if !found["metadata"]["deletionTimestamp"].is_null() => {
                let limit = scope.limit(TimeoutKind::Cleanup, None);
                let gone = await_gone(&self.cluster, &self.target, found, limit.deadline()).await;
                gone.map(|()| false)
                    .map_err(|stuck| stuck.describe(&self.target, &limit.after()))
            }
            Ok(found) => Ok(found.is_some()),
            // A user with rights inside one namespace often has none on the Namespace itself.
            Err(error) if error.is_forbidden() => Ok(true),
            Err(error) => Err(self.cannot("read", &error, limit)),
        }
    }

    async fn create(
        &mut self,
        tenancy: &mut Tenancy,
        manifest: &Value,
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        let limit = scope.limit(TimeoutKind::Apply, None);
        let made = tenancy.made.get_or_insert_with(|| {
            CreatedObject::new(self.journal.clone(), &self.cluster, &self.target)
        });
        if let Some(journal) = &self.journal
            && !scope.skip_delete
        {
            made.claim();
            journal.flush().await;
        }
        let write = Write::by(at_least_a_read(limit));
        let error = match self.cluster.create(&self.target, manifest, write).await {
            Ok(created) => {
                made.confirm(&created);
                self.created_at = created.revision();
                return Ok(());
            }
            Err(error) => error,
        };
        if error.is_refusal() {
            made.note_refusal();
        }
        if let Some(refused) = tenancy.made.take_if(|_| !error.is_transient()) {
            refused.release();
        }
        if error.already_exists() && self.sharing != Sharing::Exclusive {
            return Ok(());
        }
        Err(self.cannot("create", &error, limit))
    }

    fn cannot(&self, verb: &str, error: &ApiError, limit: Limit) -> Diagnostic {
        Diagnostic::error(format!(
            "cannot {verb} the namespace {}: {error}",
            self.name()
        ))
        .details(error.is_transient().then(|| limit.explain()))
    }

    /// Ends this use, and leaves the namespace in place for good.
    pub async fn keep(self, kept: &mut Kept) {
        let mut tenancy = self.slot.lock().await;
        tenancy.users = tenancy.users.saturating_sub(1);
        if let Some(made) = tenancy.made.take() {
            made.add_commands(kept);
            made.release();
        }
        if let Some(lock) = &tenancy.lock {
            lock.note_kept().await;
        }
        if tenancy.users == 0
            && let Some(lock) = tenancy.lock.take()
        {
            let _ = lock.leave(None).await;
        }
    }

    /// Ends this use. The last one asks for the deletion of a namespace that kerf made.
    pub async fn end(self, deadline: Deadline) -> Result<Option<Terminating>, Diagnostic> {
        let mut tenancy = self.slot.clone().lock_owned().await;
        tenancy.users = tenancy.users.saturating_sub(1);
        if tenancy.users > 0 {
            return Ok(None);
        }
        let mut made = tenancy.made.take();
        let mut _turn = None;
        if let Some(lock) = tenancy.lock.take() {
            let uid = made.as_ref().and_then(CreatedObject::uid);
            match lock.leave(uid.map(str::to_owned)).await {
                Ok(Departure::Last { turn, made: uid }) => {
                    _turn = Some(turn);
                    made = made.or_else(|| uid.map(|uid| self.adopt(&uid)));
                }
                Ok(Departure::HandedOver | Departure::Kept) => {
                    // With no UID it could not be handed over, so it stays in the journal.
                    if let Some(made) = made.filter(|made| made.uid().is_some()) {
                        made.release();
                    }
                    return Ok(None);
                }
                // Another run may be using it. It stays in the journal, which fails this run.
                Err(_) => return Ok(None),
            }
        }
        let Some(made) = made else {
            return Ok(None);
        };
        // A create that got no answer comes from an outage, which has had its time.
        let deadline = if made.uid().is_some() {
            deadline
        } else {
            deadline.min(Instant::now() + AFTER_AN_OUTAGE)
        };
        match made.delete(deadline).await {
            Ok(Deletion::Begun(object)) => Ok(Some(Terminating {
                made,
                object,
                _turn: tenancy,
            })),
            Ok(Deletion::Gone) => {
                made.release();
                Ok(None)
            }
            Ok(Deletion::NotCreatedYet) => Ok(None),
            Err(error) => Err(Stuck::Unknown(error).describe(&made.target, "")),
        }
    }
}

fn at_least_a_read(limit: Limit) -> Deadline {
    limit.deadline().allowing_one_read()
}

impl Terminating {
    /// Whether something is left in it that could disturb another test. In doubt, there is.
    pub async fn has_pods(&self) -> bool {
        let pods = Target::all(Resource::core("Pod"), Some(self.object.name()));
        !self
            .made
            .cluster
            .peek(&pods, one_read_from_now())
            .await
            .is_ok_and(|pods| pods.items.is_empty())
    }

    /// On a control plane that kerf started, empties it without Kubernetes' pause.
    pub(super) fn hasten(&self, run: &Run) {
        let removal = &run.namespaces.quick_removal;
        removal.begin(&self.made.cluster, &self.object);
    }

    pub fn abandon(self) {
        self.made.release();
    }

    pub(super) async fn finish(self, run: &Run, limit: Limit) -> Result<(), Diagnostic> {
        let _turn = run
            .namespaces
            .terminating
            .get_or_init(|| Semaphore::new(run.parallel().max(8)))
            .acquire()
            .await;
        let Self { made, object, .. } = &self;
        let gone = await_gone(
            &made.cluster,
            &made.target,
            object.clone(),
            limit.deadline(),
        )
        .await;
        gone.map_err(|stuck| {
            stuck
                .describe(&made.target, &limit.after())
                .detail(limit.explain())
        })?;
        self.made.release();
        Ok(())
    }
}

impl Namespaces {
    /// The holds to end once the last test is over.
    pub fn unpin(&self) -> Vec<Lease> {
        std::mem::take(&mut locked(&self.pinned))
    }
}
