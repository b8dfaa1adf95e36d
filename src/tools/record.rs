//! Records a namespace outside any test.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use super::activity::Activity;
use crate::clock::{Moment, brief};
use crate::cluster::{Access, Age, Cluster, Deadline, Resource, Target};
use crate::evidence::{About, Evidence, trim};
use crate::mask::Masker;
use crate::object::KubeObject;
use crate::scope::connect;
use crate::source::Diagnostic;
use crate::spec::Lifecycles;
use crate::timeline::diagnosis::{Lives, Subject};
use crate::timeline::{Entry, StreamScope};
use crate::watch::{
    Cursor, HistoryPlan, HistoryWatch, LogKeeper, Start, add_kept_logs, read_all, read_logs,
};

const LARGEST_RECORDING: usize = 64 << 20;
/// A namespace that is never quiet is recorded for this long after the command.
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);
/// How often the recording is looked at while its end is waited for.
const POLL: Duration = Duration::from_millis(100);

pub struct Recorder {
    cluster: Arc<Cluster>,
    pub began: Moment,
    histories: Vec<Arc<HistoryWatch>>,
    log_keeper: LogKeeper,
    pub masker: Masker,
    namespace: String,
    omissions: Vec<String>,
}

fn soon() -> Deadline {
    Instant::now() + Duration::from_secs(10)
}

/// A kind as kubectl takes it, or as `GROUP/VERSION/KIND`, which need not be installed yet.
fn resolve(word: &str, served: &[Arc<Resource>]) -> Result<(String, String), Diagnostic> {
    if let Some((api_version, kind)) = word.rsplit_once('/') {
        return Ok((api_version.to_owned(), kind.to_owned()));
    }
    let (name, group) = match word.split_once('.') {
        Some((name, group)) => (name, Some(group)),
        None => (word, None),
    };
    let is_it = |resource: &&Arc<Resource>| {
        [&resource.kind, &resource.plural]
            .into_iter()
            .chain(&resource.aliases)
            .any(|known| known.eq_ignore_ascii_case(name))
            && group.is_none_or(|group| group == resource.group())
    };
    served
        .iter()
        .find(is_it)
        .map(|resource| (resource.api_version.clone(), resource.kind.clone()))
        .ok_or_else(|| {
            Diagnostic::error(format!("the cluster has no kind `{word}`"))
                .help("for one that is yet to be installed, write GROUP/VERSION/KIND")
                .suggest(
                    word,
                    served
                        .iter()
                        .flat_map(|resource| [resource.kind.as_str(), &resource.plural]),
                )
        })
}

impl Recorder {
    /// With no `kinds`, every kind that has namespaces.
    pub async fn start(
        access: Access,
        namespace: &str,
        kinds: &[String],
    ) -> Result<Self, Diagnostic> {
        let masker = Masker::default();
        let cluster = connect("", access, &masker);
        let catalogue = cluster.catalogue(Age::Any, soon()).await;
        let served = catalogue
            .map_err(|error| {
                Diagnostic::error(format!("cannot learn the cluster's kinds: {error}"))
            })?
            .kinds;
        let mut wanted = kinds
            .iter()
            .map(|word| resolve(word, &served))
            .collect::<Result<Vec<_>, _>>()?;
        let all = served
            .iter()
            .filter(|resource| kinds.is_empty() && resource.namespaced && resource.allows("watch"));
        wanted.extend(all.map(|resource| (resource.api_version.clone(), resource.kind.clone())));
        wanted.sort();
        wanted.dedup();
        let began = Moment::now();
        let open = |(api_version, kind)| {
            let scope = StreamScope {
                cluster: String::new(),
                api_version,
                kind,
                namespace: Some(namespace.to_owned()),
            };
            let plan = HistoryPlan {
                cluster: cluster.clone(),
                scope,
                name: None,
                start: Start::Now,
                from: began,
                renewal: Duration::from_secs(60),
            };
            HistoryWatch::open(plan)
        };
        let mut histories = Vec::new();
        let mut omissions = Vec::new();
        let opened: Vec<_> = wanted.into_iter().map(open).collect();
        for (history, ready) in opened
            .iter()
            .zip(join_all(opened.iter().map(|history| history.ready(soon()))).await)
        {
            match ready {
                Ok(()) => histories.push(history.clone()),
                Err(why) => omissions.push(format!("{}: {why}", history.scope.kind)),
            }
        }
        if let Some(why) = omissions
            .first()
            .filter(|_| histories.is_empty() || !kinds.is_empty())
        {
            return Err(Diagnostic::error(format!("cannot watch {why}"))
                .help("name only kinds that you may list and watch"));
        }
        let mut log_keeper = LogKeeper::default();
        for history in &histories {
            log_keeper.follow(history, began);
        }
        Ok(Self {
            cluster,
            began,
            histories,
            log_keeper,
            masker,
            namespace: namespace.to_owned(),
            omissions,
        })
    }

