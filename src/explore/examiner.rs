//! Looks at an attempt between its last step and its cleanup: waits until the operators are quiet,
//! reads all that they wrote, and compares that with the undisturbed runs.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::baseline::{Baseline, Deviation};
use super::finding::{self, Symptom};
use super::observation::Observation;
use crate::cluster::{ApiError, Cluster, Deadline, Target};
use crate::event::{Attempt, OperationResult, Outcome, Phase};
use crate::object::ObjectRef;
use crate::operator::{AttemptOperators, Request};
use crate::runner::{Examine, Objection, Scene};
use crate::source::Diagnostic;
use crate::spec::{Effect, IgnoredField};
use crate::sync::locked;
use crate::timeline::OperatorState;
use crate::value::Value;

pub const TO_READ: Duration = Duration::from_secs(10);
const READS_AT_ONCE: usize = 16;
const LOOK_AGAIN: Duration = Duration::from_millis(200);

pub struct Examiner {
    /// `None` for an undisturbed run.
    pub baseline: Option<Arc<Baseline>>,
    pub ignored: Vec<IgnoredField>,
    /// The operators are quiet once they have not written for this long.
    pub silence: Duration,
    /// How long they have to go quiet, and to set right what deviates.
    pub allowed: Duration,
    /// How long to wait before looking at all.
    pub linger: Duration,
    /// Those of earlier runs, in which an operator may still be tidying up.
    pub earlier_namespaces: Arc<Vec<String>>,
    pub examined: Mutex<Option<Examined>>,
}

pub struct Examined {
    pub view: Arc<AttemptOperators>,
    pub has_fired: bool,
    pub outcome: Result<Seen, Diagnostic>,
}

#[derive(Default)]
pub struct Seen {
    pub run: Observation,
    pub deviations: Vec<Deviation>,
    /// `None` also where the test failed by its own checks.
    pub symptom: Option<Symptom>,
}

impl Examine for Examiner {
    fn examine<'a>(
        &'a self,
        scene: Scene<'a>,
        stop: &'a CancellationToken,
    ) -> BoxFuture<'a, Option<Objection>> {
        async move {
            let outcome = stop.run_until_cancelled(self.look(&scene)).await;
            let outcome =
                outcome.unwrap_or_else(|| Err(Diagnostic::undecided("the run was interrupted")));
            let has_fired = scene.view.faults.have_all_fired();
            let mut objection = None;
            if let Some(seen) = outcome.as_ref().ok().filter(|_| has_fired) {
                objection = self.object(&scene, seen).await;
            }
            *locked(&self.examined) = Some(Examined {
                view: scene.view.clone(),
                has_fired,
                outcome,
            });
            objection
        }
        .boxed()
    }
}

impl Examiner {
    async fn look(&self, scene: &Scene<'_>) -> Result<Seen, Diagnostic> {
        scene.view.require_requests(None)?;
        if !scene.attempt.failures.is_empty() {
            let mut seen = self.compare(scene).await?;
            // The steps were cut short, so the end state says nothing.
            seen.deviations.retain(Deviation::is_final);
            seen.symptom = exit_of(scene);
            return Ok(seen);
        }
        sleep(self.linger).await;
        // Its write may be one that comes after the last check has passed.
        scene.view.faults_fired(Instant::now() + self.allowed).await;
        let mut since = Instant::now();
        let deadline = since + self.allowed;
        loop {
            let is_relevant = |request: &Request| self.is_relevant(request);
            let is_quiet = scene
                .view
                .settle(since, self.silence, deadline, is_relevant)
                .await;
            let mut seen = self.compare(scene).await?;
            let is_decided = seen.deviations.first().is_none_or(Deviation::is_final);
            let exit = exit_of(scene);
            if is_decided
                || exit.is_some()
                || !scene.view.faults.have_all_fired()
                || Instant::now() >= deadline
            {
                let deviation = seen.deviations.first().cloned().map(Symptom::Deviation);
                let unrest = (!is_quiet).then(|| Symptom::of_unrest(&seen.run));
                seen.symptom = exit.or(deviation).or(unrest);
                return Ok(seen);
            }
            // An operator may be waiting to try again, and a slow one is not a wrong one.
            sleep(LOOK_AGAIN).await;
            since = Instant::now() - self.silence;
        }
    }

    fn is_relevant(&self, request: &Request) -> bool {
        !self
            .earlier_namespaces
            .iter()
            .any(|namespace| request.path.contains(namespace))
    }

