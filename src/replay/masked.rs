//! Secrets were masked before the evidence was stored, so a check that reads such text cannot be
//! judged on it.

use std::sync::LazyLock;

use regex::Regex;

use super::unrecorded;
use crate::check::{KeyPath, Subject};
use crate::expr::Language;
use crate::mask::MASK;
use crate::scope::Scope;
use crate::source::Diagnostic;
use crate::value::Value;
use crate::yaml::Node;

/// Such as `$values.database.password`.
static BINDING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(\w+)((?:\.\w+)*)").expect("the pattern is valid"));

pub fn has_mask(value: &Value) -> bool {
    value.text().contains(MASK)
        || value.items().iter().any(has_mask)
        || value
            .entries()
            .any(|(key, value)| key.contains(MASK) || has_mask(value))
}

/// Whether the verdict of a tree on a value could hang on masked text.
pub fn reads_mask(tree: &Node, value: &Value, language: Language) -> bool {
    if tree.entries().is_empty() || value.as_map().is_none() {
        return has_mask(value);
    }
    tree.entries().iter().any(|(key, subtree)| {
        let path = KeyPath::of(&key.name, language);
        match (
            path.is_expression,
            path.fields.first().and_then(|name| value.get(name)),
        ) {
            (true, _) => has_mask(value),
            (false, Some(field)) if path.subject == Subject::Field => {
                reads_mask(subtree, field, language)
            }
            (false, Some(field)) => has_mask(field),
            (false, None) => value.entries().any(|(key, _)| key.contains(MASK)),
        }
    })
}

/// Fails if an expression in the node reads a binding that holds masked text.
pub fn refuse_masked_bindings(node: &Node, scope: &Scope) -> Result<(), Diagnostic> {
    for found in BINDING.captures_iter(&node.to_value().to_string()) {
        let (whole, [name, path]) = found.extract();
        let mut value = scope.bindings.get(name);
        // A masked map has become text, so the path is followed only as far as there are maps.
        for field in path.split('.').skip(1) {
            value = value.and_then(|value| {
                if value.as_map().is_some() {
                    value.get(field)
                } else {
                    Some(value)
                }
            });
        }
        if value.is_some_and(has_mask) {
            return Err(unrecorded(format!("the masked value of {whole}"))
                .help("give it again with --set, if it is a value"));
        }
    }
    Ok(())
}

/// Whether two values are the same, as far as the recorded one can tell.
pub fn are_alike(value: &Value, recorded: &Value) -> bool {
    if recorded.text().contains(MASK) {
        return true;
    }
    match (value.as_map(), recorded.as_map()) {
        (Some(_), Some(_)) => value
            .entries()
            .all(|(key, value)| are_alike(value, &recorded[key])),
        _ => value == recorded,
    }
}
