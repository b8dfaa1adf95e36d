//! Gathers the evidence of an attempt, within limits of its own. What cannot be had is noted, and
//! fails nothing.

mod sift;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use super::attempt::AttemptState;
use super::namespace::TestNamespace;
use super::recording::Touched;
use crate::clock::Moment;
use crate::cluster::{Age, ApiError, Cluster, Deadline, Target};
use crate::event::{Attempt, Cause, Failure};
use crate::evidence::{About, Evidence, Inputs, Outputs, trim};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::spec::Lifecycles;
use crate::timeline::Stream;
use crate::timeline::diagnosis::{Lives, Scene, diagnose, relevance};
use crate::watch::{self, read_logs};

/// How long each of the two rounds of requests may take.
const PATIENCE: Duration = Duration::from_secs(2);
const LARGEST_RECORDING: usize = 16 << 20;
const MOST_SINGLE_READS: usize = 100;

/// Not masked yet, since a secret may be seen later than the text that holds it.
pub struct Gathered {
    evidence: Evidence,
    sole: Option<String>,
}

pub(super) async fn gather(state: &AttemptState) -> Gathered {
    let recording = &state.recording;
    let home = state.namespace();
    let touched = recording.touched();
    let deadline = Instant::now() + PATIENCE;
    let sole = home
        .filter(|home| home.is_exclusive)
        .map(|home| home.name.clone());
    let subjects = touched
        .iter()
        .map(|touched| touched.subject.clone())
        .collect();
    let mut about = About {
        test: (*state.info).clone(),
        subjects,
        ..About::default()
    };
    let histories = recording.histories();
    let recorded = join_all(
        histories
            .iter()
            .map(|history| recording.stream(history, deadline)),
    );
    let is_recorded = |cluster: &Cluster, target: &Target| {
        histories
            .iter()
            .any(|history| history.covers(cluster, target))
    };
    let (recorded, read) = tokio::join!(
        recorded,
        read_the_rest(home, &touched, &is_recorded, deadline)
    );
    let mut parts: Vec<(Option<String>, Stream)> = Vec::new();
    for (history, stream) in histories.iter().zip(recorded) {
        match stream {
            Ok(stream) => parts.extend(stream.map(|stream| (history.name.clone(), stream))),
            Err(error) => about
                .omissions
                .push(format!("{}: {error}", history.scope.kind)),
        }
    }
    for (cluster, target, listed) in read {
        match listed {
            Ok(objects) => {
                parts.push((
                    target.name.clone(),
                    recording.snapshot(watch::stream_scope(&cluster, &target), objects),
                ));
            }
            Err(error) => about.omissions.push(format!("{target}: {error}")),
        }
    }
    about.until = Moment::now();
    let mut streams = sift::join(parts, &mut about.narrowed);
    sift::drop_strangers(&mut streams, &mut about, sole.as_deref());
    trim(&mut streams, LARGEST_RECORDING);

    let lives = Lives::of(&streams);
    let relevance = relevance(&lives, &about.subjects, sole.as_deref());
    let mut pods: Vec<_> = lives
        .iter()
        .filter(|life| life.last().kind() == "Pod" && !life.is_gone())
        .collect();
    pods.sort_by_key(|life| {
        (
            !relevance.contains_key(life.uid()),
            relevance.get(life.uid()).copied(),
        )
    });
    let clusters = || {
        home.iter()
            .map(|home| &home.cluster)
            .chain(touched.iter().map(|touched| &touched.cluster))
    };
    let pods = pods.iter().filter_map(|life| {
        Some((
            &**clusters().find(|it| it.name() == life.scope.cluster)?,
            life.last(),
        ))
    });
    let logs = read_logs(
        pods.collect(),
        Instant::now() + PATIENCE,
        &mut about.omissions,
    )
    .await;
    Gathered {
        evidence: Evidence {
            about,
            streams,
            logs,
        },
        sole,
    }
}

type Read = (
    Arc<Cluster>,
    Target,
    Result<Vec<crate::value::Value>, ApiError>,
);

/// What no feed covers, as it is now: the other subjects, and every kind in the test's namespace,
/// as any may be owned.
async fn read_the_rest(
    home: Option<&TestNamespace>,
    touched: &[Touched],
    is_recorded: &(impl Fn(&Cluster, &Target) -> bool + Sync),
    deadline: Deadline,
) -> Vec<Read> {
    let mut wanted = Vec::new();
    if let Some(TestNamespace {
        cluster,
        name: namespace,
        ..
    }) = home
    {
        let kinds = cluster
            .catalogue(Age::Any, deadline)
            .await
            .unwrap_or_default()
            .kinds;
        let kinds = kinds.into_iter().filter(|kind| kind.namespaced);
        wanted.extend(kinds.map(|kind| (cluster.clone(), Target::all(kind, Some(namespace)))));
    }
    let is_elsewhere =
        |it: &&Touched| home.is_none_or(|home| it.target.namespace.as_ref() != Some(&home.name));
    let elsewhere = touched
        .iter()
        .rev()
        .filter(is_elsewhere)
        .filter(|it| !is_recorded(&it.cluster, &it.target));
    wanted.extend(elsewhere.take(MOST_SINGLE_READS).map(|it| {
        (
            it.cluster.clone(),
            Target {
                labels: None,
                ..it.target.clone()
            },
        )
    }));
    wanted.retain(|(cluster, target)| !is_recorded(cluster, target));
    let reads = wanted.into_iter().map(async |(cluster, target)| {
        let objects = cluster.read(&target, deadline).await;
        (cluster, target, objects)
    });
    join_all(reads).await
}

impl Gathered {
    pub fn causes(&self, failure: &Failure, lifecycles: &Lifecycles) -> Vec<Cause> {
        let Evidence {
            about,
            streams,
            logs,
        } = &self.evidence;
        diagnose(&Scene {
            failure,
            subjects: &about.subjects,
            own_namespace: self.sole.as_deref(),
            streams,
            logs,
            lifecycles,
        })
    }

    /// Masks it, writes it, and gives its folder. `attempt` is masked already.
    pub(super) async fn save(
        self,
        state: &AttemptState,
        number: usize,
        attempt: Attempt,
        outputs: Vec<Outputs>,
    ) -> Result<PathBuf, Diagnostic> {
        let run = state.run.clone();
        let Evidence {
            about,
            streams,
            logs,
        } = self.evidence;
        let inputs = Inputs {
            values: run.suite.values.clone(),
            outputs,
        };
        let mut evidence = Evidence {
            about: About {
                test: (*state.info).clone(),
                number,
                attempt,
                inputs,
                ..about
            },
            streams,
            logs,
        };
        let saving = tokio::task::spawn_blocking(move || {
            evidence.mask(&run.masker);
            run.options
                .evidence
                .store
                .save(&evidence, &run.suite.lifecycles)
        });
        saving.await.unwrap_or_else(|_| {
            Err(Diagnostic::warning(
                "a bug in kerf kept it from saving the evidence",
            ))
        })
    }
}
