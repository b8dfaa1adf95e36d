//! Removes what an operator created in a run and that run's cleanup did not take with it.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::time::Instant;

use super::examiner::{TO_READ, cluster_of, locate};
use super::observation::has_created;
use crate::clock::brief;
use crate::cluster::{ApiError, Cluster, Removal};
use crate::object::ObjectRef;
use crate::operator::AttemptOperators;
use crate::ownership::{Stuck, await_gone};
use crate::source::Diagnostic;

pub struct Leaks {
    cluster: Arc<Cluster>,
    /// The latest first. Most have gone already.
    created: Vec<ObjectRef>,
}

impl Leaks {
    /// `deleted_namespace` has taken its contents with it.
    pub fn of(view: &AttemptOperators, deleted_namespace: Option<&str>) -> Option<Self> {
        let requests = view.requests();
        let creates = requests
            .iter()
            .rev()
            .filter(|request| request.is_write() && has_created(request));
        let mut seen = BTreeSet::new();
        let created = creates
            .filter_map(|request| request.target.as_ref()?.reference())
            .filter(|object| {
                deleted_namespace.is_none() || object.namespace.as_deref() != deleted_namespace
            })
            .filter(|object| seen.insert(object.clone()));
        Some(Self {
            cluster: cluster_of(view)?,
            created: created.collect(),
        })
    }

    /// Gives a failure for each that stays.
    pub async fn remove(self) -> Vec<Diagnostic> {
        let mut failures = Vec::new();
        for object in &self.created {
            if let Err(failure) = self.remove_one(object).await {
                failures.push(failure);
            }
        }
        failures
    }

    async fn remove_one(&self, object: &ObjectRef) -> Result<(), Diagnostic> {
        let deadline = Instant::now() + TO_READ;
        let target = match locate(&self.cluster, object, deadline).await {
            Ok(target) => target,
            Err(ApiError::UnknownKind { .. }) => return Ok(()),
            Err(error) => {
                return Err(Diagnostic::error(format!(
                    "cannot delete {object}: {error}"
                )));
            }
        };
        let gone = match self
            .cluster
            .delete(&target, None, "Background", deadline)
            .await
        {
            Ok(Removal::Gone) => Ok(()),
            Ok(Removal::Begun(lingering)) => {
                await_gone(&self.cluster, &target, lingering, deadline).await
            }
            Err(error) => Err(Stuck::Unknown(error)),
        };
        gone.map_err(|stuck| stuck.describe(&target, &format!(" after {}", brief(TO_READ))))
    }
}
