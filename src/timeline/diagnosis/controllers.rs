//! What controllers and the kubelet complain of in Events: a refused create, a volume, a probe.

use super::statuses::condition;
use super::{Finding, Life, Trouble};
use crate::object::KubeObject;
use crate::value::Value;

/// A Pod's warnings that explain why it is not ready, and what each one means.
const POD_WARNINGS: [(&str, &str); 5] = [
    ("FailedMount", "cannot mount a volume"),
    ("FailedAttachVolume", "cannot attach a volume"),
    ("FailedCreatePodSandBox", "cannot get a sandbox"),
    ("Evicted", "was evicted"),
    ("Unhealthy", "fails a probe"),
];

/// Who refused a request, going by the words that the API server puts in such a refusal.
pub fn refusal(message: &str) -> Option<&'static str> {
    let refusers = [
        ("exceeded quota: ", "a quota is exceeded"),
        ("failed quota: ", "a quota refuses it"),
        ("admission webhook \"", "an admission webhook refuses it"),
        (
            "failed calling webhook \"",
            "an admission webhook cannot be called",
        ),
        (
            "ValidatingAdmissionPolicy '",
            "an admission policy refuses it",
        ),
        ("violates PodSecurity ", "Pod Security admission refuses it"),
    ];
    refusers
        .into_iter()
        .find(|(words, _)| message.contains(words))
        .map(|(_, meaning)| meaning)
}

/// `events` are those about the object, the least recently written first.
pub fn trouble(life: &Life<'_>, events: &[&Value]) -> Option<Finding> {
    let object = life.last();
    if object.kind() == "Pod" {
        return unready_pod(object, events);
    }
    // An object's own status outlives its Events, which are also rate-limited.
    let in_status =
        condition(object, "ReplicaFailure", "True").filter(|_| object.kind() != "Deployment");
    let told = events
        .iter()
        .rev()
        .copied()
        .take_while(|event| event["reason"].text() != "SuccessfulCreate");
    let mut warnings = told.filter(|event| event["type"].text() == "Warning");
    let warning = warnings.find(|event| {
        event["reason"].text() == "FailedCreate" || refusal(event["message"].text()).is_some()
    });
    let report = in_status.or(warning.filter(|_| !is_satisfied(object)))?;
    let reason = report["reason"].text();
    let message = report["message"].text();
    let what = if reason == "FailedCreate" {
        "cannot create what it needs"
    } else {
        "had a request refused"
    };
    let why = refusal(message)
        .map(|why| format!(": {why}"))
        .unwrap_or_default();
    let onset = life.first_revision(|object| condition(object, "ReplicaFailure", "True").is_some());
    let finding = Finding::new(Trouble::Refused, format!("{what} ({reason}){why}"));
    Some(finding.quoting(message).since(onset.or(report.revision())))
}

/// A ReplicaSet that was scaled down keeps the Events of its time in use.
fn is_satisfied(object: &Value) -> bool {
    object["spec"]["replicas"]
        .as_i64()
        .is_some_and(|wanted| object["status"]["replicas"].as_i64() >= Some(wanted))
}

fn unready_pod(pod: &Value, events: &[&Value]) -> Option<Finding> {
    if condition(pod, "Ready", "True").is_some() || pod["status"]["phase"].text() == "Succeeded" {
        return None;
    }
    let mut since_start = events
        .iter()
        .rev()
        .take_while(|event| event["reason"].text() != "Started");
    since_start.find_map(|event| {
        let (reason, meaning) = POD_WARNINGS
            .into_iter()
            .find(|(reason, _)| *reason == event["reason"].text())?;
        Some(
            Finding::new(Trouble::PodWarning, format!("{meaning} ({reason})"))
                .quoting(event["message"].text()),
        )
    })
}
