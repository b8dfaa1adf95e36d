//! Warnings about which objects a test names: too many, none, or one that it has no reason to
//! expect.

use std::collections::HashMap;

use crate::check::{Query, is_expression};
use crate::object::is_custom_group;
use crate::source::Diagnostic;
use crate::spec::rules::literal;
use crate::spec::{Action, Delete, DeleteTarget, Effect, Operation};
use crate::yaml::Node;

/// Words in a script that suggest that it removes objects. `.sh` is a script that is not read here.
const REMOVING_WORDS: [&str; 4] = ["delete", "uninstall", "scale", ".sh"];

/// Well-known kinds that have no namespace. Lint has no cluster to ask.
const CLUSTER_SCOPED: &[&str] = &[
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterIssuer",
    "ClusterPolicy",
    "ClusterQueue",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "DeviceClass",
    "FlowSchema",
    "GatewayClass",
    "IngressClass",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "ResourceFlavor",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
    "WorkloadPriorityClass",
];

/// What a test has had to do with so far, to tell an `error` that was meant as `never`.
#[derive(Default)]
pub struct SeenObjects {
    known: Vec<KnownObject>,
    /// Something has happened that could remove objects of any kind, or that cannot be read here.
    may_remove_any: bool,
    /// Since its last change, the test has waited for an operator to report on a custom resource.
    /// Whatever that operator makes has then had its time to appear.
    has_awaited_operator: bool,
}

struct KnownObject {
    kind: String,
    /// `None` unless it is written out.
    name: Option<String>,
}

fn metadata<'a>(document: &'a Node, name: &str) -> Option<&'a Node> {
    document.get("metadata")?.get(name)
}

fn is_custom(api_version: &Node) -> bool {
    let group = literal(api_version).and_then(|text| text.split_once('/'));
    group.is_some_and(|(group, _)| is_custom_group(group))
}

fn awaits_operator(action: &Action, documents: &[Node]) -> bool {
    let mut custom = documents
        .iter()
        .filter(|tree| tree.get("apiVersion").is_some_and(is_custom));
    let reads_status = |tree: &Node| {
        let mut keys = tree.entries().iter();
        keys.any(|(key, _)| key.name.trim_start_matches('(').starts_with("status"))
    };
    match action {
        Action::Assert(_) => custom.any(reads_status),
        Action::Transition(_) => custom.next().is_some(),
        Action::Wait(wait) => is_custom(&wait.object_type.api_version),
        _ => false,
    }
}

impl SeenObjects {
    /// Takes the next operation of `try`, with its documents if they could be read.
    pub fn take(&mut self, operation: &Operation, documents: Option<&[Node]>) -> Vec<Diagnostic> {
        let action = &operation.action;
        if action.documents().is_some() && documents.is_none() {
            self.may_remove_any = true;
        }
        let documents = documents.unwrap_or_default();
        if action.traits().effect == Effect::Writes {
            self.has_awaited_operator = false;
        } else if awaits_operator(action, documents) {
            self.has_awaited_operator = true;
        }
        let removes = |text: &str| REMOVING_WORDS.iter().any(|word| text.contains(word));
        match action {
            Action::Error(_) => {
                let warnings = documents.iter().filter_map(|tree| self.never_made(tree));
                return warnings.collect();
            }
            Action::Never(_) => {}
            Action::Delete(_) | Action::Together(_) => self.may_remove_any = true,
            Action::Wait(wait) => self.note(&wait.object_type.kind, wait.selection.name.as_ref()),
            Action::Script(script) => {
                self.may_remove_any |= script.content.as_deref().is_some_and(removes);
            }
            Action::Command(command) => {
                let mut words = command.args.iter().chain([&command.entrypoint]);
                self.may_remove_any |= words.any(|word| removes(word));
            }
            // Every other operation names its objects in its documents and its watched trees.
            _ => {
                for document in documents.iter().chain(action.further_watched_trees()) {
                    if let Some(kind) = document.get("kind") {
                        self.note(kind, metadata(document, "name"));
                    }
                }
            }
        }
        Vec::new()
    }

