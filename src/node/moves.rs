//! The next thing that the node does to a Pod, from the Pod and its fate alone.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::rules::Fate;
use super::status::{
    CRASH_BACK_OFF, ContainerState, Exit, HOST_IP, PULL_BACK_OFF, PULL_FAILED, StatusWriter,
    condition, entry, is_sidecar,
};
use crate::object::SIMULATED_NODE;
use crate::spec::Becomes;
use crate::value::Value;

/// A kubelet's back-off starts at ten seconds. Tests should not have to wait that long.
const FIRST_BACK_OFF: Duration = Duration::from_secs(1);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug)]
pub enum Goal {
    Now(Fate),
    /// With the moment at which it is due.
    Later(Fate, Instant),
}

#[derive(Debug, PartialEq)]
pub enum Move {
    Bind,
    WriteStatus(Value),
    /// The status in which crashed containers run again, once they have backed off.
    Restart {
        back_off: Duration,
        status: Value,
    },
    FinishDeletion,
}

/// How far a Pod has got. Its containers share one fate, so the first stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Unbound,
    Bound,
    Creating,
    PullFailed,
    PullBackOff,
    /// An init container runs.
    Initializing,
    Running,
    /// The containers have exited, and the phase does not show it yet.
    Exited,
    CrashBackOff,
    Ended,
}

impl Stage {
    fn of(pod: &Value) -> Self {
        if matches!(pod["status"]["phase"].text(), "Succeeded" | "Failed") {
            return Self::Ended;
        }
        if pod["spec"]["nodeName"].text().is_empty() {
            return Self::Unbound;
        }
        let init = unfinished_init_container(pod);
        let state = match init {
            Some(position) => &pod["status"]["initContainerStatuses"][position]["state"],
            None => &pod["status"]["containerStatuses"][0]["state"],
        };
        match state.entries().next() {
            None => Self::Bound,
            Some(("running", _)) if init.is_some() => Self::Initializing,
            Some(("running", _)) => Self::Running,
            Some(("terminated", _)) => Self::Exited,
            Some((_, waiting)) => match waiting["reason"].text() {
                PULL_FAILED => Self::PullFailed,
                PULL_BACK_OFF => Self::PullBackOff,
                CRASH_BACK_OFF => Self::CrashBackOff,
                _ => Self::Creating,
            },
        }
    }
}

/// The position of the first init container that the others still wait for.
fn unfinished_init_container(pod: &Value) -> Option<usize> {
    let statuses = &pod["status"]["initContainerStatuses"];
    let containers = pod["spec"]["initContainers"].items();
    containers.iter().position(|container| {
        let status = entry(statuses, "name", container["name"].text());
        status["ready"].as_bool() != Some(true)
    })
}

pub fn is_gated(pod: &Value) -> bool {
    !pod["spec"]["schedulingGates"].items().is_empty()
}

/// `None` if the Pod stays as it is until it, or its goal, changes.
pub fn next_move(writer: &StatusWriter<'_>, goal: Goal) -> Option<Move> {
    let pod = writer.pod;
    let stage = Stage::of(pod);
    let is_ours = match pod["spec"]["nodeName"].text() {
        "" => {
            stage == Stage::Unbound
                && pod["spec"]["schedulerName"].text() == "default-scheduler"
                && !is_gated(pod)
        }
        node => node == SIMULATED_NODE,
    };
    if !is_ours {
        return None;
    }
    if !pod["metadata"]["deletionTimestamp"].is_null() {
        return towards_deletion(writer, stage);
    }
    match goal {
        Goal::Now(fate) => towards(writer, stage, fate),
        Goal::Later(fate, _) => meanwhile(writer, stage, fate),
    }
}

fn towards_deletion(writer: &StatusWriter<'_>, stage: Stage) -> Option<Move> {
    // With no grace period left, only finalizers hold the Pod.
    let has_grace = writer.pod["metadata"]["deletionGracePeriodSeconds"].as_i64() != Some(0);
    match stage {
        Stage::Unbound => None,
        Stage::Ended => has_grace.then_some(Move::FinishDeletion),
        _ => Some(Move::WriteStatus(writer.ended())),
    }
}

/// Until its fate is due, a new Pod goes as far as that fate allows, and any other stays as it is.
fn meanwhile(writer: &StatusWriter<'_>, stage: Stage, fate: Fate) -> Option<Move> {
    let is_new = matches!(stage, Stage::Unbound | Stage::Bound) && !is_unschedulable(writer.pod);
    let is_starting = matches!(
        stage,
        Stage::Creating | Stage::Initializing | Stage::Running
    );
    let goes_on = match fate.becomes {
        Becomes::Unschedulable => stage != Stage::Unbound && (is_new || is_starting),
        Becomes::Running | Becomes::ImagePullBackOff => is_new,
        _ => is_new || is_starting,
    };
    if goes_on {
        towards(writer, stage, Fate::RUNNING)
    } else {
        None
    }
}

fn is_unschedulable(pod: &Value) -> bool {
    let scheduled = condition(pod, "PodScheduled");
    scheduled["status"].text() == "False" && scheduled["reason"].text() == "Unschedulable"
}

