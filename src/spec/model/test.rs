//! Tests, their steps, and step templates.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Action, Binding, Clusters, Fault, Operation, Propagation, Timeouts};
use crate::expr::Language;
use crate::source::Diagnostic;
use crate::spec::field::{Form, Text, Tolerated, inline, key, record, text, words};
use crate::spec::version::VersionRange;
use crate::yaml::Node;

record! {
    /// What a test and each of its steps can set. The nearer setting wins, and bindings and
    /// clusters add up.
    pub struct Level {
        /// What it is for, in reports.
        description: Option<String> = key("description"),
        /// Skip it when this is false.
        condition: Option<Node> = key("if").form(Form::Condition).added(),
        /// Bindings for everything in it.
        bindings: Vec<Binding> = key("bindings"),
        /// Time limits for its operations.
        timeouts: Option<Timeouts> = key("timeouts"),
        /// The name of the registered cluster to work on.
        cluster: Option<Text> = key("cluster"),
        /// Clusters to register, by name.
        clusters: Clusters = key("clusters"),
        /// The language of its expressions.
        compiler: Option<Language> = key("compiler"),
        /// Whether expressions in resources are evaluated.
        template: Option<bool> = key("template"),
        /// Whose rules its trees, writes and cleanup follow. The default is `chainsaw`.
        semantics: Option<Semantics> = key("semantics").added(),
        /// Leave what it made in the cluster.
        skip_delete: Option<bool> = key("skipDelete"),
        /// What becomes of the dependents of objects that it deletes.
        propagation: Option<Propagation> = key("deletionPropagationPolicy"),
    }

    /// The `spec` of a `Test`.
    pub struct TestSpec {
        /// Run in order, until one fails.
        steps: Vec<Step> = key("steps").required(),
        level: Level = inline(),
        /// Report the test as skipped, and run nothing.
        skip: bool = key("skip"),
        /// With `false`, no other test runs at the same time.
        concurrent: Option<bool> = key("concurrent"),
        /// Has no effect, as in Chainsaw. Use the configuration's `failFast`, or `--fail-fast`.
        fail_fast: Option<bool> = key("failFast"),
        /// The namespace to work in, in place of a new one with a random name.
        namespace: Option<String> = text("namespace"),
        /// Fields to merge into the namespace when it is created.
        namespace_template: Option<Node> = key("namespaceTemplate"),
        /// The language of the expressions in `namespaceTemplate`.
        namespace_template_compiler: Option<Language> = key("namespaceTemplateCompiler"),
        /// Do not wait until the namespace is gone.
        fast_namespace_deletion: Option<bool> = key("fastNamespaceDeletion"),
        /// A pause between the last step and cleanup.
        delay_before_cleanup: Option<Duration> = key("delayBeforeCleanup"),
        /// Set as the termination grace period of the pods and workloads that the test writes.
        force_termination_grace_period: Option<Duration> = key("forceTerminationGracePeriod"),
        /// Run the test once for each of these.
        scenarios: Vec<Scenario> = key("scenarios"),
        /// Run when any step fails, before the step's own `catch`.
        catch: Vec<Operation> = key("catch").form(Form::OutsideTry),
        /// What must hold for as long as the `try` blocks run.
        invariants: Vec<Operation> = key("invariants").form(Form::Invariants).added(),
        /// What goes wrong between an operator and the API server while the steps run.
        faults: Vec<Fault> = key("faults").added(),
        /// The folder in which the test's paths start, if not its own.
        folder: Option<Text> = text("folder").added(),
        /// What the cluster must have. Without it the test is skipped, or fails under `--strict`.
        requires: Option<Requires> = key("requires").added(),
        /// Names of locks. Tests that share one never overlap.
        locks: Vec<String> = key("locks").added(),
        /// How often to run the test again after a failure, each time in a fresh namespace.
        retries: Option<usize> = key("retries").added(),
    }

    /// One run of a test.
    pub struct Scenario {
        /// Its name in reports.
        name: Option<String> = text("name"),
        /// Evaluated before the test's own bindings.
        bindings: Vec<Binding> = key("bindings"),
    }

    /// What a test needs of the cluster.
    pub struct Requires {
        /// API versions that must be served, such as `kueue.x-k8s.io/v1beta2`.
        apis: Vec<String> = key("apis"),
        /// The Kubernetes versions that will do, such as `">=1.31"` or `">=1.30, <1.34"`.
        kubernetes: Option<VersionRange> = key("kubernetes"),
        /// The cluster must have a node to run pods on. A simulated one does not count.
        nodes: bool = key("nodes"),
        /// The cluster must run Kubernetes' controllers, which make a Deployment's Pods and collect
        /// garbage.
        controllers: bool = key("controllers"),
    }

