//! What the evidence needs of the test's Pods beside their versions: their logs, and whether there
//! is a node for them.

use crate::cluster::{Cluster, Deadline, Resource, Target};
use crate::object::{KubeObject, SIMULATED_NODE};
use crate::timeline::diagnosis::{Life, Lives, Log, Subject, relevance};
use crate::value::Value;
use crate::watch::{add_kept_logs, read_logs};

const MOST_NAMED_LOSSES: usize = 10;

/// The recorded Pods, the most relevant first, each with its cluster.
pub struct Pods<'a>(Vec<(&'a Cluster, &'a Life<'a>)>);

impl<'a> Pods<'a> {
    pub fn of(
        lives: &'a Lives<'a>,
        subjects: &[Subject],
        own_namespace: Option<&str>,
        clusters: &[&'a Cluster],
    ) -> Self {
        let relevance = relevance(lives, subjects, own_namespace);
        let mut pods = Vec::new();
        for life in lives.iter().filter(|life| life.is_pod()) {
            let mut clusters = clusters.iter();
            if let Some(cluster) = clusters.find(|cluster| cluster.name() == life.scope.cluster) {
                pods.push((*cluster, life));
            }
        }
        pods.sort_by_key(|(_, life)| {
            let level = relevance.get(life.uid()).copied();
            (level.is_none(), level)
        });
        Self(pods)
    }

    /// Reads the logs of the Pods that are still there, and takes the others' from `kept`.
    pub async fn logs(
        &self,
        kept: impl Future<Output = Vec<Log>>,
        deadline: Deadline,
        omissions: &mut Vec<String>,
    ) -> Vec<Log> {
        let present = self.0.iter().filter(|(_, life)| !life.is_gone());
        let present = present.map(|(cluster, life)| (*cluster, life.last()));
        let reading = read_logs(present.collect(), deadline, omissions);
        let (mut logs, mut kept) = tokio::join!(reading, kept);
        // In a namespace that others use too, their Pods' logs were kept as well.
        kept.retain(|log| self.0.iter().any(|(_, life)| log.source.is_of(life)));
        add_kept_logs(&mut logs, kept);
        omissions.extend(self.lost_logs(&logs));
        logs
    }

    /// Notes the containers that ran in Pods that are gone, and of which there is no log.
    fn lost_logs(&self, logs: &[Log]) -> Vec<String> {
        let mut notes = Vec::new();
        let mut unnamed = 0;
        for (_, life) in self.0.iter().filter(|(_, life)| life.is_gone()) {
            if life.last()["spec"]["nodeName"].text() == SIMULATED_NODE {
                continue;
            }
            for status in life.before_deletion().container_statuses() {
                let container = status["name"].text();
                let is_kept = logs
                    .iter()
                    .any(|log| log.source.is_of(life) && log.source.container == container);
                if is_kept || !has_run(status) {
                    continue;
                }
                if notes.len() == MOST_NAMED_LOSSES {
                    unnamed += 1;
                    continue;
                }
                notes.push(format!(
                    "the log of {}, container {container}: the Pod was deleted before it could be read",
                    life.last().title()
                ));
            }
        }
        if unnamed > 0 {
            notes.push(format!("{unnamed} further logs of deleted Pods"));
        }
        notes
    }

    /// Whether a Pod waits for a node in a cluster that is seen to have none.
    pub async fn lack_nodes(&self, deadline: Deadline) -> bool {
        let unbound = self
            .0
            .iter()
            .find(|(_, life)| life.last()["spec"].get("nodeName").is_none());
        let Some((cluster, _)) = unbound else {
            return false;
        };
        let nodes = Target::all(Resource::core("Node"), None);
        let listing = cluster.peek(&nodes, deadline).await;
        listing.is_ok_and(|listing| listing.items.is_empty())
    }
}

fn has_run(status: &Value) -> bool {
    status["state"].get("waiting").is_none() || status["lastState"].get("terminated").is_some()
}