fn towards(writer: &StatusWriter<'_>, stage: Stage, fate: Fate) -> Option<Move> {
    let pod = writer.pod;
    let cannot_pull = fate.becomes == Becomes::ImagePullBackOff;
    let status = match stage {
        Stage::Ended => return None,
        Stage::Unbound if fate.becomes != Becomes::Unschedulable => return Some(Move::Bind),
        Stage::Unbound => writer.unschedulable(),
        Stage::Bound => writer.creating(),
        Stage::Exited if !restarts(pod) => writer.ended(),
        Stage::Creating | Stage::Exited | Stage::CrashBackOff if cannot_pull => {
            waiting(writer, PULL_FAILED)
        }
        Stage::PullFailed | Stage::PullBackOff if cannot_pull => waiting(writer, PULL_BACK_OFF),
        Stage::Running => running(writer, fate),
        // The first restart comes at once, as a kubelet's does.
        Stage::Exited if exit_of(fate).is_some() && restart_count(pod) > 0 => {
            waiting(writer, CRASH_BACK_OFF)
        }
        Stage::CrashBackOff if exit_of(fate).is_some() => {
            return Some(Move::Restart {
                back_off: back_off(pod),
                status: start_next(writer, stage, fate),
            });
        }
        _ => start_next(writer, stage, fate),
    };
    (status != pod["status"]).then_some(Move::WriteStatus(status))
}

/// The container whose turn it is waits for this reason.
fn waiting(writer: &StatusWriter<'_>, reason: &'static str) -> Value {
    let state = ContainerState::Waiting(reason);
    match unfinished_init_container(writer.pod) {
        Some(position) => writer.initializing(position, state),
        None => writer.containers(state),
    }
}

/// Starts the next init container, or after the last of them all the others.
fn start_next(writer: &StatusWriter<'_>, stage: Stage, fate: Fate) -> Value {
    let spec = &writer.pod["spec"];
    let next_init = unfinished_init_container(writer.pod)
        .map(|position| position + usize::from(stage == Stage::Initializing))
        .filter(|&position| position < spec["initContainers"].items().len());
    if let Some(position) = next_init {
        let is_ready = is_sidecar(&spec["initContainers"][position]);
        return writer.initializing(position, ContainerState::Running { is_ready });
    }
    // A container with a probe is not ready until that has answered.
    let has_probe = spec["containers"].items().iter().any(|container| {
        container.get("readinessProbe").is_some() || container.get("startupProbe").is_some()
    });
    let is_ready = !has_probe && fate.becomes != Becomes::NotReady;
    writer.containers(ContainerState::Running { is_ready })
}

fn running(writer: &StatusWriter<'_>, fate: Fate) -> Value {
    let may_restart = writer.pod["spec"]["restartPolicy"].text() != "Never";
    let state = match (fate.becomes, exit_of(fate)) {
        (_, Some(exit)) => ContainerState::Terminated(exit),
        (Becomes::Evicted, _) => return writer.evicted(),
        // An image is pulled again only for a container that is started again.
        (Becomes::ImagePullBackOff, _) if may_restart => {
            ContainerState::Terminated(Exit::with_code(137))
        }
        (becomes, _) => ContainerState::Running {
            is_ready: becomes != Becomes::NotReady,
        },
    };
    writer.containers(state)
}

/// How containers of this fate exit, if they do so by themselves.
fn exit_of(fate: Fate) -> Option<Exit> {
    match fate.becomes {
        Becomes::Succeeded => Some(Exit::with_code(0)),
        Becomes::Failed | Becomes::CrashLoopBackOff => {
            Some(Exit::with_code(fate.exit_code.unwrap_or(1)))
        }
        Becomes::OomKilled => Some(Exit::OUT_OF_MEMORY),
        Becomes::Running
        | Becomes::NotReady
        | Becomes::Evicted
        | Becomes::ImagePullBackOff
        | Becomes::Unschedulable => None,
    }
}

/// Whether containers that have exited are started again.
fn restarts(pod: &Value) -> bool {
    let code = pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"].as_i64();
    match pod["spec"]["restartPolicy"].text() {
        "Never" => false,
        "OnFailure" => code != Some(0),
        _ => true,
    }
}

fn restart_count(pod: &Value) -> u32 {
    let count = pod["status"]["containerStatuses"][0]["restartCount"].as_i64();
    count.and_then(|count| count.try_into().ok()).unwrap_or(0)
}

fn back_off(pod: &Value) -> Duration {
    let factor = 2_u32.saturating_pow(restart_count(pod).saturating_sub(1));
    FIRST_BACK_OFF.saturating_mul(factor).min(LONGEST_BACK_OFF)
}

/// Where a Pod stands with a fate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The node has more to write.
    Underway,
    /// It has met its fate, or waits for something other than the node, such as a scheduling gate.
    Settled,
    /// No real Pod could get there from where this one is. With the reason.
    TooLate(&'static str),
}

pub fn progress(pod: &Value, fate: Fate) -> Progress {
    let writer = StatusWriter {
        pod,
        pod_ip: HOST_IP,
        now: Timestamp::now(),
    };
    match next_move(&writer, Goal::Now(fate)) {
        Some(Move::Bind | Move::WriteStatus(_) | Move::FinishDeletion) => {
            return Progress::Underway;
        }
        Some(Move::Restart { .. }) | None => {}
    }
    let has_succeeded = pod["status"]["phase"].text() == "Succeeded";
    let first = &pod["status"]["containerStatuses"][0]["state"]["terminated"];
    let has_ended_so = match (fate.becomes, exit_of(fate)) {
        (Becomes::Succeeded, _) => has_succeeded,
        (Becomes::Evicted, _) => pod["status"]["reason"].text() == "Evicted",
        (_, Some(exit)) => first["exitCode"].as_i64() == Some(exit.code.into()),
        (_, None) => false,
    };
    match (Stage::of(pod), fate.becomes) {
        (Stage::Unbound, _) => Progress::Settled,
        (Stage::Ended, _) if !has_ended_so => Progress::TooLate("it has already ended"),
        (_, Becomes::Unschedulable) => Progress::TooLate("it is already on the node"),
        (Stage::Running, Becomes::ImagePullBackOff) => {
            Progress::TooLate("it already runs, and is never restarted")
        }
        _ => Progress::Settled,
    }
}
