//! The test that a folder of `NN-*.yaml` files stands for.

use std::path::Path;

use super::path::clean;
use crate::source::{Source, Span};
use crate::value::value;
use crate::yaml::{Key, Node, NodeKind};

/// The number of a file such as `01-assert.yaml`, and the operation that the rest of its name
/// stands for.
pub fn split(name: &str) -> Option<(&str, &'static str)> {
    let stem = name
        .strip_suffix(".yaml")
        .or_else(|| name.strip_suffix(".yml"))?;
    let (number, rest) = stem.split_once('-')?;
    let operation = match rest {
        "assert" => "assert",
        "errors" => "error",
        _ => "apply",
    };
    (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
        .then_some((number, operation))
}

/// A `Test` document in which each operation is placed at the start of its file. `files` are in
/// order.
pub fn document(folder: &Path, files: &[String]) -> Option<Node> {
    let place = |name: &str| Span::new(&Source::new(clean(&folder.join(name)), ""), 0..0);
    let mut operations: Vec<_> = files
        .iter()
        .filter_map(|name| Some((split(name)?, name)))
        .collect();
    // `apply`, `assert` and `error` run in that order, which is also the order of the words.
    operations.sort();
    let steps = operations.chunk_by(|a, b| a.0.0 == b.0.0).map(|group| {
        let ((number, _), first) = group[0];
        let block = group.iter().map(|((_, key), name)| {
            Node::from_value(&value!({*key: {"file": name}}), &place(name))
        });
        let step = Node::from_value(&value!({"name": format!("step-{number}")}), &place(first));
        with(&step, "try", NodeKind::List(block.collect()))
    });
    let named = std::path::absolute(folder).map_or_else(|_| folder.to_owned(), |path| clean(&path));
    let name = named
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
        .replace('_', "-");
    let head = value!({"apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Test", "metadata": {"name": name}});
    let start = place(files.first()?);
    let spec = with(
        &Node::from_value(&value!({}), &start),
        "steps",
        NodeKind::List(steps.collect()),
    );
    Some(with(&Node::from_value(&head, &start), "spec", spec.kind))
}

/// A map with one more entry.
fn with(map: &Node, name: &str, kind: NodeKind) -> Node {
    let entry = (
        Key {
            name: name.into(),
            span: map.span.clone(),
        },
        Node {
            kind,
            span: map.span.clone(),
        },
    );
    Node {
        kind: NodeKind::Map(map.entries().iter().cloned().chain([entry]).collect()),
        span: map.span.clone(),
    }
}
