//! An entry of `try`, `catch`, `finally`, `cleanup`, `invariants`, `setup` or `teardown`.

use std::time::Duration;

use super::*;
use crate::expr::Language;
use crate::source::{Diagnostic, Span};
use crate::spec::field::{Decode, Entries, Field, Form, Here, Record, Whole, inline, key, record};
use crate::yaml::Node;

record! {
    /// Exactly one operation, and the fields that may stand beside it.
    pub struct Operation checked by with_place {
        action: Action = inline(),
        /// The place of the action's key.
        span: Span = Here,
        /// All of it, for telling whether it has been edited.
        written: Node = Whole,
        /// What it is for, in reports.
        description: Option<String> = key("description"),
        /// Go on with the step if it fails. The test still fails.
        continue_on_error: bool = key("continueOnError"),
        /// The language of its expressions.
        compiler: Option<Language> = key("compiler"),
        /// Repeat it until it succeeds.
        retry: Option<Retry> = key("retry").added(),
        /// Skip it when this is false.
        condition: Option<Node> = key("if").form(Form::Condition).added(),
    }

    /// How an operation is repeated.
    pub struct Retry {
        /// The pause between two attempts. The default is 1s.
        interval: Option<Duration> = key("interval"),
        /// When to give up. The default is the `assert` timeout.
        timeout: Option<Duration> = key("timeout"),
    }
}

fn with_place(mut operation: Operation, node: &Node) -> Result<Operation, Diagnostic> {
    operation.span = node.key_span(operation.action.name()).clone();
    operation.description = operation
        .description
        .or_else(|| operation.action.common().description.clone());
    Ok(operation)
}

macro_rules! actions {
    ($($(#[doc = $doc:literal])* $variant:ident($type:ty) = $key:literal, added $added:literal;)*) => {
        #[derive(Clone, Debug)]
        pub enum Action {
            $($(#[doc = $doc])* $variant(Box<$type>),)*
        }

        /// An [`Action`] without its fields.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ActionKind {
            $($variant,)*
        }

        impl ActionKind {
            /// The one that is written under this key.
            pub fn named(key: &str) -> Option<Self> {
                match key {
                    $($key => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl Action {
            pub const NAMES: &[&str] = &[$($key),*];

            /// The key under which it is written.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $key,)*
                }
            }

            pub fn kind(&self) -> ActionKind {
                match self {
                    $(Self::$variant(_) => ActionKind::$variant,)*
                }
            }

            pub fn common(&self) -> &Common {
                match self {
                    $(Self::$variant(action) => &action.common,)*
                }
            }
        }

        impl Record for Action {
            fn take(entries: &mut Entries<'_>) -> Option<Self> {
                match entries.one_of(Self::NAMES)? {
                    $(($key, node) => entries.decode(node).map(|action| Self::$variant(Box::new(action))),)*
                    _ => None,
                }
            }

            fn fields() -> Vec<Field> {
                vec![$(Field { added: $added, ..Field::choice($key, <$type>::shape(), concat!($($doc),*)) },)*]
            }
        }
    };
}

actions! {
    /// Create objects, or merge into those that exist.
    Apply(Apply) = "apply", added false;
    /// Create objects that must not exist yet.
    Create(Write) = "create", added false;
    /// Change a part of objects that exist.
    Patch(Patch) = "patch", added false;
    /// Replace objects that exist.
    Update(Write) = "update", added false;
    /// Delete objects, and wait until they are gone.
    Delete(Delete) = "delete", added false;
    /// Wait until an object matches a tree.
    Assert(Assert) = "assert", added false;
    /// Wait until no object matches a tree.
    Error(Absence) = "error", added false;
    /// Run a shell script.
    Script(Script) = "script", added false;
    /// Run a program.
    Command(Command) = "command", added false;
    /// Do nothing for a while.
    Sleep(Sleep) = "sleep", added false;
    /// Wait as `kubectl wait` does.
    Wait(Wait) = "wait", added false;
    /// Print objects.
    Get(Get) = "get", added false;
    /// Print objects as `kubectl describe` does.
    Describe(Describe) = "describe", added false;
    /// Print Events.
    Events(Events) = "events", added false;
    /// Print the logs of pods.
    PodLogs(PodLogs) = "podLogs", added false;
    /// Send a GET to a pod or a service through the API server.
    Proxy(Proxy) = "proxy", added false;
    /// Wait until an object has gone through states, in order.
    Transition(Transition) = "transition", added true;
    /// Check that nothing matches a tree for a while.
    Never(Hold) = "never", added true;
    /// Check that something matches a tree for a while.
    Always(Hold) = "always", added true;
    /// Wait until things have happened in order.
    Sequence(Sequence) = "sequence", added true;
    /// Wait until nothing is left that was not there when the test began.
    Leftovers(Leftovers) = "leftovers", added true;
    /// Wait until several checks hold at the same time, or delete several things at once.
    Together(Together) = "together", added true;
    /// Wait until CEL expressions over several objects are true.
    Cel(Cel) = "cel", added true;
    /// Follow a pod's logs until they match.
    Logs(Logs) = "logs", added true;
    /// Run a command in a pod.
    Exec(Exec) = "exec", added true;
    /// Send a request to a service or a pod through a port-forward.
    Http(Http) = "http", added true;
    /// Run the operator under test, or name one that runs in the cluster.
    Operator(DeclareOperator) = "operator", added true;
    /// Kill an operator, or scale it to 0.
    Stop(StopOperator) = "stop", added true;
    /// Start an operator again, and wait until it is ready.
    Start(StartOperator) = "start", added true;
    /// Say what becomes of Pods on the simulated node. It is skipped on real nodes.
    Simulate(Simulate) = "simulate", added true;
}
