//! What is known of an operator under test over one attempt: its log, its starts and ends, and the
//! faults that were injected. Its requests are an ordinary stream.

use serde::{Deserialize, Serialize};

use crate::clock::Moment;
use crate::value::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OperatorRecord {
    pub name: String,
    /// `None` for a process on this machine.
    pub pods: Option<OperatorPods>,
    /// Oldest first. The first may be from before the attempt, to say how things stood at its start.
    pub states: Vec<OperatorChange>,
    /// Oldest first. It is stored in a file of its own.
    #[serde(skip)]
    pub log: Vec<LogLine>,
    pub faults: Vec<InjectedFault>,
    /// `Request` objects that got 403 before the attempt began, and have not been allowed since.
    pub earlier_refusals: Vec<Value>,
}

/// An operator that runs in the cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OperatorPods {
    pub cluster: String,
    pub namespace: String,
    pub selector: String,
    /// The Pods as they were when the evidence was collected. `None` if they could not be read.
    pub found: Option<Vec<Value>>,
    /// The ReplicaSets with the same labels. They are read only if there is no Pod.
    pub replica_sets: Vec<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OperatorChange {
    pub at: Moment,
    pub state: OperatorState,
    /// Such as `exit status 2`, or empty.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OperatorState {
    Starting,
    Running,
    /// By the test, or by a fault.
    Stopped,
    /// It ended unasked.
    Exited,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    pub at: Moment,
    /// Without its line end.
    pub text: String,
}

impl LogLine {
    /// Reads a time, a space and the text, as the kubelet and the evidence store a line.
    pub fn parse(line: &str) -> Option<Self> {
        let (time, text) = line.split_once(' ').unwrap_or((line, ""));
        Some(Self {
            at: Moment(time.parse().ok()?),
            text: text.to_owned(),
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InjectedFault {
    pub at: Moment,
    /// The end of a fault that lasts, such as `lag`.
    pub until: Option<Moment>,
    /// As `do` spells it, such as `conflict`.
    pub action: String,
    /// Such as `update of the status of SparkApplication pi`.
    pub target: String,
}

/// One way in which an attempt with a fault ended otherwise than those without.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    /// Such as `Pod pi-driver`.
    pub object: String,
    /// A field's path, or words such as `times created`.
    pub aspect: String,
    /// `None` where it is absent.
    pub undisturbed: Option<String>,
    pub disturbed: Option<String>,
}
