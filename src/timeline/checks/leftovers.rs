//! `leftovers`: which of the objects that stand now should be gone.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::describe::by;
use super::target::EvalEnv;
use crate::check::{Query, Selection};
use crate::clock::brief;
use crate::expr::Bindings;
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::spec::model;
use crate::value::Value;

const SHOWN_OBJECTS: usize = 30;

pub struct Leftovers {
    allowed: Vec<Query>,
    bindings: Bindings,
    namespace: String,
}

impl Leftovers {
    /// `namespace` is the test's.
    pub fn compile(
        leftovers: &model::Leftovers,
        eval_env: &EvalEnv,
        namespace: &str,
    ) -> Result<Self, Diagnostic> {
        let compile = |node| {
            Query::compile(
                node,
                eval_env.template,
                eval_env.language,
                &eval_env.bindings,
            )
        };
        let allowed = leftovers
            .allow
            .iter()
            .map(compile)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            allowed,
            bindings: eval_env.bindings.clone(),
            namespace: namespace.to_owned(),
        })
    }

    /// The kinds that `allow` names. An object can match only if it is read in the same API
    /// version.
    pub fn selections(&self) -> impl Iterator<Item = &Selection> {
        self.allowed
            .iter()
            .filter_map(|query| query.selection.as_ref())
    }

    /// Picks the leftovers from the objects that were not there when the test began. `made` are the
    /// test's own UIDs.
    pub fn among<'a>(
        &self,
        new: impl Iterator<Item = &'a Value>,
        made: &HashSet<String>,
    ) -> Vec<&'a Value> {
        let mut seen = HashSet::new();
        let new: Vec<&Value> = new
            .filter(|object| !object.uid().is_empty() && seen.insert(object.uid()))
            .collect();
        let excused = descendants(&new, made);
        let is_left = |object: &&Value| {
            !excused.contains(object.uid())
                && !self.is_system_object(object)
                && !self.is_allowed(object)
        };
        new.iter().copied().filter(is_left).collect()
    }

    /// Lists what remains and who made it.
    pub fn failure(left: &[&Value], waited: Duration) -> Diagnostic {
        let mut left = left.to_vec();
        left.sort_by_key(|object| (object.kind(), object.name()));
        let message = match left[..] {
            [object] => format!("{} is left over after {}", object.title(), brief(waited)),
            _ => format!(
                "{} objects are left over after {}",
                left.len(),
                brief(waited)
            ),
        };
        let more = left.len().saturating_sub(SHOWN_OBJECTS);
        Diagnostic::error(message)
            .details(left.iter().take(SHOWN_OBJECTS).map(|object| origin(object)))
            .details((more > 0).then(|| format!("and {more} more")))
            .help(
                "remove it in the code under test, or name it under `allow` if it is meant to stay",
            )
    }

    /// What Kubernetes keeps of its own accord.
    fn is_system_object(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        match (object.api_version(), object.kind(), object.name()) {
            ("v1" | "events.k8s.io/v1", "Event", _) => true,
            ("v1", "ServiceAccount", "default") | ("v1", "ConfigMap", "kube-root-ca.crt") => true,
            ("v1", "Namespace", name) => name == self.namespace,
            // It mirrors a CustomResourceDefinition, which is judged itself.
            ("apiregistration.k8s.io/v1", "APIService", _) => metadata["labels"]
                .get("kube-aggregator.kubernetes.io/automanaged")
                .is_some(),
            _ => false,
        }
    }

    /// A tree that cannot be evaluated on an object does not excuse it.
    fn is_allowed(&self, object: &Value) -> bool {
        self.allowed.iter().any(|Query { selection, tree }| {
            let is_picked = selection
                .as_ref()
                .is_none_or(|selection| selection.kind == object.kind());
            is_picked && tree.matches(object, &self.bindings).unwrap_or(false)
        })
    }
}

/// The UIDs in `made`, and of all that those own, however indirectly.
fn descendants<'a>(objects: &[&'a Value], made: &'a HashSet<String>) -> HashSet<&'a str> {
    let services = objects
        .iter()
        .filter(|object| object.api_version() == "v1" && object.kind() == "Service");
    let services: HashMap<_, _> = services
        .map(|service| ((service.namespace(), service.name()), service.uid()))
        .collect();
    let mut owned: HashMap<&str, Vec<&str>> = HashMap::new();
    for object in objects {
        // Kubernetes makes these for a Service and removes them with it, but writes no owner
        // reference.
        let parent = &object["spec"]["parentRef"];
        let service = match (object.api_version(), object.kind()) {
            ("v1", "Endpoints") => services.get(&(object.namespace(), object.name())),
            (version, "IPAddress") if version.starts_with("networking.k8s.io/") => {
                services.get(&(parent["namespace"].as_str(), parent["name"].text()))
            }
            _ => None,
        };
        for owner in object.owner_uids().chain(service.copied()) {
            owned.entry(owner).or_default().push(object.uid());
        }
    }
    let mut found = HashSet::new();
    let mut pending: Vec<&str> = made.iter().map(String::as_str).collect();
    while let Some(uid) = pending.pop() {
        found.insert(uid);
        pending.extend(owned.remove(uid).unwrap_or_default());
    }
    found
}

fn origin(object: &Value) -> String {
    let metadata = &object["metadata"];
    let mut line = format!("{} ({})", object.title(), object.api_version());
    // The manager of the main resource that wrote first is the nearest thing to a creator that
    // Kubernetes keeps.
    let managers = metadata["managedFields"].items().iter();
    let maker =
        managers.min_by_key(|entry| (entry.get("subresource").is_some(), entry["time"].text()));
    line += &format!(
        ", made{}",
        by(maker.and_then(|entry| entry["manager"].as_str()))
    );
    line += &format!(" at {}", metadata["creationTimestamp"].text());
    if let Some(owner) = metadata["ownerReferences"].items().first() {
        line += &format!(
            ", owned by {} {}",
            owner["kind"].text(),
            owner["name"].text()
        );
    }
    if metadata.get("deletionTimestamp").is_some() {
        let finalizers: Vec<&str> = metadata["finalizers"]
            .items()
            .iter()
            .map(Value::text)
            .collect();
        line += ", being deleted";
        line.extend(
            (!finalizers.is_empty())
                .then(|| format!(" but held by the finalizer {}", finalizers.join(", "))),
        );
    }
    line
}
