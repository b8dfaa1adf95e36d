//! `delete`: removes objects, and waits until they are gone.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::time::Instant;

use super::op::{OperationRun, cannot};
use super::{Checked, expect, write};
use crate::check::Selection;
use crate::cluster::{ApiError, Backoff, Cluster, Deadline, Margins, Removal, Target};
use crate::object::KubeObject;
use crate::ownership::await_gone;
use crate::runner::window::not_installed;
use crate::scope::Budget;
use crate::source::{Diagnostic, Span};
use crate::spec::{Delete, DeleteTarget, Documents, Reference, TimeoutKind};
use crate::value::Value;
use crate::watch;
use crate::yaml::Node;

pub async fn run(op: &mut OperationRun<'_>, delete: &Delete) -> Checked {
    let file = match &delete.target {
        DeleteTarget::File(file) => Documents::File(file.clone()),
        DeleteTarget::Reference(reference) => {
            let selection = of_reference(op, reference)?;
            return remove(op, delete, selection, &reference.object_type.kind.span).await;
        }
    };
    let documents = op.documents(&file, TimeoutKind::Delete).await?;
    for (index, document) in documents.iter().enumerate() {
        op.select_document(index);
        let outcome = match of_document(op, document) {
            Ok(selection) => remove(op, delete, selection, &document.span).await,
            Err(problem) => Err(problem),
        };
        op.record(outcome);
    }
    op.name_by_documents(&documents)
}

/// A name that comes out empty must not widen a deletion to every object.
fn nameless(node: &Node) -> Diagnostic {
    Diagnostic::error("the name comes out empty")
        .at(&node.span)
        .help("check the bindings that it reads; to delete every object, leave the name out")
}

fn of_reference(op: &OperationRun<'_>, reference: &Reference) -> Result<Selection, Diagnostic> {
    let text = |node: &Node| {
        if op.scope.template {
            op.scope.text(node)
        } else {
            Ok(node.as_str().unwrap_or_default().to_owned())
        }
    };
    let name = reference.name.as_ref().map(|node| {
        text(node).and_then(|name| {
            if name.is_empty() {
                Err(nameless(node))
            } else {
                Ok(name)
            }
        })
    });
    let labels = reference
        .labels
        .iter()
        .flat_map(Node::entries)
        .filter(|(_, value)| !value.is_null());
    Ok(Selection {
        api_version: text(&reference.object_type.api_version)?,
        kind: text(&reference.object_type.kind)?,
        namespace: reference
            .namespace
            .as_ref()
            .map(text)
            .transpose()?
            .filter(|namespace| !namespace.is_empty()),
        name: name.transpose()?,
        labels: labels
            .map(|(key, value)| Ok((key.name.to_string(), text(value)?)))
            .collect::<Result<_, Diagnostic>>()?,
    })
}

fn of_document(op: &OperationRun<'_>, document: &Node) -> Result<Selection, Diagnostic> {
    let object = write::identified(op, document, &[&["apiVersion"], &["kind"]])?;
    if let Some(name) = document
        .get("metadata")
        .and_then(|metadata| metadata.get("name"))
        .filter(|_| object.name().is_empty())
    {
        return Err(nameless(name));
    }
    Ok(Selection {
        api_version: object.api_version().to_owned(),
        kind: object.kind().to_owned(),
        namespace: object.namespace().map(str::to_owned),
        name: Some(object.name().to_owned()).filter(|name| !name.is_empty()),
        labels: object["metadata"]["labels"]
            .entries()
            .map(|(key, value)| (key.to_owned(), value.text().to_owned()))
            .collect(),
    })
}

