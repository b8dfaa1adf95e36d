//! `TYPE/NAME` in `podLogs`: the Pod whose log `kubectl logs deployment/web` would show.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::cluster::{Cluster, Target};
use crate::object::KubeObject;
use crate::runner::ops::get::existing;
use crate::runner::ops::op::cannot;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::value::Value;
use crate::watch::View;

struct Kind {
    api_version: &'static str,
    kind: &'static str,
    short_name: Option<&'static str>,
}

const fn kind(
    api_version: &'static str,
    kind: &'static str,
    short_name: Option<&'static str>,
) -> Kind {
    Kind {
        api_version,
        kind,
        short_name,
    }
}

/// The kinds from which kubectl can get to a Pod.
const KINDS: &[Kind] = &[
    kind("v1", "Pod", Some("po")),
    kind("v1", "Service", Some("svc")),
    kind("v1", "ReplicationController", Some("rc")),
    kind("apps/v1", "Deployment", Some("deploy")),
    kind("apps/v1", "ReplicaSet", Some("rs")),
    kind("apps/v1", "StatefulSet", Some("sts")),
    kind("apps/v1", "DaemonSet", Some("ds")),
    kind("batch/v1", "Job", None),
];

impl Kind {
    /// Such as `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`.
    fn is_called(&self, written: &str) -> bool {
        let written = written.to_lowercase();
        let (name, qualifier) = written.split_once('.').unwrap_or((&written, ""));
        let group = self.api_version.strip_suffix("/v1").unwrap_or_default();
        let singular = self.kind.to_lowercase();
        let is_named = name == singular
            || name.strip_suffix('s') == Some(&singular)
            || Some(name) == self.short_name;
        is_named && (qualifier.is_empty() || qualifier.trim_start_matches("v1.") == group)
    }
}

/// One Pod of the object, in the namespace of `pods`. It waits for a first Pod, as kubectl does.
pub async fn first_pod(
    cluster: &Arc<Cluster>,
    pods: &Target,
    type_name: &str,
    name: &str,
    budget: Budget,
) -> Result<Value, Diagnostic> {
    let Budget { limit, deadline } = budget;
    let Some(kind) = KINDS.iter().find(|kind| kind.is_called(type_name)) else {
        let known: Vec<String> = KINDS.iter().map(|kind| kind.kind.to_lowercase()).collect();
        return Err(
            Diagnostic::error(format!("`{type_name}` is not a type that has logs"))
                .help(format!(
                    "give one of {}, or use `selector`",
                    known.join(", ")
                ))
                .suggest(type_name, known.iter().map(String::as_str)),
        );
    };
    let title = format!("{} {name}", kind.kind);
    let unread = |error| cannot(format!("get {title}"), &error, limit);
    let resource = cluster
        .resource(kind.api_version, kind.kind, deadline)
        .await
        .map_err(unread)?;
    let target = Target::all(resource, pods.namespace.as_deref()).named(name);
    let object = existing(cluster, &target, deadline)
        .await
        .map_err(unread)?
        .remove(0);
    if kind.kind == "Pod" {
        return Ok(object);
    }
    let Some(selector) = pod_selector(&object) else {
        return Err(Diagnostic::error(format!(
            "{title} has no selector, and so no Pods"
        )));
    };

    let selected = Target {
        name: None,
        labels: Some(selector),
        ..pods.clone()
    };
    let mut view = View::new(cluster, selected, deadline);
    let unread = |error| cannot(format!("get the Pods of {title}"), &error, limit);
    while view.next().await.map_err(unread)?.is_some() {
        if let Some(pod) = view.objects().min_by_key(|pod| Preference::of(pod)) {
            return Ok(pod.clone());
        }
    }
    Err(Diagnostic::error(format!("{title} has no Pod{}", limit.after())).detail(limit.explain()))
}

/// `None` if it selects by nothing.
fn pod_selector(object: &Value) -> Option<String> {
    let selector = &object["spec"]["selector"];
    // The core group's kinds are older than `matchLabels`, and have a plain map.
    let is_plain = object.api_version() == "v1";
    let labels = if is_plain {
        selector
    } else {
        &selector["matchLabels"]
    };
    let mut terms: Vec<String> = labels
        .entries()
        .map(|(key, value)| format!("{key}={}", value.text()))
        .collect();
    for requirement in selector["matchExpressions"].items() {
        let key = requirement["key"].text();
        let values: Vec<&str> = requirement["values"]
            .items()
            .iter()
            .map(Value::text)
            .collect();
        terms.push(match requirement["operator"].text() {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            "In" => format!("{key} in ({})", values.join(",")),
            _ => format!("{key} notin ({})", values.join(",")),
        });
    }
    if terms.is_empty() {
        None
    } else {
        Some(terms.join(","))
    }
}

/// kubectl takes the Pod that is likely to have the longest log. The least of these is that one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Preference<'a> {
    has_no_node: bool,
    phase: u8,
    is_unready: bool,
    ready_since: Option<&'a str>,
    restarts: Reverse<Option<i64>>,
    created: &'a str,
}

impl<'a> Preference<'a> {
    fn of(pod: &'a Value) -> Self {
        let status = &pod["status"];
        let is_ready = |condition: &&Value| {
            condition["type"].text() == "Ready" && condition["status"].text() == "True"
        };
        let ready = status["conditions"].items().iter().find(is_ready);
        let containers = status["containerStatuses"].items().iter();
        Self {
            has_no_node: pod["spec"]["nodeName"].text().is_empty(),
            phase: match status["phase"].text() {
                "Pending" => 2,
                "Unknown" => 1,
                _ => 0,
            },
            is_unready: ready.is_none(),
            ready_since: ready.map(|condition| condition["lastTransitionTime"].text()),
            restarts: Reverse(
                containers
                    .filter_map(|container| container["restartCount"].as_i64())
                    .max(),
            ),
            created: pod["metadata"]["creationTimestamp"].text(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn a_ready_pod_comes_before_one_that_only_runs_and_that_before_one_with_no_node() {
        let waiting = value!({"status": {"phase": "Pending"}});
        let running = value!({"spec": {"nodeName": "a"}, "status": {"phase": "Running"}});
        let ready = running.with(
            &["status", "conditions"],
            value!([{"type": "Ready", "status": "True"}]),
        );
        assert!(Preference::of(&ready) < Preference::of(&running));
        assert!(Preference::of(&running) < Preference::of(&waiting));
    }
}
