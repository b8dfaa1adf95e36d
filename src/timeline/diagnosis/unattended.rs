//! Custom objects to which no controller has written: the one trace that a missing operator leaves.

use super::{Finding, Inquiry, Life, Relevance, Trouble, containers};
use crate::object::{KubeObject, is_custom_group};
use crate::value::Value;

const MOST_NAMED_PODS: usize = 3;

/// The unattended objects that the test was waiting for. If it waited for something that never
/// came to exist, they are those that it made before.
pub(super) fn objects<'a>(inquiry: &'a Inquiry<'a>) -> Vec<&'a Life<'a>> {
    if !inquiry.scene.was_waiting {
        return Vec::new();
    }
    let nearest = if inquiry.relevant().any(|life| inquiry.is_blamed(life)) {
        Relevance::Blamed
    } else {
        Relevance::Touched
    };
    inquiry
        .relevant()
        .filter(|life| inquiry.relevance.get(life.uid()) == Some(&nearest))
        .filter(|life| !life.is_gone() && is_unattended(life.last()))
        .collect()
}

fn is_unattended(object: &Value) -> bool {
    let group = object.api_version().split_once('/');
    let managers = object["metadata"]["managedFields"].items();
    let is_the_test_s = |entry: &Value| {
        is_a_test_s_manager(entry["manager"].text()) && entry["fieldsV1"].get("f:status").is_none()
    };
    group.is_some_and(|(group, _)| is_custom_group(group))
        && !managers.is_empty()
        && managers.iter().all(is_the_test_s)
}

/// Whether the field manager is kerf, or a tool that a test's scripts use.
fn is_a_test_s_manager(manager: &str) -> bool {
    let is_a_run = manager.strip_prefix("kerf-").is_some_and(|run| {
        run.chars()
            .all(|character| character.is_ascii_hexdigit() || character == '-')
    });
    is_a_run || manager.starts_with("kubectl") || matches!(manager, "kerf" | "helm")
}

/// For a test in which no operator is known to be broken.
pub(super) fn finding(life: &Life<'_>, inquiry: &Inquiry<'_>) -> Finding {
    let mut finding = Finding::new(
        Trouble::Unattended,
        "has no controller at work: nothing has written to it since the test made it",
    );
    if let Some(sign) = sign_of_a_controller(life, inquiry) {
        finding.complaint =
            "has no status: nothing has written to it since the test made it".into();
        finding.details.push(format!(
            "{sign}, so its operator runs, and may lack the right to write its status"
        ));
    }
    let looping = inquiry.lives.iter().filter(|pod| {
        containers::is_crash_looping(pod) && pod.last().namespace() == life.last().namespace()
    });
    for pod in looping.take(MOST_NAMED_PODS) {
        if let Some(crash) = containers::trouble(pod, &[], inquiry.scene.logs) {
            let cause = crash.told_of(&pod.last().title());
            finding.details.push(cause.summary);
            finding.details.extend(cause.details.last().cloned());
        }
    }
    if inquiry.scene.operators.is_empty() {
        finding.details.extend([
            "to see the operator's state and errors here, declare it in a step or under `setup`:"
                .to_owned(),
            "  - operator: {name: NAME, pods: {namespace: NAMESPACE, selector: LABELS}}".to_owned(),
        ]);
    }
    finding
}

/// Something that shows that a controller has seen the object.
pub(super) fn sign_of_a_controller(life: &Life<'_>, inquiry: &Inquiry<'_>) -> Option<String> {
    let mut objects = inquiry.lives.iter().map(Life::last);
    if let Some(child) = objects.find(|child| child.owner_uids().any(|uid| uid == life.uid())) {
        return Some(format!("{} was made for it", child.title()));
    }
    let event = inquiry.lives.events_about(life).pop()?;
    Some(format!("it has the Event {}", event["reason"].text()))
}
