//! What a test has made, from before its create is sent until it is gone or is meant to stay.

use std::sync::Arc;
use std::time::Duration;

use super::journal::{ClaimId, Journal};
use super::kubectl;
use super::removal::{Stuck, await_gone};
use crate::cluster::{
    ApiError, Backoff, Cluster, Deadline, Margins, Removal, Target, one_read_from_now,
    was_created_by,
};
use crate::event::Kept;
use crate::object::KubeObject;
use crate::scope::Limit;
use crate::source::Diagnostic;
use crate::spec::Propagation;
use crate::value::Value;

/// How long cleanup waits for a create that got no answer to take effect. After that it is left to
/// `kerf sweep`.
const LATE_CREATE: Duration = Duration::from_secs(5);

/// An object that was absent just before kerf asked for it to be created. Dropping it leaves it in
/// the journal, which fails the run.
pub struct CreatedObject {
    pub cluster: Arc<Cluster>,
    pub target: Target,
    pub propagation: Propagation,
    create: Create,
    /// `None` in a cluster that goes with the run.
    journal: Option<Arc<Journal>>,
    claim: Option<ClaimId>,
}

/// What is known of the request that creates the object.
enum Create {
    /// It may have taken effect, or may yet.
    Unanswered,
    /// The server refused it in the end, but may have taken an earlier try.
    Refused,
    Confirmed {
        uid: String,
    },
}

/// What asking for an object's deletion came to.
pub enum Deletion {
    Gone,
    /// It may linger. This is the server's last word on it.
    Begun(Value),
    /// It is not there, but its create may still be on its way.
    NotCreatedYet,
}

impl CreatedObject {
    /// It is not in the journal until it is [claimed](Self::claim).
    pub fn new(journal: Option<Arc<Journal>>, cluster: &Arc<Cluster>, target: &Target) -> Self {
        Self {
            cluster: cluster.clone(),
            target: target.clone(),
            propagation: Propagation::default(),
            create: Create::Unanswered,
            journal,
            claim: None,
        }
    }

    /// Enters it in the journal, which is to be [flushed](Journal::flush) before the create is
    /// sent.
    pub fn claim(&mut self) {
        if let Some(journal) = &self.journal
            && self.claim.is_none()
        {
            self.claim = Some(journal.claim(&self.cluster, &self.target, self.uid()));
        }
    }

    /// `None` while it is not known whether the create took effect.
    pub fn uid(&self) -> Option<&str> {
        match &self.create {
            Create::Confirmed { uid } => Some(uid),
            Create::Unanswered | Create::Refused => None,
        }
    }

    pub fn confirm(&mut self, object: &Value) {
        self.confirm_uid(object.uid());
    }

    pub fn confirm_uid(&mut self, uid: &str) {
        self.create = Create::Confirmed {
            uid: uid.to_owned(),
        };
        if let (Some(journal), Some(claim)) = (&self.journal, self.claim) {
            journal.confirm(claim, uid);
        }
    }

    /// No try of its create is on its way any more.
    pub fn note_refusal(&mut self) {
        self.create = Create::Refused;
    }

    /// Gives up the duty to delete it.
    pub fn release(self) {
        if let (Some(journal), Some(claim)) = (&self.journal, self.claim) {
            journal.release(claim);
        }
    }

    pub async fn delete(&self, deadline: Deadline) -> Result<Deletion, ApiError> {
        let uid = match self.uid() {
            Some(uid) => uid.to_owned(),
            None => match self.look_for(deadline).await? {
                Some(found) if was_created_by(&found, self.cluster.field_manager()) => {
                    found.uid().to_owned()
                }
                None if self.may_land_late() => return Ok(Deletion::NotCreatedYet),
                _ => return Ok(Deletion::Gone),
            },
        };
        let propagation = self.propagation.to_string();
        let mut backoff = Backoff::default();
        loop {
            // By name, as in Chainsaw: a script may have replaced the object with another.
            let answer = self
                .cluster
                .delete_by_name(&self.target, &uid, &propagation, deadline)
                .await;
            match answer {
                Ok(Removal::Gone) => return Ok(Deletion::Gone),
                Ok(Removal::Begun(object)) => return Ok(Deletion::Begun(object)),
                Err(error)
                    if error.is_refusal() && backoff.pause(deadline.before_last_retry()).await => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// One with no claim goes with its namespace or its cluster, whenever it lands.
    fn may_land_late(&self) -> bool {
        matches!(self.create, Create::Unanswered) && self.claim.is_some()
    }

    async fn look_for(&self, deadline: Deadline) -> Result<Option<Value>, ApiError> {
        let until = (Deadline::now() + LATE_CREATE).min(deadline.before_last_retry());
        let mut backoff = Backoff::default();
        loop {
            let found = self.cluster.get(&self.target, deadline).await?;
            if found.is_some() || !self.may_land_late() || !backoff.pause(until).await {
                return Ok(found);
            }
        }
    }

    /// The commands with which the user can look at it and remove it.
    pub fn add_commands(&self, kept: &mut Kept) {
        let Self {
            cluster, target, ..
        } = self;
        let inspect = if target.resource.kind == "Namespace" {
            let arguments = ["get", "all,configmaps,events"];
            kubectl::command(cluster, target.name.as_deref(), &arguments)
        } else {
            kubectl::on_object(cluster, target, "describe", &[])
        };
        kept.inspect.push(inspect);
        kept.remove
            .push(kubectl::on_object(cluster, target, "delete", &[]));
    }
}

/// Deletes objects one by one, each within the limit.
#[derive(Default)]
pub struct Cleaner {
    /// After a whole timeout with no answer, each further object gets only a moment.
    in_outage: bool,
}

impl Cleaner {
    pub fn deadline(&self, limit: Limit) -> Deadline {
        if self.in_outage {
            one_read_from_now()
        } else {
            limit.deadline().allowing_one_read()
        }
    }

    /// Asks for the deletion of an object that goes with its namespace whatever the answer.
    pub async fn begin_removal(&mut self, created: CreatedObject, limit: Limit) {
        let answer = created.delete(self.deadline(limit)).await;
        self.in_outage = answer.is_err_and(|error| error.is_transient());
        created.release();
    }

    pub async fn remove(
        &mut self,
        mut created: CreatedObject,
        limit: Limit,
    ) -> Result<(), Diagnostic> {
        let deadline = self.deadline(limit);
        let outcome = match created.delete(deadline).await {
            Ok(Deletion::Gone) => Ok(()),
            Ok(Deletion::Begun(object)) => {
                await_gone(&created.cluster, &created.target, object, deadline).await
            }
            // Its create has failed the test already, and it stays in the journal.
            Ok(Deletion::NotCreatedYet) => return Ok(()),
            Err(error) => Err(Stuck::Unknown(error)),
        };
        self.in_outage = matches!(&outcome, Err(Stuck::Unknown(error)) if error.is_transient());
        let Err(stuck) = outcome else {
            created.release();
            return Ok(());
        };
        if matches!(stuck, Stuck::Lingering { .. }) {
            // Deleting its namespace will not remove it either.
            created.claim();
        }
        Err(stuck
            .describe(&created.target, &limit.after())
            .detail(limit.explain()))
    }
}
