//! One try of a write, and the ownership of what it creates.

use std::sync::Arc;

use tokio::time::Instant;

use super::Verb;
use crate::clock::Moment;
use crate::cluster::{ApiError, Cluster, PatchKind, Target, Write, one_read_from_now};
use crate::object::KubeObject;
use crate::ownership::{CreatedObject, Ticket};
use crate::runner::ops::op::OperationRun;
use crate::runner::recording::ObservedVia;
use crate::spec::PatchType;
use crate::value::Value;

pub struct Writing<'a> {
    pub verb: Verb<'a>,
    pub cluster: Arc<Cluster>,
    pub target: Target,
    pub manifest: Value,
    /// Those of a JSON patch.
    pub operations: Option<Value>,
    pub write: Write<'a>,
}

/// An object as the server gave it back.
struct Stored {
    object: Value,
    via: ObservedVia,
}

impl Stored {
    fn written(object: Value) -> Self {
        Self {
            object,
            via: ObservedVia::Written,
        }
    }
}

pub enum Answer {
    Stored(Value),
    Refused(ApiError),
    /// The request could not be judged yet: its object, its kind or a ServiceAccount is not there.
    Premature(ApiError),
}

impl Writing<'_> {
    /// An error is no answer, and never what a test expected.
    pub async fn send(&self, op: &OperationRun<'_>) -> Result<Answer, ApiError> {
        let Self {
            cluster,
            target,
            manifest,
            write,
            ..
        } = self;
        let asked = Moment::now();
        let sent = match (self.verb, &self.operations) {
            (Verb::Apply(_) | Verb::Create, _) => self.create_or_merge(op).await?,
            (Verb::Update, _) => cluster
                .replace(target, manifest, *write)
                .await
                .map(Stored::written),
            (Verb::Patch(_), Some(operations)) => cluster
                .json_patch(target, operations.items(), *write)
                .await
                .map(Stored::written),
            (Verb::Patch(patch), None) => {
                let kind = if patch.patch_type == Some(PatchType::Strategic) {
                    PatchKind::Strategic
                } else {
                    PatchKind::Merge
                };
                cluster
                    .patch(target, kind, manifest, *write)
                    .await
                    .map(Stored::written)
            }
        };
        // A refusal can quote the whole stored Secret, whose values are masked only once they have
        // been read.
        if manifest.kind() == "Secret" && sent.as_ref().is_err_and(ApiError::is_refusal) {
            let _ = cluster.get(target, one_read_from_now()).await;
        }
        match sent {
            Ok(Stored { object, via }) => {
                if !write.dry_run {
                    op.attempt.recording.observe(cluster, &object, asked, via);
                }
                Ok(Answer::Stored(object))
            }
            Err(error) if !error.is_refusal() => Err(error),
            Err(error) if self.is_premature(&error) => Ok(Answer::Premature(error)),
            Err(error) => Ok(Answer::Refused(error)),
        }
    }

    fn is_premature(&self, error: &ApiError) -> bool {
        let message = error.to_string();
        let is_missing = matches!(self.verb, Verb::Patch(_) | Verb::Update)
            || message.contains("could not find the requested resource");
        (error.is_not_found() && is_missing)
            || message.contains("serviceaccount \"default\" not found")
    }

    /// The outer error is that of the read, which says nothing of the write.
    async fn create_or_merge(
        &self,
        op: &OperationRun<'_>,
    ) -> Result<Result<Stored, ApiError>, ApiError> {
        let Self {
            cluster,
            target,
            manifest,
            write,
            ..
        } = self;
        let server_side = matches!(self.verb, Verb::Apply(apply) if apply.server_side);
        let merge = if server_side {
            PatchKind::Apply
        } else {
            PatchKind::Merge
        };
        let mut is_absent = !server_side && op.attempt.is_first_write(cluster, target);
        loop {
            let existing = if is_absent {
                None
            } else {
                cluster.get(target, write.deadline).await?
            };
            let sent = match (existing, self.verb) {
                (None, _) => self.create(op, server_side).await,
                (Some(_), Verb::Apply(_)) => cluster
                    .patch(target, merge, manifest, *write)
                    .await
                    .map(Stored::written),
                (Some(_), _) => self.own(
                    op,
                    None,
                    cluster.create_over(target, manifest, *write).await,
                ),
            };
            match sent {
                Err(error)
                    if error.already_exists()
                        && matches!(self.verb, Verb::Apply(_))
                        && Instant::now() < write.deadline =>
                {
                    is_absent = false;
                }
                sent => return Ok(sent),
            }
        }
    }

    async fn create(&self, op: &OperationRun<'_>, server_side: bool) -> Result<Stored, ApiError> {
        let Self {
            cluster,
            target,
            manifest,
            write,
            ..
        } = self;
        let ticket = self.intend(op);
        if ticket.is_some() && !op.attempt.goes_with_namespace(cluster, target) {
            op.attempt.run.journal.flush().await;
        }
        let sent = if server_side {
            cluster
                .patch(target, PatchKind::Apply, manifest, *write)
                .await
        } else {
            cluster.create(target, manifest, *write).await
        };
        self.own(op, ticket, sent)
    }

    /// Notes the object as the test's before the create is sent, since its answer can be lost.
    fn intend(&self, op: &OperationRun<'_>) -> Option<Ticket> {
        if self.write.dry_run || op.scope.skip_delete {
            return None;
        }
        let journal = op.attempt.run.journal_for(&self.cluster);
        let mut created = CreatedObject::new(journal, &self.cluster, &self.target);
        if !op.attempt.goes_with_namespace(&self.cluster, &self.target) {
            created.claim();
        }
        created.propagation = op.scope.propagation;
        Some(op.attempt.inventory().add(op.position.step, created))
    }

    /// Takes the answer to a create. With no answer the object stays noted, since it may exist.
    fn own(
        &self,
        op: &OperationRun<'_>,
        ticket: Option<Ticket>,
        sent: Result<Value, ApiError>,
    ) -> Result<Stored, ApiError> {
        match sent {
            Ok(object) => {
                let ticket = ticket.or_else(|| self.intend(op));
                op.attempt.inventory().confirm(ticket, &object);
                Ok(Stored {
                    object,
                    via: ObservedVia::Created,
                })
            }
            Err(error) => {
                if let Some(ticket) = ticket {
                    if !error.is_transient() {
                        op.attempt.inventory().cancel(ticket);
                    } else if error.is_refusal() {
                        op.attempt.inventory().note_refusal(ticket);
                    }
                }
                Err(error)
            }
        }
    }
}
