//! `apply`, `create`, `patch` and `update`.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::op::{NEW_KIND, OperationRun, cannot};
use super::{Checked, expect};
use crate::check;
use crate::clock::Moment;
use crate::cluster::{ApiError, Backoff, Cluster, PatchKind, Target, Write, one_read_from_now};
use crate::object::KubeObject;
use crate::ownership::{CreatedObject, Ticket};
use crate::runner::recording::ObservedVia;
use crate::runner::window::not_installed;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Apply, Documents, Patch, PatchType, Semantics, TimeoutKind, WriteOptions};
use crate::value::Value;
use crate::yaml::Node;

/// The last try starts this long before the deadline, so that it is the server's answer that is
/// reported.
const LAST_TRY: Duration = Duration::from_millis(150);

#[derive(Clone, Copy)]
pub enum Verb<'a> {
    Apply(&'a Apply),
    Create,
    Patch(&'a Patch),
    Update,
}

struct Writing<'a> {
    verb: Verb<'a>,
    cluster: Arc<Cluster>,
    target: Target,
    manifest: Value,
    /// Those of a JSON patch.
    operations: Option<Value>,
    write: Write<'a>,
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

enum Answer {
    Stored(Value),
    Refused(ApiError),
    /// The request could not be judged yet: its object, its kind or a ServiceAccount is not there.
    Premature(ApiError),
}

pub async fn run(
    op: &mut OperationRun<'_>,
    verb: Verb<'_>,
    documents: &Documents,
    options: &WriteOptions,
) -> Checked {
    let documents = op.documents(documents, TimeoutKind::Apply).await?;
    for (index, document) in documents.iter().enumerate() {
        op.select_document(index);
        let mut outcome = write(op, verb, document, options)
            .await
            .map_err(|failure| failure.or_at(&document.span));
        if document.get("kind").and_then(Node::as_str) == Some("Secret") {
            outcome = outcome.map_err(Diagnostic::without_source);
        }
        op.record(outcome);
    }
    op.name_by_documents(&documents)
}

async fn write(
    op: &mut OperationRun<'_>,
    verb: Verb<'_>,
    document: &Node,
    options: &WriteOptions,
) -> Checked {
    let mut manifest = manifest(op, document)?;
    op.attempt.masker().learn(&manifest);
    let cluster = op.cluster()?;
    let Budget { limit, deadline } = op.begin_asking(&manifest.title(), TimeoutKind::Apply);
    let what = format!("{} {}", op.operation.action.name(), manifest.title());
    let new_kind = Instant::now() + NEW_KIND;
    let kind_deadline = if matches!(verb, Verb::Apply(_)) {
        deadline - LAST_TRY
    } else {
        new_kind.min(deadline - LAST_TRY)
    };
    let resource = match cluster
        .await_resource(
            manifest.api_version(),
            manifest.kind(),
            kind_deadline,
            deadline,
        )
        .await
    {
        Ok(resource) => resource,
        Err(error @ ApiError::UnknownKind { .. }) => {
            return Err(not_installed(
                &error,
                &document.get("kind").unwrap_or(document).span,
            ));
        }
        Err(error) => return Err(cannot(what, &error, limit)),
    };
    if resource.namespaced && manifest.namespace().is_none() {
        manifest = manifest.with(&["metadata", "namespace"], default_namespace(op));
    }
    let target = Target::of(resource, &manifest);
    op.touch(&cluster, &target, Default::default());
    let (subresource, operations) = match verb {
        Verb::Patch(patch) => (
            op.scope.optional(patch.subresource.as_ref())?,
            patch
                .operations
                .as_ref()
                .map(|node| json_patch(op, node))
                .transpose()?,
        ),
        _ => (None, None),
    };
    if let Some(operations) = operations.as_ref().filter(|_| manifest.kind() == "Secret") {
        op.attempt.masker().learn_patch(operations.items());
    }
    let write = Write {
        dry_run: options.dry_run,
        subresource: subresource.as_deref(),
        deadline,
    };
    let writing = Writing {
        verb,
        cluster,
        target,
        manifest,
        operations,
        write,
    };
    let mut backoff = Backoff::default();
    let mut earlier = None;
    loop {
        let (failure, may_pass) = match writing.send(op).await {
            // After a refusal, running out of time says less than the refusal.
            Err(error) => {
                return Err(earlier
                    .filter(|_| error.code().is_none())
                    .unwrap_or_else(|| cannot(&what, &error, limit)));
            }
            Ok(Answer::Premature(error)) => {
                let is_patient = !matches!(verb, Verb::Create)
                    || !error.is_not_found()
                    || Instant::now() < new_kind;
                (cannot(&what, &error, limit), is_patient)
            }
            Ok(Answer::Stored(object)) => match judge(op, options, &object, None) {
                Some(Err(failure)) => (
                    failure,
                    !matches!(verb, Verb::Create) && writing.operations.is_none(),
                ),
                _ => {
                    return op.bind_outputs(&object, &op.scope.bindings.with("error", Value::Null));
                }
            },
            Ok(Answer::Refused(error)) => match judge(op, options, &writing.manifest, Some(&error))
            {
                Some(Ok(())) => {
                    return op.bind_outputs(
                        &writing.manifest,
                        &op.scope.bindings.with("error", error.to_string().into()),
                    );
                }
                Some(Err(failure)) => (failure, !matches!(verb, Verb::Create)),
                None => {
                    let is_final =
                        matches!(verb, Verb::Create) || op.scope.semantics == Semantics::Kuttl;
                    (cannot(&what, &error, limit), !is_final)
                }
            },
        };
        if !may_pass || op.stop.is_cancelled() {
            return Err(failure);
        }
        let failure = failure.detail(format!(
            "it was tried until its time was up: {}",
            limit.explain()
        ));
        if !backoff.pause(deadline - LAST_TRY).await {
            return Err(failure);
        }
        earlier = Some(failure);
    }
}

/// Where an object goes that names no namespace.
pub fn default_namespace<'a>(op: &'a OperationRun<'_>) -> &'a str {
    if op.scope.namespace.is_empty() {
        "default"
    } else {
        &op.scope.namespace
    }
}

fn judge(
    op: &OperationRun<'_>,
    options: &WriteOptions,
    object: &Value,
    refusal: Option<&ApiError>,
) -> Option<Checked> {
    expect::expectations(
        op,
        &options.expect,
        object,
        &op.scope
            .bindings
            .with("error", refusal.map(ToString::to_string).into()),
    )
}

fn json_patch(op: &OperationRun<'_>, node: &Node) -> Result<Value, Diagnostic> {
    let operations = if op.scope.template || node.as_str().is_some() {
        op.scope.value(node)?
    } else {
        node.to_value()
    };
    if operations.as_list().is_none() {
        return Err(Diagnostic::error("this does not give a list")
            .at(&node.span)
            .help("give a list of JSON Patch operations"));
    }
    Ok(operations)
}

/// A document as it is to be sent, with the three fields that say where to.
pub fn identified(
    op: &OperationRun<'_>,
    document: &Node,
    fields: &[&[&str]],
) -> Result<Value, Diagnostic> {
    let manifest = if op.scope.template {
        check::render_resource(document, op.scope.language, &op.scope.bindings)?
    } else {
        document.to_value()
    };
    for path in fields {
        if path
            .iter()
            .fold(&manifest, |value, key| &value[*key])
            .text()
            .is_empty()
        {
            let help = match manifest["metadata"].get("generateName") {
                Some(_) => {
                    "`generateName` will not do: write a name, as in (join('-', ['web', random('[a-z]{5}')]))"
                }
                None => "add it, as text",
            };
            return Err(
                Diagnostic::error(format!("the object has no `{}`", path.join(".")))
                    .at(&document.span)
                    .help(help),
            );
        }
    }
    Ok(manifest)
}

fn manifest(op: &OperationRun<'_>, document: &Node) -> Result<Value, Diagnostic> {
    let manifest = identified(
        op,
        document,
        &[&["apiVersion"], &["kind"], &["metadata", "name"]],
    )?;
    let pod_spec: &[&str] = match manifest.kind() {
        "Pod" => &["spec"],
        "Deployment" | "StatefulSet" | "DaemonSet" | "Job" => &["spec", "template", "spec"],
        "CronJob" => &["spec", "jobTemplate", "spec", "template", "spec"],
        _ => return Ok(manifest),
    };
    let Some(grace) = op
        .attempt
        .termination_grace
        .filter(|grace| grace.as_secs() > 0)
    else {
        return Ok(manifest);
    };
    Ok(manifest.with(
        &[pod_spec, &["terminationGracePeriodSeconds"]].concat(),
        grace.as_secs().cast_signed(),
    ))
}

impl Writing<'_> {
    /// An error is no answer, and never what a test expected.
    async fn send(&self, op: &OperationRun<'_>) -> Result<Answer, ApiError> {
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
