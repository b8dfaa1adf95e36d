//! What an object's own status says is wrong: no node, no quota, a failed state, or a finalizer.

use super::{Finding, Life, Trouble};
use crate::object::KubeObject;
use crate::spec::{Lifecycle, Lifecycles};
use crate::value::Value;

/// Conditions that mean trouble on any kind, with the status at which they do.
const BAD_CONDITIONS: [(&str, &str); 4] = [
    ("Failed", "True"),
    ("Stalled", "True"),
    ("Degraded", "True"),
    ("Ready", "False"),
];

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
    Some(match gates.is_empty() {
        true => finding.quoting(refused["message"].text()),
        false => finding.quoting(&format!(
            "it waits for the removal of: {}",
            gates.join(", ")
        )),
    })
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
        return Some(Finding::new(Trouble::Queued, complaint).quoting(waiting["message"].text()));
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
    let Some(lifecycle) = lifecycles.find(object.api_version(), object.kind()) else {
        let bad = BAD_CONDITIONS
            .iter()
            .find_map(|(kind, status)| condition(object, kind, status))?;
        let complaint = format!(
            "has the condition {}={}{}",
            bad["type"].text(),
            bad["status"].text(),
            because(bad)
        );
        return Some(Finding::new(Trouble::Lifecycle, complaint).quoting(bad["message"].text()));
    };
    let states = states(life, lifecycle);
    // One state may follow a failure as its aftermath. With more, the object has moved on.
    let mut recent = states.iter().rev().take(2);
    let (state, reason) = recent
        .clone()
        .find(|(state, _)| lifecycle.is_failure(state))?;
    let since = recent
        .next()
        .filter(|(now, _)| now != state)
        .map(|(now, _)| format!(", and then {now}"));
    let complaint = format!(
        "reached the failure state {state}{}",
        since.unwrap_or_default()
    );
    Some(Finding::new(Trouble::Lifecycle, complaint).quoting(reason.as_deref().unwrap_or_default()))
}

/// The latest states with their reasons, from the object's own history if it keeps one.
fn states(life: &Life<'_>, lifecycle: &Lifecycle) -> Vec<(String, Option<String>)> {
    let history = lifecycle.history(life.last()).unwrap_or_default();
    let mut states: Vec<_> = history
        .into_iter()
        .map(|entry| (entry.state, entry.reason))
        .collect();
    if states.len() < 2 {
        let objects = life.versions.iter().map(|version| &version.object);
        states = objects
            .filter_map(|object| Some((lifecycle.state(object).ok()??, lifecycle.reason(object))))
            .collect();
    }
    states.dedup_by(|later, kept| {
        let repeats = later.0 == kept.0;
        if repeats && later.1.is_some() {
            kept.1 = later.1.take();
        }
        repeats
    });
    states
}

pub fn finalizer(life: &Life<'_>) -> Option<Finding> {
    let object = life.last();
    if life.is_gone() || object["metadata"].get("deletionTimestamp").is_none() {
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
        finding.details.extend(
            adder.map(|entry| format!("{finalizer} was added by {}", entry["manager"].text())),
        );
    }
    Some(finding)
}
