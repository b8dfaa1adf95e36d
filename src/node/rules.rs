//! What tests have asked to become of Pods, and which of their rules holds for a given Pod.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::moves::Goal;
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::spec::{Becomes, Selector};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fate {
    pub becomes: Becomes,
    /// For containers that fail, in place of 1.
    pub exit_code: Option<u8>,
}

impl Fate {
    /// That of a Pod which no rule selects.
    pub const RUNNING: Self = Self {
        becomes: Becomes::Running,
        exit_code: None,
    };
}

/// One `simulate`, with its expressions evaluated.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// `None` for every namespace.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub selector: Option<String>,
    pub fate: Fate,
    pub after: Duration,
}

/// Tells apart the connections over which rules arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Client(pub u64);

struct Entry {
    client: Client,
    rule: Rule,
    selector: Selector,
    added: Instant,
}

/// The rules in force, oldest first.
#[derive(Default)]
pub struct Rules(Vec<Entry>);

impl Rules {
    pub fn add(&mut self, client: Client, rule: Rule) -> Result<(), Diagnostic> {
        let selector = Selector::parse(rule.selector.as_deref().unwrap_or_default())?;
        self.0.push(Entry {
            client,
            rule,
            selector,
            added: Instant::now(),
        });
        Ok(())
    }

    pub fn withdraw(&mut self, client: Client) {
        self.0.retain(|entry| entry.client != client);
    }

    /// The newest rule that selects the Pod decides. Its `after` counts from when it was added, or
    /// from when the Pod `arrived` if that is later.
    pub fn goal_for(&self, pod: &Value, arrived: Instant) -> Goal {
        let labels: BTreeMap<String, String> = pod["metadata"]["labels"]
            .entries()
            .map(|(key, value)| (key.to_owned(), value.text().to_owned()))
            .collect();
        let selects = |entry: &&Entry| {
            let namespace = entry.rule.namespace.as_deref();
            let name = entry.rule.name.as_deref();
            namespace.is_none_or(|namespace| pod.namespace() == Some(namespace))
                && name.is_none_or(|name| pod.name() == name)
                && entry.selector.matches(&labels)
        };
        let Some(entry) = self.0.iter().rev().find(selects) else {
            return Goal::Now(Fate::RUNNING);
        };
        let due = entry.added.max(arrived) + entry.rule.after;
        if due > Instant::now() {
            Goal::Later(entry.rule.fate, due)
        } else {
            Goal::Now(entry.rule.fate)
        }
    }
}
