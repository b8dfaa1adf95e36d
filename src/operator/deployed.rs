//! An operator that runs in the cluster. kerf has its logs and not its requests, and stops and
//! starts it by scaling its Deployment.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::states::States;
use super::{LAST_LINES, quoted};
use crate::clock::brief;
use crate::cluster::{
    ApiError, Cluster, Deadline, PatchKind, Resource, Target, Write, one_read_from_now,
};
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::sync::locked;
use crate::timeline::OperatorState;
use crate::value::{Value, value};
use crate::watch::View;

/// On a Deployment that kerf has scaled to 0: what it had before. A run that was killed leaves the
/// next one enough to scale it back.
const REPLICAS: &str = "kerf/original-replicas";
const LOG_INTERVAL: Duration = Duration::from_millis(250);

pub struct Deployed {
    pub name: String,
    pub cluster: Arc<Cluster>,
    pub pods: Target,
    pub states: States,
    /// Text that its log must hold before it counts as ready.
    ready_line: Option<String>,
    /// Those that this run has scaled to 0.
    scaled: Mutex<Vec<Target>>,
}

impl Deployed {
    pub fn new(
        name: String,
        cluster: &Cluster,
        namespace: &str,
        selector: String,
        ready_line: Option<String>,
    ) -> Arc<Self> {
        let pods = Target {
            labels: Some(selector),
            ..Target::all(Resource::core("Pod"), Some(namespace))
        };
        Arc::new(Self {
            name,
            cluster: cluster.without_overlay(),
            pods,
            states: States::default(),
            ready_line,
            scaled: Mutex::default(),
        })
    }

    fn cannot(&self, what: &str, error: &ApiError) -> Diagnostic {
        Diagnostic::error(format!("cannot {what} the operator {}: {error}", self.name))
    }

    pub(super) async fn start(&self, budget: Budget) -> Result<(), Diagnostic> {
        if self.states.current().is_none() {
            self.adopt_scaled(budget.deadline).await;
        }
        self.scale_back(budget.deadline).await?;
        self.states.enter(OperatorState::Starting, "");
        let pods = self
            .await_pods(budget.deadline, |pods| pods.iter().any(is_ready))
            .await?;
        let Some(ready) = pods.iter().find(|pod| is_ready(pod)) else {
            return Err(self
                .unready("none of its Pods is Ready", &pods, budget)
                .await);
        };
        if let Some(line) = &self.ready_line {
            while !self.log(ready, "").await.contains(line) {
                if Instant::now() >= budget.deadline {
                    return Err(self
                        .unready(&format!("it has not printed `{line}`"), &pods, budget)
                        .await);
                }
                sleep(LOG_INTERVAL).await;
            }
        }
        self.states.enter(OperatorState::Running, "");
        Ok(())
    }

    pub(super) async fn stop(&self, budget: Budget) -> Result<(), Diagnostic> {
        if self.states.is_down() {
            return Ok(());
        }
        let deadline = budget.deadline;
        let failed = |error| self.cannot("stop", &error);
        let deployments = self.owners(deadline).await.map_err(failed)?;
        if deployments.is_empty() {
            return Err(Diagnostic::error(format!(
                "cannot stop the operator {}: no Deployment owns a {}",
                self.name, self.pods
            ))
            .help("`stop` scales a Deployment; for anything else, use `patch`"));
        }
        self.states.enter(OperatorState::Stopped, "by the test");
        for (target, deployment) in deployments {
            let replicas = deployment["spec"]["replicas"].to_string();
            let patch = value!({"metadata": {"annotations": {REPLICAS: replicas}}, "spec": {"replicas": 0}});
            locked(&self.scaled).push(target.clone());
            let write = Write::by(deadline);
            self.cluster
                .patch(&target, PatchKind::Merge, &patch, write)
                .await
                .map_err(failed)?;
        }
        let has_ended =
            |pod: &Value| matches!(pod["status"]["phase"].text(), "Succeeded" | "Failed");
        let pods = self
            .await_pods(deadline, |pods| pods.iter().all(has_ended))
            .await?;
        match pods.iter().find(|pod| !has_ended(pod)) {
            Some(pod) => Err(Diagnostic::error(format!(
                "the operator {} was scaled to 0, and {} is still there{}",
                self.name,
                pod.title(),
                budget.limit.after()
            ))
            .detail(budget.limit.explain())),
            None => Ok(()),
        }
    }