    fn note(&mut self, kind: &Node, name: Option<&Node>) {
        if let Some(kind) = kind.as_str() {
            self.known.push(KnownObject {
                kind: kind.to_owned(),
                name: name.and_then(literal).map(str::to_owned),
            });
        }
    }

    fn never_made(&self, tree: &Node) -> Option<Diagnostic> {
        if self.may_remove_any || self.has_awaited_operator {
            return None;
        }
        let written = tree.get("kind")?;
        let kind = literal(written)?;
        let name = metadata(tree, "name").and_then(literal);
        let may_be_it = |known: &KnownObject| {
            let may_be_kind = known.kind == kind || is_expression(&known.kind);
            let may_be_name =
                name.is_none() || known.name.is_none() || known.name.as_deref() == name;
            may_be_kind && may_be_name
        };
        if self.known.iter().any(may_be_it) {
            return None;
        }
        let message =
            format!("`error` passes at once on this {kind}, which the test never made or saw");
        Some(
            Diagnostic::warning(message).at(&written.span).help(
                "if it must not appear at all, use `never`: under `invariants`, or with `for`",
            ),
        )
    }
}

/// A tree that has `metadata` or half of a type, but is checked against no object.
pub fn about_no_object(tree: &Node) -> Option<Diagnostic> {
    if let Some(slip) = Query::misspelt_type(tree) {
        return Some(slip);
    }
    let has = |field: &&str| tree.get(field).is_some();
    let lacking = ["apiVersion", "kind"]
        .into_iter()
        .find(|field| !has(field))?;
    if !["apiVersion", "kind", "metadata"].iter().any(has) {
        return None;
    }
    let message =
        format!("this tree has no `{lacking}`, so it is about no object and never matches");
    Some(
        Diagnostic::warning(message)
            .at(&tree.span)
            .help(format!("add `{lacking}`")),
    )
}

/// Each document of a file is checked by itself, at a moment of its own.
pub fn repeats(documents: &[Node]) -> Vec<Diagnostic> {
    let mut seen = HashMap::new();
    let mut warnings = Vec::new();
    for document in documents {
        let text = |field: &str| document.get(field).and_then(Node::as_str);
        let Some(written) = metadata(document, "name") else {
            continue;
        };
        let (Some(kind), Some(name)) = (text("kind"), written.as_str()) else {
            continue;
        };
        let namespace = metadata(document, "namespace").and_then(Node::as_str);
        let identity = [text("apiVersion"), Some(kind), namespace, Some(name)];
        if let Some(earlier) = seen.insert(identity, &document.span) {
            let line = earlier.line();
            let message = format!("{kind} {name} is here for a second time, after line {line}");
            warnings.push(Diagnostic::warning(message).at(&written.span).help(
                "the two need not hold at the same moment: merge them, or correct the name if \
                 another object is meant",
            ));
        }
    }
    warnings
}

/// `documents` are those of its `file`, if it has one.
pub fn cluster_wide_deletions(delete: &Delete, documents: &[Node]) -> Vec<Diagnostic> {
    match &delete.target {
        DeleteTarget::Reference(reference) => {
            let kind = &reference.object_type.kind;
            Vec::from_iter(deletes_all(
                kind,
                reference.name.as_ref(),
                reference.labels.as_ref(),
            ))
        }
        DeleteTarget::File(_) => documents
            .iter()
            .filter_map(|document| {
                deletes_all(
                    document.get("kind")?,
                    metadata(document, "name"),
                    metadata(document, "labels"),
                )
            })
            .collect(),
    }
}

fn deletes_all(kind: &Node, name: Option<&Node>, labels: Option<&Node>) -> Option<Diagnostic> {
    if name.is_some() || labels.is_some_and(|labels| !labels.entries().is_empty()) {
        return None;
    }
    let written = literal(kind)?;
    let known = CLUSTER_SCOPED
        .iter()
        .find(|known| known.eq_ignore_ascii_case(written))?;
    Some(
        Diagnostic::warning(format!("this deletes every {known} in the cluster"))
            .at(&kind.span)
            .help("the kind has no namespace, so only `name` or `labels` can narrow it"),
    )
}