    /// Waits until what has changed is final or quiet. Gives a note if it may not be over.
    pub async fn await_rest(&self, lifecycles: &Lifecycles) -> Option<Diagnostic> {
        let mut cursors: Vec<Cursor> = self.histories.iter().map(Cursor::at_start).collect();
        let mut activity = Activity::default();
        let began = Instant::now();
        let mut last_change = began;
        while last_change.elapsed() < activity.quiet_needed() {
            if began.elapsed() > LONGEST_WAIT {
                let message = format!("objects were still changing after {}", brief(LONGEST_WAIT));
                return Some(Diagnostic::note(message));
            }
            tokio::time::sleep(POLL).await;
            for entry in cursors.iter_mut().flat_map(Cursor::unread) {
                if let Entry::Version(version) = entry
                    && activity.add(version.change, &version.object, lifecycles)
                {
                    last_change = Instant::now();
                }
            }
        }
        let unfinished = activity.unfinished();
        if unfinished.is_empty() {
            return None;
        }
        Some(Diagnostic::note(format!(
            "nothing changed for {}, but not all is final: {}",
            brief(activity.quiet_needed()),
            unfinished.join(", ")
        )))
    }

    /// Ends the recording, and gives it with its secrets masked.
    pub async fn finish(self, mut about: About) -> Evidence {
        let Self {
            cluster,
            began,
            histories,
            log_keeper,
            masker,
            namespace,
            omissions,
        } = self;
        // The masker learns from the answer, and Secrets may not be among the recorded kinds.
        let secrets = Target::all(Resource::core("Secret"), Some(&namespace));
        let _ = cluster.read(&secrets, soon()).await;
        let read = histories.iter().map(async |history| {
            // One that fails leaves the stream to be completed by a list.
            let _ = history
                .catch_up(Instant::now() + Duration::from_secs(3))
                .await;
            read_all(history, began, soon()).await
        });
        let mut streams = Vec::new();
        about.omissions = omissions;
        for (history, stream) in histories.iter().zip(join_all(read).await) {
            match stream {
                Ok(stream) => streams.extend(stream),
                Err(error) => about
                    .omissions
                    .push(format!("{}: {error}", history.scope.kind)),
            }
        }
        trim(&mut streams, LARGEST_RECORDING);
        about.until = Moment::now();
        about.attempt.ended = about.until;
        let is_shown = |stream: &&crate::timeline::Stream| {
            !stream.entries.is_empty() && !stream.scope.is_events()
        };
        about.subjects = streams
            .iter()
            .filter(is_shown)
            .map(|stream| Subject {
                scope: stream.scope.clone(),
                ..Subject::default()
            })
            .collect();
        let lives = Lives::of(&streams);
        let pods = lives
            .iter()
            .filter(|life| life.last().kind() == "Pod" && !life.is_gone())
            .map(|life| (&*cluster, life.last()));
        let mut logs = read_logs(pods.collect(), soon(), &mut about.omissions).await;
        add_kept_logs(&mut logs, log_keeper.take(soon()).await);
        let mut evidence = Evidence {
            about,
            streams,
            logs,
        };
        masker.attempt(&mut evidence.about.attempt);
        evidence.mask(&masker);
        evidence
    }
}
