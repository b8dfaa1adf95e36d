//! What a test has made, from before its create is sent until it is gone or is meant to stay.

use std::sync::Arc;

use super::journal::Journal;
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

/// An object that was absent just before kerf asked for it to be created.
pub struct CreatedObject {
    pub cluster: Arc<Cluster>,
    pub target: Target,
    /// `None` while it is not known whether the create took effect.
    pub uid: Option<String>,
    pub propagation: Propagation,
    claim: Option<(Arc<Journal>, u64)>,
}

impl CreatedObject {
    /// To be called before the create is sent.
    pub fn intend(journal: Option<&Arc<Journal>>, cluster: &Arc<Cluster>, target: &Target) -> Self {
        let claim =
            journal.map(|journal| (journal.clone(), journal.claim(cluster, target.reference())));
        Self {
            cluster: cluster.clone(),
            target: target.clone(),
            uid: None,
            propagation: Propagation::default(),
            claim,
        }
    }

    pub fn confirm(&mut self, object: &Value) {
        self.uid = Some(object.uid().to_owned());
        self.claim
            .iter()
            .for_each(|(journal, id)| journal.confirm(*id, object.uid()));
    }

    /// Gives up the duty to delete it. One that is dropped instead stays in the journal.
    pub fn release(self) {
        self.claim
            .iter()
            .for_each(|(journal, id)| journal.release(*id));
    }

    /// Asks for its deletion, and gives the object if it may linger.
    pub async fn delete(&self, deadline: Deadline) -> Result<Option<Value>, ApiError> {
        let mut uid = None;
        if self.uid.is_none() {
            match self.cluster.get(&self.target, deadline).await? {
                Some(found) if was_created_by(&found, Cluster::manager()) => {
                    uid = Some(found.uid().to_owned())
                }
                _ => return Ok(None),
            }
        }
        let propagation = self.propagation.to_string();
        let mut backoff = Backoff::default();
        loop {
            // By name, as in Chainsaw: a script may have replaced the object with another.
            match self
                .cluster
                .delete(&self.target, uid.as_deref(), &propagation, deadline)
                .await
            {
                Ok(Removal::Gone) => return Ok(None),
                Ok(Removal::Begun(object)) => return Ok(Some(object)),
                Err(error)
                    if error.is_refusal() && backoff.pause(deadline.before_last_retry()).await => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// The commands with which the user can look at it and remove it.
    pub fn add_commands(&self, kept: &mut Kept) {
        let access = self.cluster.access();
        let resource = &self.target.resource;
        let name = self.target.name.as_deref().unwrap_or_default();
        let mut words = vec!["kubectl".to_owned()];
        if let [file] = &access.files[..] {
            words.extend(["--kubeconfig".to_owned(), file.display().to_string()]);
        }
        words.extend(
            access
                .context
                .iter()
                .flat_map(|context| ["--context".to_owned(), context.clone()]),
        );
        words.extend(
            self.target
                .namespace
                .iter()
                .flat_map(|namespace| ["--namespace".to_owned(), namespace.clone()]),
        );
        let kind = [resource.kind.to_lowercase().as_str(), resource.group()]
            .join(".")
            .trim_end_matches('.')
            .to_owned();
        let command = |rest: &[&str]| {
            shlex::try_join(words.iter().map(String::as_str).chain(rest.iter().copied()))
                .unwrap_or_default()
        };
        kept.inspect.push(match resource.kind.as_str() {
            "Namespace" => command(&["--namespace", name, "get", "all,configmaps,events"]),
            _ => command(&["describe", &kind, name]),
        });
        kept.remove.push(command(&["delete", &kind, name]));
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

    pub async fn remove(&mut self, made: CreatedObject, limit: Limit) -> Result<(), Diagnostic> {
        let deadline = self.deadline(limit);
        let outcome = match made.delete(deadline).await {
            Ok(Some(object)) => await_gone(&made.cluster, &made.target, object, deadline).await,
            Ok(None) => Ok(()),
            Err(error) => Err(Stuck::Unknown(error)),
        };
        self.in_outage = matches!(&outcome, Err(Stuck::Unknown(error)) if error.is_transient());
        match outcome {
            Ok(()) => made.release(),
            Err(stuck) => {
                return Err(stuck
                    .describe(&made.target, &limit.after())
                    .detail(limit.explain()));
            }
        }
        Ok(())
    }
}
