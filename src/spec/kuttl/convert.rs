//! KUTTL's steps as a `Test` document.

use std::path::Path;

use super::commands::{self, Owner};
use super::documents::{Assertion, Loading, ObjectReference, ResourceRef, TestAssert, TestStep};
use super::steps::{Objects, Step, start_of};
use super::{Purpose, words};
use crate::source::{Diagnostic, Span};
use crate::spec::build::{MapBuilder, list, map, seconds};
use crate::spec::files::missing;
use crate::spec::path::clean;
use crate::value::value;
use crate::yaml::Node;

pub fn test(
    folder: &Path,
    name: &str,
    steps: &[Step],
    purpose: Purpose<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Node {
    let start = match steps.first() {
        Some(step) => step.span.clone(),
        None => start_of(folder),
    };
    let mut conversion = Conversion {
        folder,
        purpose,
        diagnostics,
    };
    let steps: Vec<Node> = steps.iter().map(|step| conversion.step(step)).collect();
    if steps.is_empty() {
        let message = format!("{} has no steps, so it passes", folder.display());
        diagnostics.push(Diagnostic::warning(message).help("if it is no test, move it"));
    }
    map(&start)
        .value("semantics", "kuttl")
        .value("template", false)
        .node("steps", list(steps, &start))
        .document("Test", name)
}

struct Conversion<'a> {
    folder: &'a Path,
    purpose: Purpose<'a>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Conversion<'_> {
    fn keep(&mut self, operations: &mut Vec<Node>, operation: Result<Node, Diagnostic>) {
        match operation {
            Ok(operation) => operations.push(operation),
            Err(problem) => self.diagnostics.push(problem),
        }
    }

    /// KUTTL deletes, runs commands, applies, and then checks.
    fn step(&mut self, step: &Step) -> Node {
        let mut fields = map(&step.span).value("name", step_name(step));
        let mut operations = Vec::new();
        if let Some(test_step) = &step.test_step {
            if let Some(kubeconfig) = self.kubeconfig(test_step) {
                let context = test_step.context.as_deref();
                let cluster = map(&test_step.span)
                    .value("kubeconfig", kubeconfig.as_str())
                    .value("context", context);
                let name = match context {
                    Some(context) => format!("{kubeconfig}:{context}"),
                    None => kubeconfig,
                };
                let clusters = map(&test_step.span).node(&name, cluster.build());
                fields = fields
                    .value("cluster", name)
                    .node("clusters", clusters.build());
                operations.push(ensure_namespace(&test_step.span));
            }
            let deletions = test_step.delete.iter().map(deletion).collect();
            operations.extend(together_if_several(deletions, &test_step.span));
            for command in &test_step.commands {
                self.keep(&mut operations, commands::command(command, Owner::Step));
            }
        }
        operations.extend(step.apply.iter().map(|objects| on(objects, "apply")));
        operations.extend(self.checks(step));

        let mut collectors = Vec::new();
        if let Some(test_assert) = &step.test_assert {
            fields = self.timeouts(fields, test_assert);
            for collector in &test_assert.collectors {
                let operation = commands::collector(collector, self.purpose);
                self.keep(&mut collectors, operation);
            }
        }
        fields
            .list("try", operations)
            .list("catch", collectors)
            .build()
    }

    /// The path of the step's own kubeconfig, from the test's folder.
    fn kubeconfig(&mut self, test_step: &TestStep) -> Option<String> {
        let Some(written) = &test_step.kubeconfig else {
            if let Some(context) = &test_step.context {
                self.diagnostics.push(
                    Diagnostic::warning(
                        "`context` has no effect without `kubeconfig`, as in KUTTL",
                    )
                    .at(&context.span)
                    .help("add `kubeconfig`"),
                );
            }
            return None;
        };
        let path = words::expand_environment(written);
        let file = clean(&self.folder.join(&path));
        let is_needed_now = test_step.kubeconfig_loading != Some(Loading::Lazy)
            && matches!(self.purpose, Purpose::Run { .. });
        if is_needed_now && !file.is_file() {
            self.diagnostics.push(
                missing(&file)
                    .at(&written.span)
                    .help("if an earlier step writes it, add `kubeconfigLoading: Lazy`"),
            );
        }
        Some(path)
    }

    /// The timeout of a `TestAssert` holds for all of its step but the step's own commands.
    fn timeouts(&mut self, step: MapBuilder, test_assert: &TestAssert) -> MapBuilder {
        match test_assert.timeout {
            Some(number @ 1..) => {
                let limit = seconds(number);
                let timeouts = ["apply", "assert", "delete", "error"]
                    .into_iter()
                    .fold(map(&test_assert.span), |all, kind| {
                        all.value(kind, limit.as_str())
                    });
                step.node("timeouts", timeouts.build())
            }
            Some(..0) => {
                self.diagnostics.push(
                    Diagnostic::warning(
                        "with a negative `timeout` KUTTL checks nothing, and kerf takes the suite's",
                    )
                    .at(&test_assert.span)
                    .help("write a number of seconds"),
                );
                step
            }
            Some(0) | None => step,
        }
    }

    /// One operation for all that the step checks, in KUTTL's order.
    fn checks(&mut self, step: &Step) -> Option<Node> {
        let mut checks: Vec<Node> = step
            .asserts
            .iter()
            .map(|objects| on(objects, "assert"))
            .collect();
        if let Some(test_assert) = &step.test_assert {
            for command in &test_assert.commands {
                let operation = commands::command(&command.clone().into(), Owner::Step);
                self.keep(&mut checks, operation);
            }
            checks.extend(expressions(test_assert));
        }
        checks.extend(step.errors.iter().map(|objects| on(objects, "error")));
        let span = checks.first()?.span.clone();
        if checks.len() == 1 && matches!(step.asserts[..], [Objects::Inline(_)]) {
            return checks.pop();
        }
        Some(together(checks, &span))
    }
}

fn step_name(step: &Step) -> String {
    let own = step
        .test_step
        .as_ref()
        .and_then(|test_step| test_step.metadata.as_ref()?.get("name")?.as_str());
    let title = own.or(step.title.as_deref()).unwrap_or_default();
    format!("{}-{title}", step.number)
}

/// The operation of this name on some objects.
pub fn on(objects: &Objects, name: &str) -> Node {
    let fields = match objects {
        Objects::Inline(object) => map(&object.span).node("resource", object.clone()),
        Objects::File(file) => map(&file.span).value("file", file.value.as_str()),
    };
    fields.operation(name)
}

fn together(operations: Vec<Node>, span: &Span) -> Node {
    map(span)
        .list("operations", operations)
        .operation("together")
}

fn together_if_several(mut operations: Vec<Node>, span: &Span) -> Option<Node> {
    if operations.len() > 1 {
        Some(together(operations, span))
    } else {
        operations.pop()
    }
}

/// KUTTL gives a test its namespace in each cluster that a step uses.
fn ensure_namespace(span: &Span) -> Node {
    let metadata = value!({"name": "($namespace)"});
    let namespace = value!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    map(span)
        .value("template", true)
        .value("resource", namespace)
        .operation("apply")
}

fn deletion(written: &ObjectReference) -> Node {
    let reference = map(&written.span)
        .node("apiVersion", written.api_version.clone())
        .node("kind", written.kind.clone())
        .optional("namespace", written.namespace.clone())
        .optional("name", written.name.clone())
        .optional("labels", written.labels.clone());
    map(&written.span)
        .node("ref", reference.build())
        .operation("delete")
}

/// The objects must be there even if no expression reads them.
fn expressions(test_assert: &TestAssert) -> Option<Node> {
    let TestAssert {
        span,
        resource_refs,
        assert_all,
        assert_any,
        ..
    } = test_assert;
    if resource_refs.is_empty() && assert_all.is_empty() && assert_any.is_empty() {
        return None;
    }
    let object = |written: &ResourceRef| {
        map(&written.span)
            .value("as", written.variable.as_str())
            .node("apiVersion", written.api_version.clone())
            .node("kind", written.kind.clone())
            .optional("namespace", written.namespace.clone())
            .node("name", written.name.clone())
            .build()
    };
    let texts = |all: &[Assertion]| all.iter().map(|one| one.expression.clone()).collect();
    Some(
        map(span)
            .list("objects", resource_refs.iter().map(object).collect())
            .list("all", texts(assert_all))
            .list("any", texts(assert_any))
            .operation("cel"),
    )
}
