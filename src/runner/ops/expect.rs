//! Checks that decide an operation's verdict in place of its own success: `expect` and `check`.

use super::Checked;
use super::op::OperationRun;
use crate::check::Tree;
use crate::expr::Bindings;
use crate::object::KubeObject;
use crate::process::Captured;
use crate::source::Diagnostic;
use crate::spec::Expectation;
use crate::timeline::checks::mismatched;
use crate::value::Value;
use crate::yaml::Node;

/// `None` if no expectation covers the object. `$error` must be bound.
pub fn expectations(
    op: &OperationRun<'_>,
    all: &[Expectation],
    object: &Value,
    bindings: &Bindings,
) -> Option<Checked> {
    let mut verdict = None;
    for expectation in all {
        match covers(op, expectation, object, bindings) {
            Ok(true) => {}
            Ok(false) => continue,
            Err(error) => return Some(Err(error)),
        }
        // The first that does not hold is the one that is reported.
        if !matches!(verdict, Some(Err(_))) {
            let headline = format!("the expectation for {} does not hold", object.title());
            verdict = Some(check(op, &headline, &expectation.check, object, bindings));
        }
    }
    let answer = match bindings.get("error").and_then(Value::as_str) {
        Some(refusal) => format!("the server refused: {refusal}"),
        None => "the server accepted it".to_owned(),
    };
    verdict.map(|verdict| verdict.map_err(|failure| failure.detail(answer)))
}

fn covers(
    op: &OperationRun<'_>,
    expectation: &Expectation,
    object: &Value,
    bindings: &Bindings,
) -> Result<bool, Diagnostic> {
    match &expectation.matching {
        Some(tree) => Tree::compile(tree, op.scope.language)?.matches(object, bindings),
        None => Ok(true),
    }
}

pub fn check(
    op: &OperationRun<'_>,
    headline: &str,
    tree: &Node,
    current: &Value,
    bindings: &Bindings,
) -> Checked {
    let checked = Tree::compile(tree, op.scope.language)?.check(current, bindings)?;
    if !checked.is_match() {
        return Err(mismatched(
            headline,
            &checked.mismatches,
            current.kind() == "Secret" || op.report.is_private,
        ));
    }
    op.warn_of_vacuous(&checked.vacuous);
    Ok(())
}

/// Output that was cut is bound so that any use of it is an error.
pub fn bind_output(bindings: &Bindings, name: &str, output: &Captured) -> Bindings {
    match output.dropped {
        0 => bindings.with(name, output.text.as_str().into()),
        dropped => bindings.with_unusable(
            name,
            format!("the output was truncated by {dropped} bytes, so it cannot be checked"),
        ),
    }
}

/// The verdict on a program, here or in a Pod, and then its outputs. `failure` has `$error` and how
/// to say it.
pub fn conclude(
    op: &mut OperationRun<'_>,
    tree: Option<&Node>,
    [stdout, stderr]: [&Captured; 2],
    failure: Option<(String, Diagnostic)>,
) -> Checked {
    if !op.report.is_private {
        op.print(&stdout.text);
        op.print(&stderr.text);
    }
    let (error, failure) = failure.unzip();
    let bindings = op.scope.bindings.with("error", error.into());
    let bindings = bind_output(&bindings, "stdout", stdout);
    let bindings = bind_output(&bindings, "stderr", stderr);
    match (tree, failure) {
        (None, Some(failure)) => return Err(failure),
        (None, None) => {}
        (Some(tree), failure) => {
            check(op, "the check does not hold", tree, &Value::Null, &bindings).map_err(
                |mismatch| mismatch.details(failure.map(|failure| failure.message.clone())),
            )?
        }
    }
    op.bind_outputs(&Value::Null, &bindings)
}
