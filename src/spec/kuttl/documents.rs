//! KUTTL's own documents as types. KUTTL ignores a field that it does not know, so here such a
//! field is only warned of.

use std::collections::BTreeMap;

use crate::source::{Diagnostic, Span};
use crate::spec::field::{Decode, Here, Shape, Text, Tolerated, key, record, text, words};
use crate::yaml::{Node, NodeKind};

const HEADER: &[&str] = &["apiVersion", "kind"];
const KINDS: [&str; 4] = ["TestSuite", "TestStep", "TestAssert", "TestFile"];

record! {
    /// The settings of a run.
    pub struct TestSuite {
        _header: () = Tolerated(HEADER),
        _unused: () = Tolerated(&["metadata", "suppress", "attachControlPlaneOutput"]),
        span: Span = Here,
        crd_dir: Option<String> = text("crdDir"),
        manifest_dirs: Vec<String> = key("manifestDirs"),
        test_dirs: Vec<String> = key("testDirs"),
        start_control_plane: bool = key("startControlPlane"),
        control_plane_args: Vec<Text> = key("controlPlaneArgs"),
        start_kind: bool = key("startKIND"),
        kind_config: Option<String> = text("kindConfig"),
        kind_context: Option<Text> = text("kindContext"),
        kind_node_cache: bool = key("kindNodeCache"),
        kind_containers: Vec<String> = key("kindContainers"),
        skip_delete: bool = key("skipDelete"),
        skip_cluster_delete: bool = key("skipClusterDelete"),
        timeout: Option<i64> = key("timeout"),
        parallel: Option<usize> = key("parallel"),
        artifacts_dir: Option<String> = text("artifactsDir"),
        commands: Vec<Command> = key("commands"),
        report_format: Option<String> = text("reportFormat"),
        report_granularity: Option<String> = text("reportGranularity"),
        report_name: Option<String> = text("reportName"),
        namespace: Option<String> = text("namespace"),
        ignore_files: Option<Vec<Text>> = key("ignoreFiles"),
    }

    /// What a step does beside applying the objects in its files.
    pub struct TestStep {
        _header: () = Tolerated(HEADER),
        _unused: () = Tolerated(&["unitTest"]),
        span: Span = Here,
        metadata: Option<Node> = key("metadata"),
        apply: Vec<Text> = key("apply"),
        assert: Vec<Text> = key("assert"),
        error: Vec<Text> = key("error"),
        delete: Vec<ObjectReference> = key("delete"),
        commands: Vec<Command> = key("commands"),
        kubeconfig: Option<Text> = text("kubeconfig"),
        kubeconfig_loading: Option<Loading> = text("kubeconfigLoading"),
        context: Option<Text> = text("context"),
    }

    /// Objects to delete.
    pub struct ObjectReference {
        span: Span = Here,
        api_version: Node = text("apiVersion"),
        kind: Node = text("kind"),
        namespace: Option<Node> = text("namespace"),
        name: Option<Node> = text("name"),
        labels: Option<Node> = key("labels"),
    }

    /// A program to run.
    pub struct Command {
        span: Span = Here,
        command: Option<Text> = text("command"),
        script: Option<Node> = text("script"),
        namespaced: bool = key("namespaced"),
        ignore_failure: bool = key("ignoreFailure"),
        background: bool = key("background"),
        skip_log_output: bool = key("skipLogOutput"),
        timeout: Option<i64> = key("timeout"),
    }

    /// What a step checks beside the trees in its files.
    pub struct TestAssert {
        _header: () = Tolerated(HEADER),
        _unused: () = Tolerated(&["metadata"]),
        span: Span = Here,
        timeout: Option<i64> = key("timeout"),
        commands: Vec<AssertCommand> = key("commands"),
        collectors: Vec<Collector> = key("collectors"),
        resource_refs: Vec<ResourceRef> = key("resourceRefs"),
        assert_all: Vec<Assertion> = key("assertAll"),
        assert_any: Vec<Assertion> = key("assertAny"),
    }

    /// A program that must succeed. It has fewer fields than a `Command`.
    pub struct AssertCommand {
        span: Span = Here,
        command: Option<Text> = text("command"),
        script: Option<Node> = text("script"),
        namespaced: bool = key("namespaced"),
        skip_log_output: bool = key("skipLogOutput"),
    }

    /// What to print when a step has failed.
    pub struct Collector {
        span: Span = Here,
        collector_type: Option<String> = text("type"),
        pod: Option<String> = text("pod"),
        namespace: Option<String> = text("namespace"),
        container: Option<String> = text("container"),
        selector: Option<String> = text("selector"),
        tail: Option<i64> = key("tail"),
        command: Option<Text> = text("command"),
    }

