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
    let spec = configuration["spec"]
        .entries()
        .filter(|(_, value)| !value.is_null())
        .fold(value!({}), |spec, (key, value)| {
            let path = MOVES
                .iter()
                .find(|(old, _)| *old == key)
                .map_or(vec![key], |(_, path)| path.to_vec());
            spec.with(&path, value.clone())
        });
    (configuration["apiVersion"].text() != NEWEST).then(|| {
        configuration
            .with(&["apiVersion"], NEWEST)
            .with(&["spec"], spec)
    })
}