    async fn compare(&self, scene: &Scene<'_>) -> Result<Seen, Diagnostic> {
        let mut run = self.observe(scene);
        let written = run
            .writes()
            .filter(|write| write.has_succeeded())
            .chain(run.own_writes.iter().map(AsRef::as_ref));
        let mut references: BTreeSet<ObjectRef> = written
            .filter_map(|write| write.target.as_ref()?.reference())
            .collect();
        if let Some(baseline) = &self.baseline {
            references.extend(baseline.references_in(&run.namespace));
        }
        if let Some(cluster) = cluster_of(scene.view) {
            run.objects = read_all(&cluster, references).await.map_err(|error| {
                Diagnostic::undecided(format!(
                    "the state at the end of the steps could not be read: {error}"
                ))
            })?;
        }
        let deviations = self
            .baseline
            .as_ref()
            .map(|baseline| baseline.deviations(&run, &self.ignored));
        Ok(Seen {
            deviations: deviations.unwrap_or_default(),
            run,
            symptom: None,
        })
    }

    /// All but the objects.
    fn observe(&self, scene: &Scene<'_>) -> Observation {
        let attempt = scene.attempt;
        let mut requests = scene.view.requests();
        requests.retain(|request| self.is_relevant(request));
        // The namespace was created before the steps began.
        let began = attempt
            .steps
            .first()
            .map_or(attempt.started, |step| step.started);
        let mut own_writes = scene.view.own_writes();
        own_writes.retain(|write| write.is_write() && write.sent >= began);
        let changes = performed(attempt)
            .filter(|operation| operation.effect().is_some_and(Effect::changes_cluster));
        let waits =
            performed(attempt).filter(|operation| operation.effect() != Some(Effect::Pauses));
        let processes = scene.view.processes();
        Observation {
            namespace: attempt.namespace.clone().unwrap_or_default(),
            requests,
            own_writes,
            objects: Vec::new(),
            last_change: changes.last().map_or(began, |operation| operation.started),
            longest_operation: waits
                .map(|operation| operation.ended.since(operation.started))
                .max()
                .unwrap_or_default(),
            restart: processes
                .iter()
                .filter_map(|process| process.states.last_start())
                .max()
                .unwrap_or_default(),
        }
    }

    /// Fails the attempt, so that it leaves evidence.
    async fn object(&self, scene: &Scene<'_>, seen: &Seen) -> Option<Objection> {
        let deed = match seen.symptom.as_ref()? {
            Symptom::Deviation(deviation) => finding::deed(deviation),
            Symptom::Restless { .. } => finding::unrest(&seen.run, self.allowed),
            Symptom::Failure { .. } | Symptom::Exit { .. } => return None,
        };
        let cluster = cluster_of(scene.view)?;
        let mut subjects = Vec::new();
        for (reference, _) in &seen.run.objects {
            let key = self
                .baseline
                .as_ref()
                .map(|baseline| baseline.stems.key(&seen.run, reference));
            if seen
                .deviations
                .iter()
                .any(|deviation| Some(&deviation.object) == key.as_ref())
            {
                subjects.extend(locate(&cluster, reference, Instant::now() + TO_READ).await);
            }
        }
        Some(Objection {
            failure: Diagnostic::error(deed),
            cluster,
            subjects,
        })
    }
}

fn performed(attempt: &Attempt) -> impl Iterator<Item = &OperationResult> {
    let operations = attempt
        .steps
        .iter()
        .flat_map(|step| &step.operations)
        .map(AsRef::as_ref);
    operations.filter(|operation| {
        operation.phase != Phase::Catch && !matches!(operation.outcome, Outcome::Skipped(_))
    })
}

fn exit_of(scene: &Scene<'_>) -> Option<Symptom> {
    let mut processes = scene.view.processes().into_iter();
    let exited =
        processes.find(|process| process.states.current() == Some(OperatorState::Exited))?;
    Some(Symptom::Exit {
        operator: exited.name.clone(),
    })
}

pub fn cluster_of(view: &AttemptOperators) -> Option<Arc<Cluster>> {
    view.processes()
        .first()
        .map(|process| process.cluster.clone())
}

pub async fn locate(
    cluster: &Cluster,
    reference: &ObjectRef,
    deadline: Deadline,
) -> Result<Target, ApiError> {
    let resource = cluster
        .resource(&reference.api_version, &reference.kind, deadline)
        .await?;
    Ok(Target::all(resource, reference.namespace.as_deref()).named(&reference.name))
}

async fn read_all(
    cluster: &Cluster,
    references: BTreeSet<ObjectRef>,
) -> Result<Vec<(ObjectRef, Option<Value>)>, ApiError> {
    let reads = futures::stream::iter(references).map(|reference| async move {
        let deadline = Instant::now() + TO_READ;
        let object = match locate(cluster, &reference, deadline).await {
            Ok(target) if target.resource.allows("get") => cluster.get(&target, deadline).await?,
            // The test may have deleted the kind's definition.
            Ok(_) | Err(ApiError::UnknownKind { .. }) => None,
            Err(error) => return Err(error),
        };
        Ok((reference, object))
    });
    reads.buffered(READS_AT_ONCE).try_collect().await
}
