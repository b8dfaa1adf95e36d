//! The operations that run something: on this machine, or in a pod.

use std::time::Duration;

use super::{Binding, Common, Selection};
use crate::source::Diagnostic;
use crate::spec::field::{
    Entries, Field, Form, Record, Shape, Text, inline, key, only, record, text,
};
use crate::yaml::Node;

const RUNNING: &[&str] = &["timeout", "bindings", "cluster", "clusters", "outputs"];
const IN_A_POD: &[&str] = &[
    "timeout",
    "bindings",
    "cluster",
    "clusters",
    "outputs",
    "description",
];

record! {
    /// What `script` and `command` share.
    pub struct Process {
        /// Environment variables to add. This is how a binding reaches the process.
        env: Vec<Binding> = key("env"),
        /// The folder to run in, from the test's folder.
        work_dir: Option<String> = key("workDir"),
        /// A tree that decides the verdict in place of the exit status, with `$stdout`, `$stderr`
        /// and `$error`.
        check: Option<Node> = key("check"),
        /// Do not show the command line.
        skip_command_output: bool = key("skipCommandOutput"),
        /// Keep the output out of the console, the reports and the evidence.
        skip_log_output: bool = key("skipLogOutput"),
    }

    /// The fields of `script`.
    pub struct Script {
        /// The script. Expressions in it are not evaluated: use `env`.
        content: Option<Text> = key("content"),
        /// The shell. The default is `sh`.
        shell: Option<String> = text("shell"),
        /// The shell's arguments, before the script. The default is `[-c]`.
        shell_args: Option<Vec<String>> = key("shellArgs"),
        process: Process = inline(),
        common: Common = only(RUNNING),
    }

    /// The fields of `command`.
    pub struct Command {
        /// The program.
        entrypoint: Text = key("entrypoint"),
        /// Its arguments, in which `$NAME` stands for an environment variable.
        args: Vec<Text> = key("args"),
        /// Take `entrypoint` for a whole line, as KUTTL does: expand its variables, and split it.
        split: bool = key("split").added(),
        /// Add `--namespace $NAMESPACE`, unless the arguments name a namespace.
        namespaced: bool = key("namespaced").added(),
        process: Process = inline(),
        common: Common = only(RUNNING),
    }

    /// The fields of `sleep`.
    pub struct Sleep {
        /// How long. No timeout cuts it short.
        duration: Duration = key("duration"),
        common: Common = only(&[]),
    }

    /// A container of a pod that is picked by name or by labels.
    pub struct Container checked by names_a_pod {
        pods: Selection = inline(),
        /// The container, where the pod has several.
        name: Option<Node> = text("container"),
    }

    /// The fields of `logs`. Outputs read the logs as `$stdout`.
    pub struct Logs {
        container: Container = inline(),
        wanted: LogPattern = inline(),
        common: Common = only(IN_A_POD),
    }

    /// The fields of `exec`.
    pub struct Exec checked by has_a_command {
        container: Container = inline(),
        /// The program and its arguments.
        command: Node = key("command").form(Form::Texts),
        /// A tree that decides the verdict in place of the exit status, with `$stdout`, `$stderr`
        /// and `$error`.
        check: Option<Node> = key("check"),
        common: Common = only(IN_A_POD),
    }

    /// The fields of `http`. `check` and outputs read `$status`, `$headers` and `$body`.
    pub struct Http {
        target: HttpTarget = inline(),
        /// Where it is, if not in the test's namespace.
        namespace: Option<Node> = text("namespace"),
        /// The port's number or name. It may be left out where there is only one.
        port: Option<Node> = key("port").form(Form::Port),
        /// The path and query. The default is `/`.
        path: Option<Node> = text("path"),
        /// The default is `GET`.
        method: Option<Node> = text("method"),
        /// Request headers, by name.
        headers: Option<Node> = key("headers").form(Form::Headers),
        /// Text is sent as it is, and anything else as JSON.
        body: Option<Node> = key("body"),
        /// A tree that decides the verdict in place of the status code.
        check: Option<Node> = key("check"),
        common: Common = only(IN_A_POD),
    }
}

fn names_a_pod(container: Container, _: &Node) -> Result<Container, Diagnostic> {
    if container.pods.name.is_none() && container.pods.selector.is_none() {
        return Err(Diagnostic::error("missing field `name` or `selector`")
            .help("add one of them, to pick the pod"));
    }
    Ok(container)
}

fn has_a_command(exec: Exec, _: &Node) -> Result<Exec, Diagnostic> {
    if exec.command.as_str().is_none() && exec.command.items().is_empty() {
        return Err(Diagnostic::error("`command` is empty")
            .at(&exec.command.span)
            .help("name a program to run"));
    }
    Ok(exec)
}

#[derive(Clone, Debug)]
pub enum LogPattern {
    Contains(Node),
    /// A regular expression.
    Matches(Node),
}

impl Record for LogPattern {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        let (key, node) = entries.one_of(&["contains", "matches"])?;
        entries.decode::<String>(node)?;
        Some(if key == "contains" {
            Self::Contains(node.clone())
        } else {
            Self::Matches(node.clone())
        })
    }

    fn fields() -> Vec<Field> {
        vec![
            Field::choice("contains", Shape::Text, "Text to wait for."),
            Field::choice(
                "matches",
                Shape::Text,
                "A regular expression to wait for, in place of `contains`.",
            ),
        ]
    }
}

/// Each holds a name.
#[derive(Clone, Debug)]
pub enum HttpTarget {
    Service(Node),
    Pod(Node),
    /// Pods by their labels.
    Selector(Node),
}

impl Record for HttpTarget {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        let (key, node) = entries.one_of(&["service", "pod", "selector"])?;
        entries.decode::<String>(node)?;
        Some(match key {
            "service" => Self::Service(node.clone()),
            "pod" => Self::Pod(node.clone()),
            _ => Self::Selector(node.clone()),
        })
    }

    fn fields() -> Vec<Field> {
        vec![
            Field::choice(
                "service",
                Shape::Text,
                "The name of a Service. The request goes to one of its pods.",
            ),
            Field::choice(
                "pod",
                Shape::Text,
                "The name of a pod, in place of `service`.",
            ),
            Field::choice(
                "selector",
                Shape::Text,
                "Labels, in place of `service`. The request goes to a running pod that has them.",
            ),
        ]
    }
}