    /// An object under the name by which expressions read it.
    pub struct ResourceRef {
        span: Span = Here,
        api_version: Node = text("apiVersion"),
        kind: Node = text("kind"),
        namespace: Option<Node> = text("namespace"),
        name: Node = text("name"),
        variable: String = text("ref"),
    }

    /// An expression in CEL.
    pub struct Assertion {
        expression: Node = text("celExpr"),
    }

    /// Says in which runs its file takes part.
    pub struct TestFile {
        _header: () = Tolerated(HEADER),
        _unused: () = Tolerated(&["metadata"]),
        span: Span = Here,
        selector: Option<LabelSelector> = key("testRunSelector"),
    }

    /// Kubernetes' label selector.
    pub struct LabelSelector {
        labels: BTreeMap<String, String> = key("matchLabels"),
        requirements: Vec<Requirement> = key("matchExpressions"),
    }

    /// One of `matchExpressions`.
    pub struct Requirement {
        label: String = text("key"),
        operator: Operator = key("operator"),
        values: Vec<String> = key("values"),
    }
}

words! {
    pub enum Loading {
        Eager = "Eager",
        Lazy = "Lazy",
    }
}

words! {
    pub enum Operator {
        In = "In",
        NotIn = "NotIn",
        Exists = "Exists",
        DoesNotExist = "DoesNotExist",
    }
}

impl LabelSelector {
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        let is_met = |requirement: &Requirement| {
            let value = labels.get(&requirement.label);
            let is_listed = value.is_some_and(|value| requirement.values.contains(value));
            match requirement.operator {
                Operator::In => is_listed,
                Operator::NotIn => !is_listed,
                Operator::Exists => value.is_some(),
                Operator::DoesNotExist => value.is_none(),
            }
        };
        let has_label = |(name, value): (&String, &String)| labels.get(name) == Some(value);
        self.labels.iter().all(has_label) && self.requirements.iter().all(is_met)
    }
}

impl From<AssertCommand> for Command {
    fn from(written: AssertCommand) -> Self {
        Self {
            span: written.span,
            command: written.command,
            script: written.script,
            namespaced: written.namespaced,
            skip_log_output: written.skip_log_output,
            ignore_failure: false,
            background: false,
            timeout: None,
        }
    }
}

pub fn kind_of(document: &Node) -> &str {
    document
        .get("kind")
        .and_then(Node::as_str)
        .unwrap_or_default()
}

/// Whether it is one of KUTTL's own documents, and so no object of a cluster.
pub fn is_own(document: &Node) -> bool {
    let api_version = document.get("apiVersion").and_then(Node::as_str);
    api_version.is_some_and(|version| version.starts_with("kuttl.dev/"))
        && KINDS.contains(&kind_of(document))
}

pub fn decode<T: Decode>(document: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<T> {
    let known = without_unknown_fields(document, &T::shape(), diagnostics);
    T::decode(&known, diagnostics)
}

fn without_unknown_fields(node: &Node, shape: &Shape, warnings: &mut Vec<Diagnostic>) -> Node {
    let kind = match (&node.kind, shape) {
        (NodeKind::List(items), Shape::List(inner)) => NodeKind::List(
            items
                .iter()
                .map(|item| without_unknown_fields(item, inner, warnings))
                .collect(),
        ),
        (NodeKind::Map(entries), Shape::Record(layout)) => {
            let fields = (layout.fields)();
            let mut known = Vec::new();
            for (key, value) in entries.iter() {
                if let Some(field) = fields.iter().find(|field| field.key == &*key.name) {
                    let value = without_unknown_fields(value, &field.shape, warnings);
                    known.push((key.clone(), value));
                    continue;
                }
                let message = format!("`{}` has no effect here, as in KUTTL", key.name);
                let help = match (layout.name, &*key.name) {
                    ("ObjectReference", "metadata") => {
                        "write `name` beside `kind`: without it, every object of the kind is deleted"
                    }
                    ("TestStep", "timeout") => "put it on a command, or on the step's TestAssert",
                    _ => "remove it",
                };
                let warning = Diagnostic::warning(message).at(&key.span).help(help);
                warnings.push(warning.suggest(&key.name, fields.iter().map(|field| field.key)));
            }
            NodeKind::Map(known.into())
        }
        _ => return node.clone(),
    };
    Node {
        kind,
        span: node.span.clone(),
    }
}