    /// Gives its Deployments the replicas that they had.
    pub(super) async fn scale_back(&self, deadline: Deadline) -> Result<(), Diagnostic> {
        let failed = |error| self.cannot("scale up", &error);
        let scaled = locked(&self.scaled).clone();
        for target in scaled {
            let found = self.cluster.get(&target, deadline).await.map_err(failed)?;
            let Some(replicas) = found.as_ref().and_then(original_replicas) else {
                continue;
            };
            let patch = value!({"metadata": {"annotations": {REPLICAS: null}}, "spec": {"replicas": replicas}});
            let write = Write::by(deadline);
            self.cluster
                .patch(&target, PatchKind::Merge, &patch, write)
                .await
                .map_err(failed)?;
        }
        locked(&self.scaled).clear();
        Ok(())
    }

    async fn all_of(&self, kind: &str, deadline: Deadline) -> Result<Target, ApiError> {
        let resource = self.cluster.resource("apps/v1", kind, deadline).await?;
        Ok(Target::all(resource, self.pods.namespace.as_deref()))
    }

    /// The Deployments of the ReplicaSets that have its Pods' labels, which they copy from the
    /// template. Unlike Pods, those are there even with no replicas.
    async fn owners(&self, deadline: Deadline) -> Result<Vec<(Target, Value)>, ApiError> {
        let sets = Target {
            labels: self.pods.labels.clone(),
            ..self.all_of("ReplicaSet", deadline).await?
        };
        let sets = self.cluster.list(&sets, deadline).await?.items;
        let all = self.all_of("Deployment", deadline).await?;
        let mut deployments = self.cluster.list(&all, deadline).await?.items;
        deployments.retain(|deployment| {
            sets.iter()
                .flat_map(KubeObject::owner_uids)
                .any(|uid| uid == deployment.uid())
        });
        let with_target = |deployment: Value| (all.clone().named(deployment.name()), deployment);
        Ok(deployments.into_iter().map(with_target).collect())
    }

    /// Takes over what a run that was killed left scaled to 0.
    async fn adopt_scaled(&self, deadline: Deadline) {
        // A user who may not read Deployments cannot have scaled one.
        let deployments = self.owners(deadline).await.unwrap_or_default();
        let left = deployments
            .into_iter()
            .filter(|(_, deployment)| original_replicas(deployment).is_some());
        locked(&self.scaled).extend(left.map(|(target, _)| target));
    }

    /// Its Pods once `is_done`, or else at the deadline.
    async fn await_pods(
        &self,
        deadline: Deadline,
        is_done: impl Fn(&[Value]) -> bool,
    ) -> Result<Vec<Value>, Diagnostic> {
        let mut view = View::new(&self.cluster, self.pods.clone(), deadline);
        loop {
            let changes = view.next().await;
            let changes = changes.map_err(|error| self.cannot("read the Pods of", &error))?;
            let pods: Vec<Value> = view.objects().cloned().collect();
            if changes.is_none() || is_done(&pods) {
                return Ok(pods);
            }
        }
    }

    /// What each container that has a log has printed.
    async fn log(&self, pod: &Value, options: &str) -> String {
        let mut text = String::new();
        for container in pod.containers() {
            let request = Cluster::log_request(pod, container, options);
            if let Ok(bytes) = self.cluster.send(&request, one_read_from_now()).await {
                text += &String::from_utf8_lossy(&bytes);
            }
        }
        text
    }

    async fn unready(&self, why: &str, pods: &[Value], budget: Budget) -> Diagnostic {
        let waited = brief(budget.limit.duration);
        let message = format!("the operator {} was not ready after {waited}", self.name);
        let Some(pod) = pods.first() else {
            let namespace = self.pods.namespace.as_deref().unwrap_or_default();
            return Diagnostic::error(format!(
                "{message}: there is no {} in {namespace}",
                self.pods
            ))
            .help("check `namespace` and `selector`, and that its Deployment has replicas");
        };
        let statuses = pod["status"]["containerStatuses"].items().iter();
        let waiting = statuses
            .filter_map(|status| status["state"]["waiting"]["reason"].as_str())
            .next();
        let state = waiting.unwrap_or(pod["status"]["phase"].text());
        let mut failure = Diagnostic::error(format!("{message}: {why}"))
            .detail(format!("{} is {state}", pod.title()));
        let log = self.log(pod, &format!("tailLines={LAST_LINES}")).await;
        if !log.is_empty() {
            failure = failure
                .detail("its last lines:")
                .details(log.lines().map(quoted));
        }
        failure.detail(budget.limit.explain())
    }
}

fn original_replicas(deployment: &Value) -> Option<i64> {
    deployment["metadata"]["annotations"][REPLICAS]
        .text()
        .parse()
        .ok()
}

fn is_ready(pod: &Value) -> bool {
    let is_true = |condition: &Value| {
        condition["type"].text() == "Ready" && condition["status"].text() == "True"
    };
    pod["metadata"]["deletionTimestamp"].is_null()
        && pod["status"]["conditions"].items().iter().any(is_true)
}
