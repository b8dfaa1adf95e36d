//! What an object's own status says is wrong: no node, no quota, a failed state, or a finalizer.

use super::{Finding, Life, Trouble};
use crate::object::KubeObject;
use crate::spec::{Lifecycle, Lifecycles};
use crate::value::Value;

/// Conditions that mean a failure on any kind when they are true.
const FAILURE_CONDITIONS: [&str; 3] = ["Failed", "Stalled", "Degraded"];

/// The condition of this type, if it has this status.
pub fn condition<'a>(object: &'a Value, kind: &str, status: &str) -> Option<&'a Value> {
    let mut conditions = object["status"]["conditions"].items().iter();
    conditions
        .find(|condition| condition["type"].text() == kind && condition["status"].text() == status)
}

fn because(condition: &Value) -> String {
    condition["reason"]
        .as_str()
        .filter(|reason| !reason.is_empty())
        .map(|reason| format!(" ({reason})"))
        .unwrap_or_default()
}

pub fn unschedulable(life: &Life<'_>) -> Option<Finding> {
    let pod = life.before_deletion();
    let refused = condition(pod, "PodScheduled", "False")?;
    let gates: Vec<&str> = pod["spec"]["schedulingGates"]
        .items()
        .iter()
        .map(|gate| gate["name"].text())
        .collect();
    let finding = Finding::new(
        Trouble::Unschedulable,
        format!("cannot be scheduled{}", because(refused)),
    );
    let finding = if gates.is_empty() {
        finding.quoting(refused["message"].text())
    } else {
        finding.quoting(&format!(
            "it waits for the removal of: {}",
            gates.join(", ")
        ))
    };
    let onset = life.first_revision(|pod| condition(pod, "PodScheduled", "False").is_some());
    Some(finding.since(onset))
}

/// Whether a Pod is still Pending with no node.
pub fn is_unbound(life: &Life<'_>) -> bool {
    let pod = life.before_deletion();
    pod["spec"].get("nodeName").is_none() && pod["status"]["phase"].text() == "Pending"
}

pub fn queued(life: &Life<'_>) -> Option<Finding> {
    let workload = life.last();
    let is_through = ["Admitted", "Finished"]
        .iter()
        .any(|kind| condition(workload, kind, "True").is_some());
    if is_through || !workload.api_version().starts_with("kueue.x-k8s.io/") {
        return None;
    }
    if let Some(waiting) = condition(workload, "QuotaReserved", "False") {
        let complaint = format!(
            "is waiting for quota in the queue {}{}",
            workload["spec"]["queueName"].text(),
            because(waiting)
        );
        let onset = life.first_revision(|it| condition(it, "QuotaReserved", "False").is_some());
        let finding = Finding::new(Trouble::Queued, complaint);
        return Some(finding.quoting(waiting["message"].text()).since(onset));
    }
    let check = workload["status"]["admissionChecks"]
        .items()
        .iter()
        .find(|check| check["state"].text() != "Ready")?;
    let complaint = format!(
        "is waiting for the admission check {} ({})",
        check["name"].text(),
        check["state"].text()
    );
    Some(Finding::new(Trouble::Queued, complaint).quoting(check["message"].text()))
}

pub fn failed(life: &Life<'_>, lifecycles: &Lifecycles) -> Option<Finding> {
    let object = life.last();
    match lifecycles.find(object.api_version(), object.kind()) {
        Some(lifecycle) => failure_state(life, lifecycle),
        None => bad_condition(life),
    }
}

fn bad_condition(life: &Life<'_>) -> Option<Finding> {
    let object = life.last();
    let mut kinds = FAILURE_CONDITIONS.iter();
    let (bad, trouble) = match kinds.find_map(|kind| condition(object, kind, "True")) {
        Some(failure) => (failure, Trouble::Failed),
        None => (condition(object, "Ready", "False")?, Trouble::NotReady),
    };
    let kind = bad["type"].text();
    let status = bad["status"].text();
    let complaint = format!("has the condition {kind}={status}{}", because(bad));
    let onset = life.first_revision(|object| condition(object, kind, status).is_some());
    let finding = Finding::new(trouble, complaint);
    Some(finding.quoting(bad["message"].text()).since(onset))
}

fn failure_state(life: &Life<'_>, lifecycle: &Lifecycle) -> Option<Finding> {
    let stages = stages(life, lifecycle);
    let last = stages.last()?;
    // One state may follow a failure as its aftermath. With more, the object has moved on.
    let mut recent = stages.iter().rev().take(2);
    let failure = recent.find(|stage| lifecycle.is_failure(&stage.state))?;
    let mut complaint = format!("reached the failure state {}", failure.state);
    if last.state != failure.state {
        complaint += &format!(", and then {}", last.state);
    }
    let onset = life.first_revision(|object| {
        let state = lifecycle.state(object).ok().flatten();
        state.is_some_and(|state| lifecycle.is_failure(&state))
    });
    let reason = failure.reason.as_deref().unwrap_or_default();
    let finding = Finding::new(Trouble::Failed, complaint).quoting(reason);
    // A state that shows only in the object's own history was reached by its last version.
    Some(finding.since(onset.or(life.last().revision())))
}

/// A state that an object was in.
struct Stage {
    state: String,
    /// The last that was given for it.
    reason: Option<String>,
}

/// Oldest first, from the object's own history if it keeps one.
fn stages(life: &Life<'_>, lifecycle: &Lifecycle) -> Vec<Stage> {
    let mut stages: Vec<Stage> = Vec::new();
    let mut add = |state: String, reason: Option<String>| match stages.last_mut() {
        Some(last) if last.state == state => last.reason = reason.or(last.reason.take()),
        _ => stages.push(Stage { state, reason }),
    };
    let history = lifecycle.history(life.last()).unwrap_or_default();
    if history.len() >= 2 {
        for entry in history {
            add(entry.state, entry.reason);
        }
    } else {
        for version in &life.versions {
            if let Ok(Some(state)) = lifecycle.state(&version.object) {
                add(state, lifecycle.reason(&version.object));
            }
        }
    }
    stages
}

pub fn finalizer(life: &Life<'_>) -> Option<Finding> {
    let object = life.last();
    if life.is_gone() || !object.is_being_deleted() {
        return None;
    }
    let finalizers: Vec<&str> = object["metadata"]["finalizers"]
        .items()
        .iter()
        .map(Value::text)
        .collect();
    if finalizers.is_empty() {
        let failures = [
            "NamespaceDeletionDiscoveryFailure",
            "NamespaceDeletionContentFailure",
        ];
        let failure = failures
            .iter()
            .find_map(|kind| condition(object, kind, "True"))?;
        let complaint = format!("cannot be emptied{}", because(failure));
        return Some(
            Finding::new(Trouble::Finalizer, complaint).quoting(failure["message"].text()),
        );
    }
    let plural = if finalizers.len() == 1 { "" } else { "s" };
    let complaint = format!(
        "is being deleted, but is held by the finalizer{plural} {}",
        finalizers.join(", ")
    );
    let mut finding = Finding::new(Trouble::Finalizer, complaint);
    for finalizer in finalizers {
        let key = format!("v:{}", Value::from(finalizer));
        let mut managers = object["metadata"]["managedFields"].items().iter();
        let adder = managers.find(|entry| {
            entry["fieldsV1"]["f:metadata"]["f:finalizers"]
                .get(&key)
                .is_some()
        });
        if let Some(entry) = adder {
            let manager = entry["manager"].text();
            finding = finding.detail(format!("{finalizer} was added by {manager}"));
        }
    }
    Some(finding)
}
