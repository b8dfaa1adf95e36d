//! `--portable`: the places at which a document uses what Chainsaw does not have.

use crate::source::{Diagnostic, Span};
use crate::spec::builtin::PREFIX;
use crate::spec::field::{Field, Record, Shape};
use crate::spec::{Operation, document};
use crate::yaml::Node;

pub fn warning(what: &str, span: &Span) -> Diagnostic {
    Diagnostic::warning(format!("{what} is one of kerf's additions, which Chainsaw does not have"))
        .at(span)
        .help("keep such tests in kerf-test.yaml and such settings in .kerf.yaml, which Chainsaw does not read")
}

pub fn additions(document: &Node) -> Vec<Diagnostic> {
    let is_it = |kind: &document::Description| {
        [("apiVersion", kind.api_version), ("kind", kind.kind)]
            .iter()
            .all(|(key, value)| document.get(key).and_then(Node::as_str) == Some(value))
    };
    let mut found = Vec::new();
    if let Some(kind) = document::all().into_iter().find(is_it) {
        record(document, &kind.fields, &mut found);
    }
    found
}

fn record(node: &Node, fields: &[Field], found: &mut Vec<Diagnostic>) {
    for (key, value) in node.entries() {
        let Some(field) = fields.iter().find(|field| field.key == &*key.name) else {
            continue;
        };
        if field.added {
            found.push(warning(&format!("`{}`", key.name), &key.span));
            continue;
        }
        let is_path = matches!(field.key, "file" | "template");
        if is_path && value.as_str().is_some_and(|path| path.starts_with(PREFIX)) {
            found.push(
                warning("a built-in file", &value.span)
                    .help("`kerf export assertions FOLDER` writes out copies"),
            );
        }
        if field.key == "try" {
            for operation in value.items() {
                if operation.get("get").is_some() {
                    found.push(warning("`get` under `try`", operation.key_span("get")));
                }
            }
        }
        walk(value, &field.shape, found);
    }
}

fn walk(node: &Node, shape: &Shape, found: &mut Vec<Diagnostic>) {
    match shape {
        Shape::List(inner) => {
            for item in node.items() {
                walk(item, inner, found);
            }
        }
        Shape::Map(inner) => {
            for (_, value) in node.entries() {
                walk(value, inner, found);
            }
        }
        Shape::Record(layout) => record(node, &(layout.fields)(), found),
        Shape::Operation { .. } => record(node, &Operation::fields(), found),
        _ => {}
    }
}