async fn remove(
    op: &mut OperationRun<'_>,
    delete: &Delete,
    mut selection: Selection,
    span: &Span,
) -> Checked {
    if selection.name.is_some() {
        selection.labels = BTreeMap::new();
    }
    let cluster = op.cluster()?;
    let budget = op.begin_asking(&selection.to_string(), TimeoutKind::Delete);
    let Budget { limit, deadline } = budget;
    selection.kind = cluster
        .proper_kind(&selection.api_version, selection.kind, deadline)
        .await;
    let namespace = write::default_namespace(op);
    let target =
        match watch::resolve(&cluster, &selection, namespace, Instant::now(), deadline).await {
            Ok(target) => target,
            Err(error @ ApiError::UnknownKind { .. }) => return Err(not_installed(&error, span)),
            Err(error) => return Err(cannot(format!("delete {selection}"), &error, limit)),
        };
    op.touch(&cluster, &target, selection.labels);
    let objects = find(op, delete, &cluster, &target, deadline)
        .await
        .map_err(|error| cannot(format!("read {target}"), &error, limit))?;
    if objects.is_empty() && !delete.expect.is_empty() {
        op.attempt.notice(
            &Diagnostic::warning("there was nothing to delete, so `expect` checked nothing")
                .at(span),
        );
    }
    let mut lingering = Vec::new();
    let mut failure = None;
    for (target, known) in objects {
        match ask(op, delete, &cluster, &target, &known, budget).await {
            Ok(Some(object)) => lingering.push((target, object)),
            Ok(None) => {}
            Err(problem) => failure = failure.or(Some(problem)),
        }
    }
    for (target, object) in lingering {
        let gone = await_gone(&cluster, &target, object, deadline).await;
        gone.map_err(|stuck| {
            stuck
                .describe(&target, &limit.after())
                .detail(limit.explain())
        })?;
        op.attempt.recording.observe_deletion(&cluster, &target);
    }
    failure.map_or(Ok(()), Err)
}

/// What is known of an object to delete. A deletion should name a UID: sent again with none, it
/// could remove the object that an operator has made in the meantime.
enum Known {
    Read(Value),
    /// The test created it with this UID, though a script may have replaced it since.
    Created(String),
    /// The user may delete it, perhaps, but may not read it.
    NameOnly,
}

async fn find(
    op: &OperationRun<'_>,
    delete: &Delete,
    cluster: &Cluster,
    target: &Target,
    deadline: Deadline,
) -> Result<Vec<(Target, Known)>, ApiError> {
    let needs_no_read = target.name.is_some() && delete.expect.is_empty();
    let created = op.attempt.inventory().uid_of(cluster, target);
    if let Some(uid) = created.filter(|_| needs_no_read) {
        return Ok(vec![(target.clone(), Known::Created(uid))]);
    }
    match cluster.read(target, deadline).await {
        Ok(found) => {
            let place = |object: &Value| Target::of(target.resource.clone(), object);
            let objects = found.into_iter();
            Ok(objects.map(|it| (place(&it), Known::Read(it))).collect())
        }
        Err(error) if error.is_forbidden() && needs_no_read => {
            Ok(vec![(target.clone(), Known::NameOnly)])
        }
        Err(error) => Err(error),
    }
}

/// Gives the object if its deletion has begun and it may linger.
async fn ask(
    op: &OperationRun<'_>,
    delete: &Delete,
    cluster: &Arc<Cluster>,
    target: &Target,
    known: &Known,
    Budget { limit, deadline }: Budget,
) -> Result<Option<Value>, Diagnostic> {
    let propagation = delete
        .propagation
        .unwrap_or(op.scope.propagation)
        .to_string();
    let mut backoff = Backoff::default();
    loop {
        let answer = match known {
            Known::Read(object) => {
                cluster
                    .delete(target, Some(object.uid()), &propagation, deadline)
                    .await
            }
            Known::Created(uid) => {
                cluster
                    .delete_by_name(target, uid, &propagation, deadline)
                    .await
            }
            Known::NameOnly => cluster.delete(target, None, &propagation, deadline).await,
        };
        let refused = |error| cannot(format!("delete {target}"), error, limit);
        if let Some(error) = answer.as_ref().err().filter(|error| !error.is_refusal()) {
            return Err(refused(error));
        }
        let bindings = op.scope.bindings.with(
            "error",
            answer.as_ref().err().map(ToString::to_string).into(),
        );
        let verdict = match known {
            Known::Read(object) => expect::expectations(op, &delete.expect, object, &bindings),
            Known::Created(_) | Known::NameOnly => None,
        };
        let failure = match (verdict, &answer) {
            (Some(Err(failure)), Ok(_)) => return Err(failure),
            (_, Ok(Removal::Begun(object))) => return Ok(Some(object.clone())),
            (_, Ok(Removal::Gone)) => {
                op.attempt.recording.observe_deletion(cluster, target);
                // It would go with its namespace in any case, so cleanup need not ask again.
                if op.attempt.goes_with_namespace(cluster, target) {
                    op.attempt.inventory().forget(cluster, target);
                }
                return Ok(None);
            }
            (Some(Ok(())), Err(_)) => return Ok(None),
            (Some(Err(failure)), Err(_)) => failure,
            (None, Err(error)) => refused(error),
        };
        if !backoff.pause(deadline.before_last_retry()).await {
            return Err(failure.detail(format!(
                "it was tried until its time was up: {}",
                limit.explain()
            )));
        }
    }
}
