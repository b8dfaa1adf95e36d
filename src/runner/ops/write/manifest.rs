//! Turns a test's document into what is sent.

use crate::check;
use crate::object::KubeObject;
use crate::runner::ops::op::OperationRun;
use crate::source::Diagnostic;
use crate::value::Value;
use crate::yaml::Node;

/// Where an object goes that names no namespace.
pub fn default_namespace<'a>(op: &'a OperationRun<'_>) -> &'a str {
    if op.scope.namespace.is_empty() {
        "default"
    } else {
        &op.scope.namespace
    }
}

pub fn json_patch(op: &OperationRun<'_>, node: &Node) -> Result<Value, Diagnostic> {
    let operations = if op.scope.template || node.as_str().is_some() {
        op.scope.value(node)?
    } else {
        node.to_value()
    };
    if operations.as_list().is_none() {
        return Err(Diagnostic::error("this does not give a list")
            .at(&node.span)
            .help("give a list of JSON Patch operations"));
    }
    Ok(operations)
}

/// A document as it is to be sent, which must have text at each of `fields`.
pub fn identified(
    op: &OperationRun<'_>,
    document: &Node,
    fields: &[&[&str]],
) -> Result<Value, Diagnostic> {
    let manifest = if op.scope.template {
        check::render_resource(document, op.scope.language, &op.scope.bindings)?
    } else {
        document.to_value()
    };
    for path in fields {
        let field = path.iter().fold(&manifest, |value, key| &value[*key]);
        if field.text().is_empty() {
            let help = match manifest["metadata"].get("generateName") {
                Some(_) => {
                    "`generateName` will not do: write a name, as in (join('-', ['web', random('[a-z]{5}')]))"
                }
                None => "add it, as text",
            };
            return Err(
                Diagnostic::error(format!("the object has no `{}`", path.join(".")))
                    .at(&document.span)
                    .help(help),
            );
        }
    }
    Ok(manifest)
}

/// With `forceTerminationGracePeriod` applied.
pub fn manifest(op: &OperationRun<'_>, document: &Node) -> Result<Value, Diagnostic> {
    let manifest = identified(
        op,
        document,
        &[&["apiVersion"], &["kind"], &["metadata", "name"]],
    )?;
    let pod_spec: &[&str] = match manifest.kind() {
        "Pod" => &["spec"],
        "Deployment" | "StatefulSet" | "DaemonSet" | "Job" => &["spec", "template", "spec"],
        "CronJob" => &["spec", "jobTemplate", "spec", "template", "spec"],
        _ => return Ok(manifest),
    };
    let Some(grace) = op
        .attempt
        .termination_grace
        .filter(|grace| grace.as_secs() > 0)
    else {
        return Ok(manifest);
    };
    Ok(manifest.with(
        &[pod_spec, &["terminationGracePeriodSeconds"]].concat(),
        grace.as_secs().cast_signed(),
    ))
}
