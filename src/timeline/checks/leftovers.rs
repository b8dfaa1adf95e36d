//! `leftovers`: which of the objects that stand now should be gone.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::describe::{and_more, by};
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
    /// The test's, and those of its earlier attempts.
    namespaces: Vec<String>,
}

impl Leftovers {
    pub fn compile(
        leftovers: &model::Leftovers,
        env: &EvalEnv,
        namespaces: Vec<String>,
    ) -> Result<Self, Diagnostic> {
        let allowed = leftovers
            .allow
            .iter()
            .map(|tree| env.query(tree))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            allowed,
            bindings: env.bindings.clone(),
            namespaces,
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
            .details(and_more(more))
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
            ("v1", "Namespace", name) => self.namespaces.iter().any(|own| own == name),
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

/// The UIDs of what goes when the test cleans up: the objects in `made` that still stand, and all
/// that those own, however indirectly. What a deleted owner has left behind is not among them.
fn descendants<'a>(objects: &[&'a Value], made: &HashSet<String>) -> HashSet<&'a str> {
    let by_uid: HashMap<&str, &Value> = objects
        .iter()
        .map(|object| (object.uid(), *object))
        .collect();
    let services = objects
        .iter()
        .filter(|object| object.api_version() == "v1" && object.kind() == "Service");
    let services: HashMap<_, _> = services
        .map(|service| ((service.namespace(), service.name()), service.uid()))
        .collect();
    let mut owned: HashMap<&str, Vec<&str>> = HashMap::new();
    for object in objects {
        // The garbage collector never removes a cluster-scoped object for an owner in a namespace.
        let is_collected_with = |owner: &&str| {
            by_uid.get(owner).is_some_and(|owner| {
                owner.namespace().is_none() || owner.namespace() == object.namespace()
            })
        };
        let service = service_of(object).and_then(|name| services.get(&name).copied());
        for owner in object.owner_uids().filter(is_collected_with).chain(service) {
            owned.entry(owner).or_default().push(object.uid());
        }
    }
    let stands = |object: &&&Value| {
        made.contains(object.uid()) && object["metadata"]["deletionTimestamp"].is_null()
    };
    let mut pending: Vec<&str> = objects
        .iter()
        .filter(stands)
        .map(|object| object.uid())
        .collect();
    let mut found = HashSet::new();
    while let Some(uid) = pending.pop() {
        found.insert(uid);
        pending.extend(owned.remove(uid).unwrap_or_default());
    }
    found
}

/// The namespace and name of the Service that Kubernetes made this for. It removes such an object
/// with the Service, but writes no owner reference.
fn service_of(object: &Value) -> Option<(Option<&str>, &str)> {
    let parent = &object["spec"]["parentRef"];
    match (object.api_version(), object.kind()) {
        ("v1", "Endpoints") => Some((object.namespace(), object.name())),
        (version, "IPAddress") if version.starts_with("networking.k8s.io/") => {
            Some((parent["namespace"].as_str(), parent["name"].text()))
        }
        _ => None,
    }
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
        if !finalizers.is_empty() {
            line += &format!(" but held by the finalizer {}", finalizers.join(", "));
        }
    }
    line
}
