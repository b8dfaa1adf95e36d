//! Gathers the evidence of an attempt, within limits of its own. What cannot be had is noted, and
//! fails nothing.

mod objects;
mod operators;
mod pods;
mod sift;

use std::path::PathBuf;
use std::time::Duration;

use futures::future::join_all;
use tokio::task::block_in_place;
use tokio::time::Instant;

use super::attempt::AttemptState;
use crate::clock::Moment;
use crate::event::{Attempt, Failure, Outcome};
use crate::evidence::{About, Evidence, Inputs, trim};
use crate::source::{Diagnostic, shorten};
use crate::spec::ActionKind;
use crate::timeline::diagnosis::{Lives, Scene, diagnose};
use pods::Pods;

/// How long each of the two rounds of requests may take.
const ROUND: Duration = Duration::from_secs(2);
/// An operator's Pods and then their logs are read in the second round, and a busy one logs much.
const FOR_OPERATORS: Duration = Duration::from_secs(6);
const LARGEST_RECORDING: usize = 16 << 20;
const LONGEST_LINE_OF_A_CAUSE: usize = 400;

/// Not masked yet, since a secret may be seen later than the text that holds it.
pub struct Gathered {
    evidence: Evidence,
    /// The namespace that no other test uses, if the test has one.
    own_namespace: Option<String>,
    lacks_nodes: bool,
}

pub(super) async fn gather(state: &AttemptState) -> Gathered {
    let touched = state.recording.touched();
    let own_namespace = state
        .namespace()
        .filter(|namespace| namespace.is_exclusive)
        .map(|namespace| namespace.name.clone());
    let mut about = About {
        test: (*state.info).clone(),
        subjects: touched.iter().map(|it| it.subject.clone()).collect(),
        ..About::default()
    };

    let parts = objects::gather(state, Instant::now() + ROUND, &mut about.omissions).await;
    about.until = Moment::now();
    let mut streams = sift::join(parts, &mut about.narrowed);
    sift::drop_strangers(&mut streams, &mut about, own_namespace.as_deref());
    if let Some(requests) = operators::requests(state) {
        streams.retain(|stream| !stream.scope.is_requests());
        streams.push(requests);
    }
    block_in_place(|| trim(&mut streams, LARGEST_RECORDING));

    let deadline = Instant::now() + ROUND;
    let mut clusters: Vec<_> = touched.iter().map(|touched| &*touched.cluster).collect();
    clusters.extend(state.namespace().map(|namespace| &*namespace.cluster));
    let lives = Lives::of(&streams);
    let pods = Pods::of(&lives, &about.subjects, own_namespace.as_deref(), &clusters);
    let completing = operators::declared(state)
        .into_iter()
        .map(|operator| operators::complete(operator, state.began, Instant::now() + FOR_OPERATORS));
    let kept_logs = state.recording.kept_logs(deadline);
    let (logs, lacks_nodes, operators) = tokio::join!(
        pods.logs(kept_logs, deadline, &mut about.omissions),
        pods.lack_nodes(deadline),
        join_all(completing),
    );
    for (operator, omissions) in operators {
        about.operators.push(operator);
        about.omissions.extend(omissions);
    }
    Gathered {
        evidence: Evidence {
            about,
            streams,
            logs,
        },
        own_namespace,
        lacks_nodes,
    }
}

impl Gathered {
    /// Adds the likely causes of its first failure to the attempt, and the notes on its operators.
    pub(super) fn explain(&self, state: &AttemptState, failure: &Failure, attempt: &mut Attempt) {
        let about = &self.evidence.about;
        let scene = Scene {
            failure,
            was_waiting: was_waiting(attempt, &failure.diagnostic),
            began: attempt.started,
            subjects: &about.subjects,
            own_namespace: self.own_namespace.as_deref(),
            lacks_nodes: self.lacks_nodes,
            streams: &self.evidence.streams,
            logs: &self.evidence.logs,
            operators: &about.operators,
            lifecycles: &state.suite().lifecycles,
        };
        // It may search megabytes of logs, which must not hold up the other tests' watches.
        let mut explanation = block_in_place(|| diagnose(&scene));
        for cause in explanation.causes.iter_mut().chain(&mut explanation.notes) {
            for line in cause.details.iter_mut().chain([&mut cause.summary]) {
                // Masking comes first, because half of a secret would not be recognised.
                let masked = state.masker().text(line);
                *line = shorten(&masked, LONGEST_LINE_OF_A_CAUSE).into_owned();
            }
        }
        attempt.causes = explanation.causes;
        attempt.notes = explanation.notes;
    }

    /// Masks it, writes it, and gives its folder. `attempt` is masked already.
    pub(super) async fn save(
        self,
        state: &AttemptState,
        number: usize,
        attempt: Attempt,
        inputs: Inputs,
    ) -> Result<PathBuf, Diagnostic> {
        let run = state.run.clone();
        let mut evidence = self.evidence;
        evidence.about.number = number;
        evidence.about.attempt = attempt;
        evidence.about.inputs = inputs;
        let saving = tokio::task::spawn_blocking(move || {
            evidence.mask(&run.masker);
            let store = &run.options.evidence.store;
            store.save(&evidence, &run.suite.lifecycles)
        });
        saving.await.unwrap_or_else(|_| {
            Err(Diagnostic::warning(
                "a bug in kerf kept it from saving the evidence",
            ))
        })
    }
}

/// Whether the operation that has just failed was waiting for the cluster to bring something about.
fn was_waiting(attempt: &Attempt, failure: &Diagnostic) -> bool {
    use ActionKind::{Assert, Exec, Http, Logs, Sequence, Transition, Wait};
    // With a culprit, an invariant or `failWhen` has ended the wait because something did happen.
    if failure.culprit.is_some() || failure.is_about_spec {
        return false;
    }
    let last = attempt.steps.last().and_then(|step| step.operations.last());
    let Some(operation) = last else {
        return false;
    };
    let kind = ActionKind::named(&operation.kind);
    matches!(operation.outcome, Outcome::Failed(_))
        && matches!(
            kind,
            Some(Assert | Exec | Http | Logs | Sequence | Transition | Wait)
        )
}
