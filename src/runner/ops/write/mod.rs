//! `apply`, `create`, `patch` and `update`: each document is tried until the answer is as expected.

mod manifest;
mod send;

use std::time::Duration;

use tokio::time::Instant;

use super::op::{NEW_KIND, OperationRun, cannot};
use super::{Checked, expect};
use crate::cluster::{ApiError, Backoff, Target, Write};
use crate::object::KubeObject;
use crate::runner::window::not_installed;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Apply, Documents, Patch, Semantics, TimeoutKind, WriteOptions};
use crate::value::Value;
use crate::yaml::Node;
pub use manifest::{default_namespace, identified};
use manifest::{json_patch, manifest};
use send::{Answer, Writing};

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
    let mut subresource = None;
    let mut operations = None;
    if let Verb::Patch(patch) = verb {
        subresource = op.scope.optional(patch.subresource.as_ref())?;
        if let Some(node) = &patch.operations {
            operations = Some(json_patch(op, node)?);
        }
    }
    if let Some(operations) = operations.as_ref().filter(|_| manifest.kind() == "Secret") {
        op.attempt.masker().learn_patch(operations.items());
    }
    let write = Write {
        dry_run: options.dry_run,
        allows_unknown_fields: op.scope.semantics == Semantics::Kuttl,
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
    let cannot = |error: &ApiError| cannot(&what, error, limit);
    loop {
        let answer = match writing.send(op).await {
            Ok(answer) => answer,
            // After a refusal, running out of time says less than the refusal.
            Err(error) if error.code().is_none() => {
                return Err(earlier.unwrap_or_else(|| cannot(&error)));
            }
            Err(error) => return Err(cannot(&error)),
        };
        // A second `create` would be refused because of the first.
        let mut is_final = matches!(verb, Verb::Create);
        let failure = match answer {
            Answer::Premature(error) => {
                is_final &= error.is_not_found() && Instant::now() >= new_kind;
                cannot(&error)
            }
            Answer::Stored(object) => {
                let bindings = op.scope.bindings.with("error", Value::Null);
                match expect::expectations(op, &options.expect, &object, &bindings) {
                    None | Some(Ok(())) => return op.bind_outputs(&object, &bindings),
                    Some(Err(failure)) => {
                        // A JSON patch must not take effect twice.
                        is_final |= writing.operations.is_some();
                        failure
                    }
                }
            }
            Answer::Refused(error) => {
                let bindings = op.scope.bindings.with("error", error.to_string().into());
                match expect::expectations(op, &options.expect, &writing.manifest, &bindings) {
                    Some(Ok(())) => return op.bind_outputs(&writing.manifest, &bindings),
                    Some(Err(failure)) => failure,
                    None => {
                        is_final |= op.scope.semantics == Semantics::Kuttl;
                        cannot(&error)
                    }
                }
            }
        };
        if is_final || op.stop.is_cancelled() {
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
