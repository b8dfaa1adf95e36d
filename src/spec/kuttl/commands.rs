//! KUTTL's commands and collectors as operations.

use super::documents::{Collector, Command};
use super::{Purpose, words};
use crate::source::Diagnostic;
use crate::spec::Text;
use crate::spec::build::{MapBuilder, map, seconds};
use crate::value::{Value, value};
use crate::yaml::Node;

/// Stands for a negative timeout, which is no limit.
const TEN_YEARS: &str = "87600h";

/// `ignoreFailure` covers any exit status, signal or timeout, but not a program that is missing.
const WAS_NOT_STARTED: &str = "(jp;starts_with($error || '', 'exec: '))";

/// Where a command stands.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Step,
    /// With the file that takes the output of commands in the background.
    Suite {
        background_log: Option<&'a str>,
    },
}

pub fn command(written: &Command, owner: Owner<'_>) -> Result<Node, Diagnostic> {
    let error = |message: &str, help: &str| Diagnostic::error(message).at(&written.span).help(help);
    let log = match owner {
        Owner::Suite {
            background_log: Some(file),
        } if !written.skip_log_output => file,
        _ => "/dev/null",
    };
    let fields = map(&written.span);
    let (name, mut fields) = match (&written.command, &written.script) {
        (Some(line), None) => {
            let entrypoint = if written.background {
                in_background(line)
            } else {
                line.value.clone()
            };
            let fields = fields
                .node("entrypoint", text_node(entrypoint, line))
                .flag("split", true)
                .flag("namespaced", written.namespaced);
            ("command", fields)
        }
        (None, Some(_)) if written.namespaced => {
            return Err(error(
                "a `script` cannot be `namespaced`",
                "write `--namespace $NAMESPACE` in it",
            ));
        }
        (None, Some(script)) if written.background => {
            let script = script.as_str().unwrap_or_default();
            let content = format!("(\n{script}\n) >>\"$BACKGROUND_LOG\" 2>&1 &\n");
            ("script", fields.value("content", content))
        }
        (None, Some(script)) => ("script", fields.node("content", script.clone())),
        _ => {
            return Err(error(
                "a command needs exactly one of `command` and `script`",
                "write one of them",
            ));
        }
    };

    let mut env = Vec::new();
    if matches!(owner, Owner::Suite { .. }) {
        env.push(value!({"name": "NAMESPACE", "value": "default"}));
    }
    if written.background {
        env.push(value!({"name": "BACKGROUND_LOG", "value": log}));
    }
    if !env.is_empty() {
        fields = fields.value("env", env);
    }
    if written.ignore_failure {
        fields = ignoring_failure(fields);
    }
    let timeout = match written.timeout {
        Some(..0) => Some(TEN_YEARS.to_owned()),
        Some(number @ 1..) => Some(seconds(number)),
        Some(0) | None => None,
    };
    Ok(fields
        .value("timeout", timeout)
        .flag("skipLogOutput", written.skip_log_output)
        .operation(name))
}

fn text_node(text: String, written: &Text) -> Node {
    Node::from_value(&text.into(), &written.span)
}

/// A command line that starts `line` and returns. It fails if there is no such program.
fn in_background(line: &str) -> String {
    let is_there = r#"command -v "$$1" >/dev/null || { echo "$$1: not found" >&2; exit 127; }"#;
    let start = r#""$$@" >>"$$BACKGROUND_LOG" 2>&1 &"#;
    format!("sh -c '{is_there}; {start}' sh {line}")
}

fn ignoring_failure(fields: MapBuilder) -> MapBuilder {
    fields.value("check", Value::Null.with(&[WAS_NOT_STARTED], false))
}

/// The error is a warning, since KUTTL skips a collector that is not valid.
pub fn collector(written: &Collector, purpose: Purpose<'_>) -> Result<Node, Diagnostic> {
    let skipped = |reason: &str| {
        Diagnostic::warning(format!("this collector is skipped, as in KUTTL: {reason}"))
            .at(&written.span)
            .help("correct it, or remove it")
    };
    let expanded = |text: &Option<String>| {
        let lookup = |name: &str| match (name, purpose) {
            ("NAMESPACE", Purpose::Run { namespace }) => Some(namespace.to_owned()),
            ("NAMESPACE", Purpose::Migration) => None,
            _ => std::env::var(name).ok(),
        };
        let text = words::expand(text.as_deref()?, lookup);
        (!text.is_empty()).then_some(text)
    };
    let fields = map(&written.span);
    let default_type = match written.command {
        Some(_) => "command",
        None => "pod",
    };
    let collector_type = written.collector_type.as_deref().unwrap_or(default_type);
    match (collector_type.to_lowercase().as_str(), &written.command) {
        ("command", Some(line)) => {
            let fields = fields
                .node("entrypoint", text_node(line.value.clone(), line))
                .flag("split", true);
            Ok(ignoring_failure(fields).operation("command"))
        }
        ("command", None) => Err(skipped("it has no `command`")),
        ("pod" | "events", Some(_)) => Err(skipped("its type takes no `command`")),
        ("events", None) => Ok(fields
            .value("namespace", expanded(&written.namespace))
            .value("name", expanded(&written.pod))
            .operation("events")),
        ("pod", None) if written.pod.is_some() == written.selector.is_some() => {
            Err(skipped("it needs exactly one of `pod` and `selector`"))
        }
        ("pod", None) => Ok(fields
            .value("namespace", expanded(&written.namespace))
            .value("name", expanded(&written.pod))
            .value("selector", expanded(&written.selector))
            .value("container", expanded(&written.container))
            .value("tail", written.tail.filter(|lines| *lines != 0))
            .operation("podLogs")),
        _ => Err(skipped("its `type` is not `pod`, `events` or `command`")),
    }
}
