//! The simulated node: the setting that asks for one, and the `simulate` operation.

use std::time::Duration;

use super::{Common, Selection};
use crate::source::Diagnostic;
use crate::spec::field::{Decode, Form, inline, key, only, record, words};
use crate::yaml::Node;

record! {
    /// The fields of `simulate`. With neither `name` nor `selector` it is about every Pod in the
    /// namespace, and in `setup` about every namespace.
    pub struct Simulate checked by with_fitting_exit_code {
        pods: Selection = inline(),
        /// What becomes of the Pods, present and future: `Running`, `NotReady`, `Succeeded`,
        /// `Failed`, `OOMKilled`, `Evicted`, `CrashLoopBackOff`, `ImagePullBackOff` or
        /// `Unschedulable`.
        becomes: Node = key("becomes").form(Form::Fate),
        /// The containers' exit code, for `Failed` and `CrashLoopBackOff`. The default is 1.
        exit_code: Option<Node> = key("exitCode").form(Form::ExitCode),
        /// How long each Pod waits for it, from now or from when the Pod is made.
        after: Option<Duration> = key("after"),
        common: Common = only(&["timeout", "bindings", "cluster", "clusters", "description"]),
    }
}

words! {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub enum Becomes {
        Running = "Running",
        NotReady = "NotReady",
        Succeeded = "Succeeded",
        Failed = "Failed",
        OomKilled = "OOMKilled",
        Evicted = "Evicted",
        CrashLoopBackOff = "CrashLoopBackOff",
        ImagePullBackOff = "ImagePullBackOff",
        Unschedulable = "Unschedulable",
    }
}

words! {
    /// What a local control plane has to run Pods on.
    #[derive(Default, serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub enum LocalNodes {
        #[default]
        None = "none",
        Simulated = "simulated",
    }
}

impl Becomes {
    /// For a node that is no expression.
    pub fn read(node: &Node) -> Result<Self, Diagnostic> {
        let mut problems = Vec::new();
        Self::decode(node, &mut problems).ok_or_else(|| problems.swap_remove(0))
    }

    /// Refuses the `exitCode` at `written` unless containers of this fate can have one.
    pub fn allow_exit_code(self, written: &Node) -> Result<(), Diagnostic> {
        if matches!(self, Self::Failed | Self::CrashLoopBackOff) {
            return Ok(());
        }
        Err(
            Diagnostic::error(format!("a Pod that becomes {self} takes no `exitCode`"))
                .at(&written.span)
                .help("leave it out, or write `becomes: Failed`"),
        )
    }
}

/// For a node that is no expression.
pub fn read_exit_code(node: &Node) -> Result<u8, Diagnostic> {
    let code = node.to_value().as_i64();
    code.and_then(|code| u8::try_from(code).ok())
        .filter(|&code| code > 0)
        .ok_or_else(|| {
            Diagnostic::error("the exit code of a failure is a whole number from 1 to 255")
                .at(&node.span)
                .help("for 0, write `becomes: Succeeded`")
        })
}

fn with_fitting_exit_code(simulate: Simulate, _: &Node) -> Result<Simulate, Diagnostic> {
    if let Some(written) = &simulate.exit_code
        && let Ok(becomes) = Becomes::read(&simulate.becomes)
    {
        becomes.allow_exit_code(written)?;
    }
    Ok(simulate)
}
