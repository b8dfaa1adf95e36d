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
    document::all()
        .into_iter()
        .filter(is_it)
        .for_each(|kind| record(document, &kind.fields, &mut found));
    found
}

fn record(node: &Node, fields: &[Field], found: &mut Vec<Diagnostic>) {
    for (key, value) in node.entries() {
        match fields.iter().find(|field| field.key == &*key.name) {
            Some(field) if field.added => {
                found.push(warning(&format!("`{}`", key.name), &key.span))
            }
            Some(field)
                if matches!(field.key, "file" | "template")
                    && value.as_str().is_some_and(|path| path.starts_with(PREFIX)) =>
            {
                found.push(
                    warning("a built-in file", &value.span)
                        .help("`kerf export assertions FOLDER` writes out copies"),
                );
            }
            Some(field) => {
                let gets = value
                    .items()
                    .iter()
                    .filter(|operation| field.key == "try" && operation.get("get").is_some());
                found.extend(
                    gets.map(|operation| warning("`get` under `try`", operation.key_span("get"))),
                );
                walk(value, &field.shape, found);
            }
            None => {}
        }
    }
}

fn walk(node: &Node, shape: &Shape, found: &mut Vec<Diagnostic>) {
    match shape {
        Shape::List(inner) => node
            .items()
            .iter()
            .for_each(|item| walk(item, inner, found)),
        Shape::Map(inner) => node
            .entries()
            .iter()
            .for_each(|(_, value)| walk(value, inner, found)),
        Shape::Record(layout) => record(node, &(layout.fields)(), found),
        Shape::Operation { .. } => record(node, &Operation::fields(), found),
        _ => {}
    }
}