    /// The blocks of a step or of a step template.
    pub struct Blocks {
        /// The step's work. It stops at the first operation that fails.
        operations: Vec<Operation> = key("try").form(Form::Try),
        /// Run if `try` failed.
        catch: Vec<Operation> = key("catch").form(Form::OutsideTry),
        /// Run after `try` and `catch`, whatever happened.
        finally: Vec<Operation> = key("finally").form(Form::OutsideTry),
        /// Run when the test has ended, the last step's first.
        cleanup: Vec<Operation> = key("cleanup").form(Form::OutsideTry),
        /// What must hold for as long as `try` runs.
        invariants: Vec<Operation> = key("invariants").form(Form::Invariants).added(),
    }

    /// One step of a test.
    pub struct Step checked by blocks_or_template {
        /// Its name in reports.
        name: Option<String> = text("name"),
        blocks: Blocks = inline(),
        /// Take `try`, `catch`, `finally` and `cleanup` from a step template.
        uses: Option<Use> = key("use"),
        level: Level = inline(),
    }

    /// The use of a step template.
    pub struct Use {
        /// A path from the test's folder, or `kerf:PATH`. Paths in the template also start at the
        /// test's folder.
        template: Text = key("template"),
        /// What to pass to it.
        with: Option<With> = key("with"),
    }

    /// What is passed to a step template.
    pub struct With {
        /// Evaluated after the step's bindings and the template's own, so they override both.
        bindings: Vec<Binding> = key("bindings"),
    }

    /// The `spec` of a `StepTemplate`. It needs `try`.
    pub struct StepTemplateSpec checked by has_operations {
        /// Evaluated after the bindings of the step that uses it.
        bindings: Vec<Binding> = key("bindings"),
        blocks: Blocks = inline(),
    }

    /// Kubernetes' object metadata. A test reads its own as `$test.metadata`.
    pub struct Metadata {
        /// Its name in reports.
        name: Option<Text> = text("name"),
        /// What `--selector` looks at.
        labels: BTreeMap<String, String> = key("labels"),
        /// Notes for people and for other tools.
        _annotations: BTreeMap<String, String> = key("annotations"),
        _rest: () = Tolerated(OTHER_METADATA),
    }
}

words! {
    #[derive(Default)]
    pub enum Semantics {
        #[default]
        Chainsaw = "chainsaw",
        Kuttl = "kuttl",
    }
}

const OTHER_METADATA: &[&str] = &[
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "managedFields",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

fn blocks_or_template(step: Step, node: &Node) -> Result<Step, Diagnostic> {
    let written = |key: &&str| node.get(key).is_some_and(|block| !block.is_null());
    match ["try", "catch", "finally", "cleanup"]
        .into_iter()
        .find(written)
    {
        Some(block) if step.uses.is_some() => Err(node.conflict("use", block).help(format!(
            "move `{block}` into the template, or to another step"
        ))),
        _ => Ok(step),
    }
}

fn has_operations(template: StepTemplateSpec, _: &Node) -> Result<StepTemplateSpec, Diagnostic> {
    if template.blocks.operations.is_empty() {
        return Err(Diagnostic::error("missing field `try`").help("add `try`"));
    }
    Ok(template)
}

impl Blocks {
    /// The operations of every block, invariants included.
    pub fn all(&self) -> impl Iterator<Item = &Operation> {
        [
            &self.invariants,
            &self.operations,
            &self.catch,
            &self.finally,
            &self.cleanup,
        ]
        .into_iter()
        .flatten()
    }
}

impl TestSpec {
    pub fn declares_operator(&self) -> bool {
        self.operations()
            .any(|operation| matches!(operation.action, Action::Operator(_)))
    }

    /// Whether it stops, or has a fault for, an operator that other tests need too.
    pub fn disturbs_shared_operator(&self) -> bool {
        let mut own = Vec::new();
        let mut disturbed: Vec<_> = self
            .faults
            .iter()
            .map(|fault| fault.operator.as_str())
            .collect();
        for operation in self.operations() {
            if let Action::Operator(declared) = &operation.action {
                own.push(declared.name.as_str());
            } else if let Action::Stop(stop) = &operation.action {
                disturbed.push(stop.operator.as_str());
            }
        }
        disturbed.iter().any(|name| !own.contains(name))
    }

    /// Every operation and invariant of the test and of its steps, and those that they hold.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.invariants
            .iter()
            .chain(self.steps.iter().flat_map(|step| step.blocks.all()))
            .chain(&self.catch)
            .flat_map(|outer| std::iter::once(outer).chain(outer.action.inner_operations()))
    }
}
