//! A word or two for the state of an object of any kind.

use serde::Serialize;

use crate::object::KubeObject;
use crate::spec::Lifecycles;
use crate::timeline::diagnosis::condition;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Plain,
    Good,
    Waiting,
    Bad,
}

pub fn of(object: &Value, lifecycles: &Lifecycles) -> (String, Tone) {
    if object.is_being_deleted() {
        return ("Terminating".to_owned(), Tone::Waiting);
    }
    let of_lifecycle = || {
        // Of a Deployment or a StatefulSet, a count of ready Pods says more than `Progressing`.
        if object.api_version().starts_with("apps/") {
            return None;
        }
        let lifecycle = lifecycles.find(object.api_version(), object.kind())?;
        let state = lifecycle.state(object).ok()??;
        let tone = if lifecycle.is_failure(&state) {
            Tone::Bad
        } else {
            tone_of(&state)
        };
        Some((state, tone))
    };
    let named = || {
        let state = ["phase", "state"]
            .iter()
            .find_map(|field| object["status"][*field].as_str())?;
        Some((state.to_owned(), tone_of(state)))
    };
    let state = stuck(object)
        .or_else(of_lifecycle)
        .or_else(named)
        .or_else(|| readiness(object));
    state.unwrap_or_else(|| ("exists".to_owned(), Tone::Plain))
}

/// A Pod in a crash loop is still `Running`, and one with no image is only `Pending`.
fn stuck(object: &Value) -> Option<(String, Tone)> {
    let mut troubles = Vec::new();
    for status in object.container_statuses() {
        troubles.extend([&status["state"]["waiting"], &status["state"]["terminated"]]);
    }
    troubles.extend(condition(object, "PodScheduled", "False"));
    troubles.extend(condition(object, "ReplicaFailure", "True"));
    let mut reasons = troubles.iter().map(|trouble| trouble["reason"].text());
    let harmless = ["", "ContainerCreating", "PodInitializing", "Completed"];
    let reason = reasons.find(|reason| !harmless.contains(reason))?;
    let tone = match reason {
        "SchedulingGated" => Tone::Waiting,
        _ => Tone::Bad,
    };
    Some((reason.to_owned(), tone))
}

fn readiness(object: &Value) -> Option<(String, Tone)> {
    let status = &object["status"];
    let scaled = object.api_version().starts_with("apps/") || status.get("readyReplicas").is_some();
    if let Some(wanted) = object["spec"]["replicas"]
        .as_i64()
        .or(status["desiredNumberScheduled"].as_i64())
        && scaled
    {
        let ready = status["readyReplicas"]
            .as_i64()
            .or(status["numberReady"].as_i64())
            .unwrap_or_default();
        let tone = if ready < wanted {
            Tone::Waiting
        } else {
            Tone::Good
        };
        return Some((format!("{ready}/{wanted} ready"), tone));
    }
    for kind in ["Ready", "Available", "Established"] {
        if condition(object, kind, "True").is_some() {
            return Some((kind.to_owned(), Tone::Good));
        }
        if condition(object, kind, "False").is_some() {
            return Some((format!("not {kind}"), Tone::Waiting));
        }
    }
    None
}

/// The colour is only a hint, taken from the words that operators commonly use.
fn tone_of(state: &str) -> Tone {
    let state = state.to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| state.contains(word));
    let is_up = ["running", "ready", "active", "bound", "healthy"].contains(&state.as_str());
    if has_any(&["fail", "error", "unhealthy", "degraded"]) {
        Tone::Bad
    } else if has_any(&["pending", "suspend", "queued", "waiting", "notready"]) {
        Tone::Waiting
    } else if is_up || has_any(&["succe", "complete", "runninghealthy", "admitted"]) {
        Tone::Good
    } else {
        Tone::Plain
    }
}
