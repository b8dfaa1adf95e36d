//! Which recorded objects have to do with a test, and with its failure.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Life, Lives};
use crate::object::KubeObject;
use crate::timeline::StreamScope;

/// What an operation touched or waited for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub scope: StreamScope,
    pub name: Option<String>,
    /// They select objects only where there is no name.
    pub labels: BTreeMap<String, String>,
    /// The operation that failed was about this.
    pub blamed: bool,
}

impl Subject {
    fn selects(&self, life: &Life<'_>) -> bool {
        let object = life.last();
        let scope = &self.scope;
        let labelled = |(key, value): (&String, &String)| {
            object["metadata"]["labels"][key.as_str()].text() == value
        };
        scope.kind == life.scope.kind
            && scope.cluster == life.scope.cluster
            && scope
                .namespace
                .as_deref()
                .is_none_or(|namespace| object.namespace() == Some(namespace))
            && self.name.as_ref().map_or_else(
                || self.labels.iter().all(labelled),
                |name| name == object.name(),
            )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    /// A subject of the operation that failed, what that owns, or what owns it.
    Blamed,
    /// The same for another operation.
    Touched,
    /// Anything else in a namespace that the test has to itself.
    Nearby,
}

/// By UID. Objects that have nothing to do with the test are absent, and so are Events that it did
/// not ask for.
pub fn relevance<'a>(
    lives: &Lives<'a>,
    subjects: &[Subject],
    own_namespace: Option<&str>,
) -> HashMap<&'a str, Relevance> {
    let mut owned: HashMap<&str, Vec<&'a str>> = HashMap::new();
    let mut lingering: HashMap<&str, Vec<&'a str>> = HashMap::new();
    for life in lives.iter() {
        let object = life.last();
        for owner in object.owner_uids() {
            owned.entry(owner).or_default().push(life.uid());
        }
        if let Some(namespace) = object.namespace()
            && object.is_being_deleted()
            && !life.is_gone()
        {
            lingering.entry(namespace).or_default().push(life.uid());
        }
    }
    let below = |life: &Life<'a>| {
        let mut uids = owned.get(life.uid()).cloned().unwrap_or_default();
        // A Namespace that will not go is held by what lingers in it.
        if life.scope.kind == "Namespace"
            && let Some(inside) = lingering.get(life.last().name())
        {
            uids.extend(inside);
        }
        uids
    };
    let above = |life: &Life<'a>| life.last().owner_uids().collect();
    let mut found = HashMap::new();
    for (level, blamed) in [(Relevance::Blamed, true), (Relevance::Touched, false)] {
        let selected = |life: &&Life<'a>| {
            subjects
                .iter()
                .any(|subject| subject.blamed == blamed && subject.selects(life))
        };
        let roots: Vec<&str> = lives.iter().filter(selected).map(Life::uid).collect();
        for uid in reach(lives, &roots, below)
            .into_iter()
            .chain(reach(lives, &roots, above))
        {
            found.entry(uid).or_insert(level);
        }
    }
    for life in lives.iter().filter(|life| !life.is_event()) {
        if own_namespace.is_some() && life.last().namespace() == own_namespace {
            found.entry(life.uid()).or_insert(Relevance::Nearby);
        }
    }
    found
}

/// The roots and all that `next` leads to. Owner references may form a circle.
fn reach<'a>(
    lives: &Lives<'a>,
    roots: &[&'a str],
    next: impl Fn(&Life<'a>) -> Vec<&'a str>,
) -> HashSet<&'a str> {
    let mut reached = HashSet::new();
    let mut pending = roots.to_vec();
    while let Some(uid) = pending.pop() {
        if let Some(life) = lives.get(uid)
            && reached.insert(uid)
        {
            pending.extend(next(life));
        }
    }
    reached
}
