//! What several operations, or several levels of a test, have in common.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::expr::Language;
use crate::source::Diagnostic;
use crate::spec::field::{Entries, Field, Form, Record, Shape, Text, key, record, text, words};
use crate::yaml::Node;

pub type Clusters = BTreeMap<String, Cluster>;

record! {
    /// The fields that operations share. One that an operation does not take is empty.
    pub struct Common {
        /// How long it may take, in place of the timeout that it inherits.
        timeout: Option<Duration> = key("timeout"),
        /// Bindings for this operation alone.
        bindings: Vec<Binding> = key("bindings"),
        /// The name of the registered cluster to work on.
        cluster: Option<Text> = key("cluster"),
        /// Clusters to register for this operation, by name.
        clusters: Clusters = key("clusters"),
        /// Bindings to make from the result, for the operations that follow.
        outputs: Vec<Output> = key("outputs"),
        /// Whether expressions in the resource are evaluated.
        template: Option<bool> = key("template"),
        /// The same as `description` beside the operation.
        description: Option<String> = key("description"),
    }

    /// A name for a value, which expressions read as `$name`.
    pub struct Binding {
        /// The name, without `$`.
        name: Node = key("name").form(Form::BindingName),
        /// Any value. Expressions in it are evaluated once, in the order of the list.
        value: Node = key("value"),
        /// The language of its expressions.
        compiler: Option<Language> = key("compiler"),
    }

    /// A binding that is made from an operation's result.
    pub struct Output {
        binding: Binding = crate::spec::field::inline(),
        /// A tree. The binding is made only from a result that matches it.
        matching: Option<Node> = key("match"),
        /// Who sees the binding: the rest of the `step` (the default), or the rest of the `test`.
        scope: Option<OutputScope> = key("scope").added(),
    }

    /// A cluster that tests can choose by name.
    pub struct Cluster {
        /// The path of a kubeconfig file.
        kubeconfig: Text = key("kubeconfig"),
        /// The context to use, if not the file's current one.
        context: Option<String> = text("context"),
    }

    /// Time limits, by the sort of operation.
    pub struct Timeouts {
        /// For `apply`, `create`, `patch` and `update`. The default is 5s.
        apply: Option<Duration> = key("apply"),
        /// For `assert` and the other checks. The default is 30s.
        assert: Option<Duration> = key("assert"),
        /// For removing what a test made. The default is 30s.
        cleanup: Option<Duration> = key("cleanup"),
        /// For `delete`. The default is 15s.
        delete: Option<Duration> = key("delete"),
        /// For `error`. The default is 30s.
        error: Option<Duration> = key("error"),
        /// For `script`, `command` and the operations that stand for `kubectl`. The default is 5s.
        exec: Option<Duration> = key("exec"),
    }

    /// Picks objects by name or by labels.
    pub struct Selection checked by name_or_selector {
        /// Where to look, if not in the test's namespace. `*` is every namespace.
        namespace: Option<Node> = text("namespace"),
        /// The object's name. Not with `selector`.
        name: Option<Node> = text("name"),
        /// A label selector, such as `app=web`. Not with `name`.
        selector: Option<Node> = text("selector"),
    }

    /// A kind of object.
    pub struct ObjectType {
        /// The group and version, such as `apps/v1`.
        api_version: Node = text("apiVersion"),
        /// The kind, such as `Deployment`.
        kind: Node = text("kind"),
    }
}

words! {
    pub enum OutputScope {
        Step = "step",
        Test = "test",
    }
}

words! {
    /// What becomes of a deleted object's dependents. It displays as the API spells it.
    #[derive(Default)]
    pub enum Propagation {
        Orphan = "Orphan",
        #[default]
        Background = "Background",
        Foreground = "Foreground",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeoutKind {
    Apply,
    Assert,
    Cleanup,
    Delete,
    Error,
    Exec,
}

impl TimeoutKind {
    /// Its key under `timeouts`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Apply => "apply",
            Self::Assert => "assert",
            Self::Cleanup => "cleanup",
            Self::Delete => "delete",
            Self::Error => "error",
            Self::Exec => "exec",
        }
    }
}

impl Timeouts {
    pub fn get(&self, kind: TimeoutKind) -> Option<Duration> {
        match kind {
            TimeoutKind::Apply => self.apply,
            TimeoutKind::Assert => self.assert,
            TimeoutKind::Cleanup => self.cleanup,
            TimeoutKind::Delete => self.delete,
            TimeoutKind::Error => self.error,
            TimeoutKind::Exec => self.exec,
        }
    }
}

fn name_or_selector(selection: Selection, node: &Node) -> Result<Selection, Diagnostic> {
    if selection.name.is_some() && selection.selector.is_some() {
        return Err(node.conflict("name", "selector"));
    }
    Ok(selection)
}

/// Where an operation's objects or trees are written.
#[derive(Clone, Debug)]
pub enum Documents {
    /// The value of `file`.
    File(Node),
    /// The value of `resource`.
    Inline(Node),
}

pub(super) const FILE: &str =
    "A path from the test's folder, a glob, an http(s) URL or `kerf:PATH`.";

impl Record for Documents {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        match entries.one_of(&["file", "resource"])? {
            ("file", node) => entries
                .decode::<String>(node)
                .map(|_| Self::File(node.clone())),
            (_, node) => Some(Self::Inline(node.clone())),
        }
    }

    fn fields() -> Vec<Field> {
        vec![
            Field::choice("file", Shape::Text, FILE),
            Field::choice(
                "resource",
                Shape::Any,
                "The object or tree itself, in place of `file`.",
            ),
        ]
    }
}

impl Documents {
    pub fn node(&self) -> &Node {
        let (Self::File(node) | Self::Inline(node)) = self;
        node
    }
}
