//! What every document has around its `spec`: `apiVersion`, `kind` and `metadata`.

use std::path::Path;

use super::field::{Decode, Entries, Field, Record, Shape, Slot, key, listed};
use super::model::{
    ConfigurationV1, ConfigurationV2, LifecycleSpec, Metadata, StepTemplateSpec, TestSpec,
};
use crate::source::Diagnostic;
use crate::yaml::{Node, NodeKind};

/// The `spec` of one kind of document.
pub trait Kind: Decode {
    const API_VERSION: &'static [&'static str; 1];
    const KIND: &'static [&'static str; 1];
}

pub struct Description {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub fields: Vec<Field>,
}

macro_rules! kinds {
    ($($spec:ty = $api_version:literal $kind:literal;)*) => {$(
        impl Kind for $spec {
            const API_VERSION: &'static [&'static str; 1] = &[$api_version];
            const KIND: &'static [&'static str; 1] = &[$kind];
        })*

        /// Every kind of document.
        pub fn all() -> Vec<Description> {
            vec![$(Description { api_version: $api_version, kind: $kind, fields: Document::<$spec>::fields() },)*]
        }
    };
}

kinds! {
    TestSpec = "chainsaw.kyverno.io/v1alpha1" "Test";
    StepTemplateSpec = "chainsaw.kyverno.io/v1alpha1" "StepTemplate";
    ConfigurationV1 = "chainsaw.kyverno.io/v1alpha1" "Configuration";
    ConfigurationV2 = "chainsaw.kyverno.io/v1alpha2" "Configuration";
    LifecycleSpec = "kerf/v1alpha1" "Lifecycle";
}

pub struct Document<S> {
    pub metadata: Option<Metadata>,
    pub spec: S,
}

impl<S: Kind> Document<S> {
    /// A document of another kind or version gets one error, and none for each of its fields.
    pub fn read(node: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self> {
        let header = require(node, "kind", S::KIND)
            .and_then(|()| require(node, "apiVersion", S::API_VERSION));
        // Anything but a map gets the error for that below.
        if let (NodeKind::Map(_), Err(problem)) = (&node.kind, header) {
            problems.push(problem);
            return None;
        }
        Entries::read(node, problems)
    }
}

/// Checks that `key` has one of these values.
pub fn require(document: &Node, key: &str, allowed: &[&str]) -> Result<(), Diagnostic> {
    let lines: Vec<_> = allowed
        .iter()
        .map(|value| format!("{key}: {value}"))
        .collect();
    let lines = listed(lines.iter().map(String::as_str), "or");
    let Some(written) = document.get(key) else {
        return Err(Diagnostic::error(format!("missing field `{key}`"))
            .at(&document.span)
            .help(format!("add {lines}")));
    };
    if written
        .as_str()
        .is_some_and(|written| allowed.contains(&written))
    {
        return Ok(());
    }
    let message = format!(
        "expected {lines}, found `{}`",
        written.span.text().lines().next().unwrap_or_default()
    );
    Err(Diagnostic::error(message)
        .at(&written.span)
        .help("correct it, or move this document to another file"))
}

impl<S: Kind> Record for Document<S> {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        entries.get("apiVersion");
        entries.get("kind");
        let metadata = key("metadata").take(entries);
        let spec = key("spec").take(entries);
        Some(Self {
            metadata: metadata?,
            spec: spec?,
        })
    }

    fn fields() -> Vec<Field> {
        let required = |key, shape, doc| Field {
            required: true,
            ..Field::choice(key, shape, doc)
        };
        vec![
            required(
                "apiVersion",
                Shape::Words(S::API_VERSION),
                "The version of the format.",
            ),
            required("kind", Shape::Words(S::KIND), "The kind of document."),
            Field::choice("metadata", Metadata::shape(), "Its name and labels."),
            required("spec", S::shape(), "Its content."),
        ]
    }
}

/// The one document of a file that should hold exactly one `kind`.
pub fn only_document(documents: Vec<Node>, kind: &str, path: &Path) -> Result<Node, Diagnostic> {
    if let Some(second) = documents.get(1) {
        return Err(
            Diagnostic::error(format!("a file can hold only one {kind}"))
                .at(&second.span)
                .help("move this document to a file of its own"),
        );
    }
    documents.into_iter().next().ok_or_else(|| {
        Diagnostic::error(format!("{} holds no {kind}", path.display())).help("write one in it")
    })
}
