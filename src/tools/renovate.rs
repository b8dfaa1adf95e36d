//! A configuration of version `v1alpha1` in the grouped form of `v1alpha2`.

use crate::value::{Value, value};

/// Each flat field that moves, and its new path.
const MOVES: [(&str, [&str; 2]); 22] = [
    ("skipDelete", ["cleanup", "skipDelete"]),
    ("delayBeforeCleanup", ["cleanup", "delayBeforeCleanup"]),
    ("deletionPropagationPolicy", ["deletion", "propagation"]),
    ("testFile", ["discovery", "testFile"]),
    ("includeTestRegex", ["discovery", "includeTestRegex"]),
    ("excludeTestRegex", ["discovery", "excludeTestRegex"]),
    ("fullName", ["discovery", "fullName"]),
    ("catch", ["error", "catch"]),
    ("failFast", ["execution", "failFast"]),
    ("parallel", ["execution", "parallel"]),
    ("repeatCount", ["execution", "repeatCount"]),
    (
        "forceTerminationGracePeriod",
        ["execution", "forceTerminationGracePeriod"],
    ),
    ("retries", ["execution", "retries"]),
    ("namespace", ["namespace", "name"]),
    ("namespaceTemplate", ["namespace", "template"]),
    ("namespaceTemplateCompiler", ["namespace", "compiler"]),
    ("fastNamespaceDeletion", ["namespace", "fastDelete"]),
    ("reportFormat", ["report", "format"]),
    ("reportPath", ["report", "path"]),
    ("reportName", ["report", "name"]),
    ("template", ["templating", "enabled"]),
    ("compiler", ["templating", "compiler"]),
];

/// `None` if it has that version already.
pub fn renovate(configuration: &Value) -> Option<Value> {
    const NEWEST: &str = "chainsaw.kyverno.io/v1alpha2";
    if configuration["apiVersion"].text() == NEWEST {
        return None;
    }
    let mut spec = value!({});
    for (key, value) in configuration["spec"].entries() {
        if value.is_null() {
            continue;
        }
        spec = match MOVES.iter().find(|(old, _)| *old == key) {
            Some((_, path)) => spec.with(path, value.clone()),
            None => spec.with(&[key], value.clone()),
        };
    }
    Some(
        configuration
            .with(&["apiVersion"], NEWEST)
            .with(&["spec"], spec),
    )
}
