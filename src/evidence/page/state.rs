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
    if object["metadata"].get("deletionTimestamp").is_some() {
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
    let lists = ["initContainerStatuses", "containerStatuses"].into_iter();
    let states = lists
        .flat_map(|list| object["status"][list].items())
        .map(|status| &status["state"]);
    let conditions = [("PodScheduled", "False"), ("ReplicaFailure", "True")].into_iter();
    let troubles = states.flat_map(|state| [&state["waiting"], &state["terminated"]]);
    let troubles =
        troubles.chain(conditions.filter_map(|(kind, status)| condition(object, kind, status)));
    let mut reasons = troubles.map(|trouble| trouble["reason"].text());
    let reason = reasons.find(|reason| {
        !matches!(
            *reason,
            "" | "ContainerCreating" | "PodInitializing" | "Completed"
        )
    })?;
    Some((
        reason.to_owned(),
        if reason == "SchedulingGated" {
            Tone::Waiting
        } else {
            Tone::Bad
        },
    ))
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
        return Some((
            format!("{ready}/{wanted} ready"),
            if ready < wanted {
                Tone::Waiting
            } else {
                Tone::Good
            },
        ));
    }
    ["Ready", "Available", "Established"]
        .into_iter()
        .find_map(|kind| match condition(object, kind, "True") {
            Some(_) => Some((kind.to_owned(), Tone::Good)),
            None => {
                condition(object, kind, "False").map(|_| (format!("not {kind}"), Tone::Waiting))
            }
        })
}

/// The colour is only a hint, taken from the words that operators commonly use.
fn tone_of(state: &str) -> Tone {
    let tones: [(Tone, &[&str]); 3] = [
        (Tone::Bad, &["fail", "error", "unhealthy", "degraded"]),
        (
            Tone::Waiting,
            &["pending", "suspend", "queued", "waiting", "notready"],
        ),
        (
            Tone::Good,
            &["succe", "complete", "runninghealthy", "admitted"],
        ),
    ];
    let state = state.to_lowercase();
    let found = tones
        .into_iter()
        .find(|(_, words)| words.iter().any(|word| state.contains(word)));
    let is_up = matches!(
        state.as_str(),
        "running" | "ready" | "active" | "bound" | "healthy"
    );
    found.map_or(if is_up { Tone::Good } else { Tone::Plain }, |(tone, _)| {
        tone
    })
}
