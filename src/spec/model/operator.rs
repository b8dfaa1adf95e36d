//! The operator under test, and the faults that are injected between it and the API server.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::{Binding, Common};
use crate::source::{Diagnostic, Span};
use crate::spec::field::{
    Entries, Field, Form, Here, Record, Shape, inline, key, only, record, text, words,
};
use crate::yaml::Node;

const MANAGING: &[&str] = &["timeout", "bindings", "cluster", "clusters", "description"];
/// What a fault's `at` can say of a request that has not been answered yet.
const REQUEST_FIELDS: [&str; 7] = [
    "apiVersion",
    "kind",
    "operator",
    "verb",
    "target",
    "path",
    "write",
];

record! {
    /// The fields of `operator`. It has `command` or `pods`.
    pub struct DeclareOperator checked by has_one_form {
        /// What `stop`, `start`, `faults` and requests call it.
        name: Node = text("name"),
        /// The program and its arguments, to run on this machine behind kerf's proxy.
        command: Option<Node> = key("command").form(Form::Texts),
        /// Environment variables to add.
        env: Vec<Binding> = key("env"),
        /// The folder to run in, from the test's folder.
        work_dir: Option<Node> = text("workDir"),
        /// `NAMESPACE/NAME`. It runs with this ServiceAccount's rights, and otherwise with kerf's.
        service_account: Option<Node> = text("serviceAccount"),
        /// How it shows that it is ready. By default a process is once it has a watch open, and
        /// Pods are once one of them is Ready.
        ready: Option<OperatorReady> = key("ready"),
        /// Points its admission and conversion webhooks at the process.
        webhooks: Option<OperatorWebhooks> = key("webhooks"),
        /// The Pods of one that runs in the cluster, in place of `command`.
        pods: Option<OperatorPods> = key("pods"),
        common: Common = only(MANAGING),
    }

    /// How an operator shows that it is ready.
    pub struct OperatorReady {
        sign: ReadySign = inline(),
    }

    /// Where an operator's process serves its webhooks.
    pub struct OperatorWebhooks {
        /// The port on 127.0.0.1.
        port: Node = key("port").form(Form::Port),
        /// The folder in which kerf writes `tls.crt` and `tls.key`, from `workDir`.
        cert_dir: Node = text("certDir"),
        /// `NAMESPACE/NAME` of the Service that the webhooks call, where the cluster has several.
        service: Option<Node> = text("service"),
        span: Span = Here,
    }

    /// The Pods of an operator that runs in the cluster.
    pub struct OperatorPods {
        /// Where they are, if not in the test's namespace.
        namespace: Option<Node> = text("namespace"),
        /// A label selector, such as `app=web`.
        selector: Node = text("selector"),
    }

    /// The fields of `stop`.
    pub struct StopOperator {
        /// The operator's name.
        operator: Node = text("operator"),
        /// What a process is sent. The default is `KILL`.
        signal: Option<StopSignal> = key("signal"),
        common: Common = only(MANAGING),
    }

    /// The fields of `start`.
    pub struct StartOperator {
        /// The operator's name.
        operator: Node = text("operator"),
        common: Common = only(MANAGING),
    }

    /// Something that goes wrong at one write. The test fails if it never fires.
    pub struct Fault checked by is_coherent {
        /// The operator's name.
        operator: Node = text("operator"),
        /// What goes wrong.
        action: FaultAction = key("do"),
        /// A tree over the `Request` at which it does, before that is answered. For `down` the
        /// request is one of the test's own writes.
        at: Node = key("at").form(Form::Object),
        /// Which of the matching writes it strikes. The default is 1.
        occurrence: Option<NonZeroUsize> = key("occurrence"),
        /// How long `lag` and `miss` hold the watches back. The default is 2s.
        length: Option<Duration> = key("for"),
        span: Span = Here,
    }
}

words! {
    pub enum StopSignal {
        Kill = "KILL",
        Term = "TERM",
        Interrupt = "INT",
    }
}

