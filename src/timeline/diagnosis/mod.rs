//! The likely causes of a failure. Each one quotes something that was recorded.
//!
//! Each object of the test and each declared operator is examined for [`Finding`]s. Those are then
//! ranked: a broken operator first, then incidents in the order in which they began, then symptoms.

mod containers;
mod controllers;
mod finding;
mod frames;
mod lives;
mod operator;
mod ranking;
mod relevance;
mod statuses;
#[cfg(test)]
mod tests;
mod unattended;

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{OperatorRecord, Stream};
use crate::clock::Moment;
use crate::event::{Cause, Failure};
use crate::object::KubeObject;
use crate::spec::Lifecycles;
pub use containers::is_crash_looping;
use finding::{Finding, Trouble};
pub use frames::fold_frames;
pub use lives::{Life, Lives};
pub use operator::{Level, level};
use ranking::Suspect;
pub use relevance::{Relevance, Subject, relevance};
pub use statuses::condition;

/// The end of one container's log.
#[derive(Clone, Debug)]
pub struct Log {
    pub source: LogSource,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LogSource {
    pub cluster: String,
    pub namespace: String,
    pub pod: String,
    /// The Pod's. Evidence from the first release lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    pub container: String,
    /// Of the run before the last restart.
    pub previous: bool,
}

impl LogSource {
    pub fn is_of(&self, life: &Life<'_>) -> bool {
        let pod = life.last();
        self.cluster == life.scope.cluster
            && Some(self.namespace.as_str()) == pod.namespace()
            && self.pod == pod.name()
            && self.uid.as_ref().is_none_or(|uid| uid == pod.uid())
    }
}

impl fmt::Display for LogSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Pod {}, container {}", self.pod, self.container)?;
        if self.previous {
            formatter.write_str(", before its last restart")?;
        }
        Ok(())
    }
}

/// What is known when a test fails.
pub struct Scene<'a> {
    pub failure: &'a Failure,
    /// The test was waiting for the cluster to bring something about. Only then does it explain
    /// the failure that nothing happened.
    pub was_waiting: bool,
    pub began: Moment,
    pub subjects: &'a [Subject],
    /// The namespace that no other test uses, if the test has one.
    pub own_namespace: Option<&'a str>,
    /// The cluster was seen to have no nodes.
    pub lacks_nodes: bool,
    pub streams: &'a [Stream],
    pub logs: &'a [Log],
    pub operators: &'a [OperatorRecord],
    pub lifecycles: &'a Lifecycles,
}

pub struct Explanation {
    /// The likeliest first.
    pub causes: Vec<Cause>,
    /// How each operator that is not among the causes was doing.
    pub notes: Vec<Cause>,
}

/// A scene, sorted by object.
struct Inquiry<'a> {
    scene: &'a Scene<'a>,
    lives: Lives<'a>,
    /// By UID.
    relevance: HashMap<&'a str, Relevance>,
}

pub fn diagnose(scene: &Scene<'_>) -> Explanation {
    let lives = Lives::of(scene.streams);
    let relevance = relevance(&lives, scene.subjects, scene.own_namespace);
    let inquiry = Inquiry {
        scene,
        lives,
        relevance,
    };
    let unattended = unattended::objects(&inquiry);
    let mut suspects = inquiry.objects_in_trouble();
    let mut operator_findings = Vec::new();
    let mut notes = Vec::new();
    for record in scene.operators {
        let subject = format!("operator {}", record.name);
        match operator::examine(record, &inquiry, &unattended) {
            operator::Health::Suspect(finding) => operator_findings.push((subject, finding)),
            operator::Health::Sound(note) => notes.push(note),
        }
    }
    // An operator's own trouble says more than that it has done nothing.
    if operator_findings.is_empty() {
        for life in unattended {
            let finding = unattended::finding(life, &inquiry);
            suspects.push(Suspect { life, finding });
        }
    }
    let causes = ranking::rank(&inquiry, suspects, operator_findings);
    Explanation { causes, notes }
}

impl<'a> Inquiry<'a> {
    fn is_blamed(&self, life: &Life<'_>) -> bool {
        self.relevance.get(life.uid()) == Some(&Relevance::Blamed)
    }

    fn relevant(&self) -> impl Iterator<Item = &Life<'a>> {
        self.lives
            .iter()
            .filter(|life| self.relevance.contains_key(life.uid()))
    }

    fn objects_in_trouble(&self) -> Vec<Suspect<'_>> {
        // An operator may delete a broken Pod as it gives up. One that has been replaced by another
        // no longer matters.
        let has_live_pod = self
            .relevant()
            .any(|life| self.is_blamed(life) && life.is_pod() && !life.is_gone());
        let mut suspects = Vec::new();
        for life in self.relevant() {
            let was_given_up = self.is_blamed(life) && life.is_pod() && !has_live_pod;
            if life.is_gone() && !was_given_up {
                continue;
            }
            let findings = [self.examine(life), statuses::finalizer(life)];
            for finding in findings.into_iter().flatten() {
                suspects.push(Suspect { life, finding });
            }
        }
        suspects
    }

    /// The most specific thing that is wrong with an object.
    fn examine(&self, life: &Life<'a>) -> Option<Finding> {
        let events = self.lives.events_about(life);
        let of_its_kind = match life.last().kind() {
            "Pod" => containers::trouble(life, &events, self.scene.logs)
                .or_else(|| statuses::unschedulable(life))
                .or_else(|| self.lack_of_nodes(life)),
            "Workload" => statuses::queued(life),
            _ => None,
        };
        of_its_kind
            .or_else(|| controllers::trouble(life, &events))
            .or_else(|| statuses::failed(life, self.scene.lifecycles))
    }

    fn lack_of_nodes(&self, pod: &Life<'_>) -> Option<Finding> {
        let is_the_reason = self.scene.lacks_nodes && self.scene.was_waiting && self.is_blamed(pod);
        if !is_the_reason || !statuses::is_unbound(pod) {
            return None;
        }
        let finding = Finding::new(
            Trouble::NoNode,
            "waits for a node, and this cluster has none",
        );
        Some(finding.detail(
            "`--on kind` runs Pods, and `--on local --nodes simulated` plays their statuses",
        ))
    }
}
