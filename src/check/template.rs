//! Templates: each value that is an expression is replaced by its result. Keys and all other text
//! stay as written.

use super::fault::with_article;
use super::syntax::Code;
use crate::expr::{Bindings, Language};
use crate::source::{Diagnostic, Span};
use crate::value::{Map, Value};
use crate::yaml::{Node, NodeKind};

/// The value of a binding or an output. An expression's `@` is the part of `current` at the
/// expression's own path.
pub fn render(
    node: &Node,
    current: &Value,
    language: Language,
    bindings: &Bindings,
) -> Result<Value, Diagnostic> {
    Ok(match &node.kind {
        NodeKind::Scalar(value) => match value.as_str().and_then(Code::of) {
            Some(code) => evaluate(code, &node.span, current, language, bindings)?,
            None => value.with_floats(),
        },
        NodeKind::List(items) => {
            let items = items.iter().enumerate();
            items
                .map(|(index, item)| render(item, &current[index], language, bindings))
                .collect::<Result<_, _>>()?
        }
        NodeKind::Map(entries) => {
            let entry = |name: &str, node| render(node, &current[name], language, bindings);
            let entries = entries
                .iter()
                .map(|(key, node)| Ok((key.name.clone(), entry(&key.name, node)?)));
            entries.collect::<Result<Map, Diagnostic>>()?.into()
        }
    })
}

/// A manifest, ready to be sent.
pub fn render_resource(
    node: &Node,
    language: Language,
    bindings: &Bindings,
) -> Result<Value, Diagnostic> {
    render(node, &Value::Null, language, bindings).map_err(|mut problem| {
        problem.help.get_or_insert_with(|| {
            "if this is plain text, set `template: false` on the operation".to_owned()
        });
        problem
    })
}

/// A field that must come out as text, such as a name or a path.
pub fn render_text(
    node: &Node,
    language: Language,
    bindings: &Bindings,
) -> Result<String, Diagnostic> {
    match render(node, &Value::Null, language, bindings)? {
        Value::Text(text) => Ok(text.to_string()),
        other => Err(not_text(node, &other)),
    }
}

/// A list of text, or an expression that gives one, with the place of each element.
pub fn render_texts(
    node: &Node,
    language: Language,
    bindings: &Bindings,
) -> Result<Vec<(String, Span)>, Diagnostic> {
    if let NodeKind::List(items) = &node.kind {
        return items
            .iter()
            .map(|item| Ok((render_text(item, language, bindings)?, item.span.clone())))
            .collect();
    }
    let value = render(node, &Value::Null, language, bindings)?;
    let texts = value
        .as_list()
        .and_then(|items| items.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
    let texts = texts.ok_or_else(|| {
        Diagnostic::error("this expression does not give a list of strings")
            .at(&node.span)
            .help("check its bindings")
    })?;
    Ok(texts
        .into_iter()
        .map(|text| (text.to_owned(), node.span.clone()))
        .collect())
}

pub(super) fn not_text(node: &Node, value: &Value) -> Diagnostic {
    let (subject, help) = match (node.as_str(), value) {
        (None, _) => ("this is", "quote it"),
        (Some(_), Value::Null) => (
            "this expression gives",
            "check the names in it and in its bindings: text needs 'single quotes', and a binding \
             a `$`. For a value that may be missing, add a default with `|| 'text'`",
        ),
        (Some(_), _) => (
            "this expression gives",
            "convert the result with `to_string()`",
        ),
    };
    Diagnostic::error(format!(
        "{subject} {}, but a string is needed",
        with_article(value.type_name())
    ))
    .at(&node.span)
    .help(help)
}

fn evaluate(
    code: Code<'_>,
    span: &Span,
    current: &Value,
    language: Language,
    bindings: &Bindings,
) -> Result<Value, Diagnostic> {
    let expression = code.parse(language, span)?;
    expression
        .evaluate(current, bindings)
        .map_err(|error| error.diagnostic("cannot evaluate the expression", span))
}