words! {
    #[derive(PartialOrd, Ord, Hash)]
    pub enum FaultAction {
        CrashBefore = "crashBefore",
        CrashAfter = "crashAfter",
        Conflict = "conflict",
        Error = "error",
        LostReply = "lostReply",
        Lag = "lag",
        Miss = "miss",
        Down = "down",
    }
}

impl FaultAction {
    pub const ALL: [Self; 8] = [
        Self::Conflict,
        Self::CrashBefore,
        Self::CrashAfter,
        Self::Error,
        Self::LostReply,
        Self::Lag,
        Self::Miss,
        Self::Down,
    ];

    pub fn holds_watches(self) -> bool {
        matches!(self, Self::Lag | Self::Miss)
    }
}

impl Fault {
    pub const DEFAULT_LENGTH: Duration = Duration::from_secs(2);
}

#[derive(Clone, Debug)]
pub enum ReadySign {
    Logs(Node),
    Http(Node),
}

impl Record for ReadySign {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        let (key, node) = entries.one_of(&["logs", "http"])?;
        entries.decode::<String>(node)?;
        match key {
            "logs" => Some(Self::Logs(node.clone())),
            _ => Some(Self::Http(node.clone())),
        }
    }

    fn fields() -> Vec<Field> {
        vec![
            Field::choice("logs", Shape::Text, "Text that it prints."),
            Field::choice(
                "http",
                Shape::Text,
                "A URL that answers a GET with success, in place of `logs`.",
            ),
        ]
    }
}

impl ReadySign {
    pub fn node(&self) -> &Node {
        let (Self::Logs(node) | Self::Http(node)) = self;
        node
    }
}

impl DeclareOperator {
    /// Every field that may be an expression, but for `env`.
    pub fn nodes(&self) -> Vec<&Node> {
        let mut nodes = vec![&self.name];
        nodes.extend(
            [&self.command, &self.work_dir, &self.service_account]
                .into_iter()
                .flatten(),
        );
        if let Some(ready) = &self.ready {
            nodes.push(ready.sign.node());
        }
        if let Some(webhooks) = &self.webhooks {
            nodes.extend(
                [&webhooks.port, &webhooks.cert_dir]
                    .into_iter()
                    .chain(&webhooks.service),
            );
        }
        if let Some(pods) = &self.pods {
            nodes.extend(pods.namespace.iter().chain([&pods.selector]));
        }
        nodes
    }
}

fn has_one_form(operator: DeclareOperator, node: &Node) -> Result<DeclareOperator, Diagnostic> {
    if operator.pods.is_none() {
        return match &operator.command {
            None => Err(Diagnostic::error("missing field `command` or `pods`").help(
                "add `command` for a process on this machine, or `pods` for one in the cluster",
            )),
            Some(_) => Ok(operator),
        };
    }
    let is_written = |key: &&str| node.get(key).is_some_and(|value| !value.is_null());
    let for_a_process = ["command", "env", "workDir", "serviceAccount", "webhooks"];
    if let Some(key) = for_a_process.into_iter().find(is_written) {
        return Err(node.conflict("pods", key));
    }
    if let Some(OperatorReady {
        sign: ReadySign::Http(url),
    }) = &operator.ready
    {
        return Err(Diagnostic::error("`ready.http` is for a process")
            .at(&url.span)
            .help("remove it: kerf waits until a Pod is Ready, which is what its readiness probe says"));
    }
    Ok(operator)
}

fn is_coherent(fault: Fault, node: &Node) -> Result<Fault, Diagnostic> {
    if fault.length.is_some() && !fault.action.holds_watches() {
        return Err(
            Diagnostic::error(format!("`{}` takes no `for`", fault.action))
                .at(node.key_span("for"))
                .help("remove it: only `lag` and `miss` last for a time"),
        );
    }
    for (key, _) in fault.at.entries() {
        let is_field = key.name.chars().all(char::is_alphanumeric);
        if is_field && !REQUEST_FIELDS.contains(&&*key.name) {
            return Err(Diagnostic::error(format!(
                "a request has no `{}` when a fault strikes it",
                key.name
            ))
            .at(&key.span)
            .help("pick the write by `verb` and `target`")
            .suggest(&key.name, REQUEST_FIELDS));
        }
    }
    Ok(fault)
}
