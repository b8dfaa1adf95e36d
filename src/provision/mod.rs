//! Gets a cluster: the current context, kind, or a local control plane.
//!
//! Each cluster that kerf makes has a folder in the `store`. Only such a cluster is ever deleted,
//! and the user's kubeconfig is never written.

mod guard;
mod kind;
mod local;
mod namespaces;
mod programs;
mod progress;
mod store;
mod version;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::cluster::Cluster;
use crate::process::{self, Ending, Launch};
use crate::source::Diagnostic;
use crate::spec::LocalNodes;
use guard::Guard;
pub use kind::KindOptions;
pub use local::LocalOptions;
pub use namespaces::QuickRemoval;
pub use store::{ClusterState, Provider, Stored, all};
use store::{Lease, Setup};
pub use version::Kubernetes;

#[derive(Clone, Debug, Default)]
pub enum Request {
    #[default]
    Current,
    Kind {
        options: KindOptions,
        keep: bool,
    },
    Local {
        options: LocalOptions,
        keep: bool,
    },
}

impl Request {
    /// Takes the configuration's `nodes`, which holds for a local cluster unless a flag says
    /// otherwise.
    pub fn with_configured(mut self, nodes: Option<LocalNodes>) -> Self {
        if let Self::Local { options, .. } = &mut self {
            options.nodes = options.nodes.or(nodes);
        }
        self
    }
}

/// Whether kerf started this control plane, for this run or to be kept. Its kubeconfig tells,
/// wherever that has been copied or merged.
pub fn is_local(cluster: &Cluster) -> bool {
    let access = cluster.access();
    let context = access.context.as_deref().unwrap_or_default();
    let has_own_name = context
        .strip_prefix(&Provider::Local.prefix())
        .is_some_and(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
    has_own_name && access.server().starts_with("https://127.0.0.1:")
}

/// A cluster to run on. One that is dropped without `release` is taken down in the background.
#[derive(Debug, Default)]
pub struct Provided {
    /// `None` for the user's own.
    pub kubeconfig: Option<PathBuf>,
    /// Folders to put first on scripts' PATH.
    pub tools: Vec<PathBuf>,
    /// Variables for scripts.
    pub env: Vec<(String, OsString)>,
    /// To be shown before the run.
    pub notes: Vec<Diagnostic>,
    held: Option<Held>,
    /// What kerf does in place of missing controllers.
    chores: JoinSet<()>,
}

#[derive(Debug)]
struct Held {
    cluster: Stored,
    _lease: Lease,
    /// `None` for a cluster that is kept.
    guard: Option<Guard>,
}

/// Makes the cluster, or finds one that was kept with the same settings.
pub async fn provide(request: &Request, stop: &CancellationToken) -> Result<Provided, Diagnostic> {
    let (setup, keep) = match request {
        Request::Current => return Ok(Provided::default()),
        Request::Kind { options, keep } => (kind::setup(options)?, *keep),
        Request::Local { options, keep } => (local::setup(options), *keep),
    };
    let mut provided = Provided::default();
    let prepared = tokio::select! {
        prepared = provided.prepare(request, setup, keep) => prepared,
        () = stop.cancelled() => Err(Diagnostic::error("interrupted before the cluster was ready")),
    };
    match prepared {
        Ok(()) => Ok(provided),
        Err(problem) => match provided.release().await {
            Ok(()) => Err(problem),
            Err(also) => Err(problem.detail(also.to_string())),
        },
    }
}

impl Provided {
    /// Whether it is taken down after the run.
    pub fn is_disposable(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.guard.is_some())
    }

    /// Takes the cluster down, unless it is kept or the user's own.
    pub async fn release(self) -> Result<(), Diagnostic> {
        let Some(Held {
            cluster,
            guard: Some(guard),
            _lease,
        }) = self.held
        else {
            return Ok(());
        };
        let removed = take_down(&cluster).await;
        guard.dismiss();
        removed
    }

    async fn prepare(
        &mut self,
        request: &Request,
        setup: Setup,
        keep: bool,
    ) -> Result<(), Diagnostic> {
        // Runs that start together and want a kept cluster make one between them.
        let _turn = if keep {
            Some(store::take_turn(setup.provider()).await?)
        } else {
            None
        };
        let cluster = match reusable(&setup, &mut self.notes).await? {
            Some(held) => self.held.insert(held).cluster.clone(),
            None => self.create(request, setup, keep).await?,
        };
        self.kubeconfig = Some(cluster.kubeconfig());
        if let Request::Kind { options, .. } = request {
            kind::load(&cluster, &options.load).await?;
            let name = cluster.record.name;
            self.env.push(("KIND_CLUSTER_NAME".into(), name.into()));
            return Ok(());
        }
        self.tools.push(local::tools(&cluster));
        if !local::has_controllers(&cluster) {
            self.notes.push(local::without_controllers());
            let chore = namespaces::stand_in_for_controller(cluster.connect()?);
            self.chores.spawn(chore);
        }
        Ok(())
    }

    /// The cluster is held from the start, so that `release` takes down what there is of it.
    async fn create(
        &mut self,
        request: &Request,
        setup: Setup,
        keep: bool,
    ) -> Result<Stored, Diagnostic> {
        let (cluster, lease) = Stored::create(setup)?;
        let Held { cluster, guard, .. } = self.held.insert(Held {
            cluster,
            _lease: lease,
            guard: None,
        });
        if let Request::Local { options, .. } = request {
            let guard = guard.insert(Guard::post(&cluster.folder, None)?);
            local::start(cluster, options, guard, &mut self.notes).await?;
        } else {
            let deletion = kind::deletion(cluster);
            *guard = Some(Guard::post(&cluster.folder, Some(&deletion))?);
            kind::create(cluster, &mut self.notes).await?;
        }
        if keep {
            cluster.record.kept = true;
            cluster.save()?;
            if let Some(guard) = guard.take() {
                guard.dismiss();
            }
            self.notes.push(kept_note("keeping", cluster));
        }
        Ok(cluster.clone())
    }
}

/// A kept cluster with this setup that still answers. Those that have stopped are cleared away.
async fn reusable(setup: &Setup, notes: &mut Vec<Diagnostic>) -> Result<Option<Held>, Diagnostic> {
    let kept = all()?
        .into_iter()
        .flatten()
        .filter(|cluster| cluster.record.kept);
    let (same, others): (Vec<_>, Vec<_>) = kept.partition(|cluster| cluster.record.setup == *setup);
    for cluster in same {
        let Some(lease) = cluster.lease().await? else {
            continue;
        };
        if cluster.answers().await {
            notes.push(kept_note("reusing", &cluster));
            return Ok(Some(Held {
                cluster,
                _lease: lease,
                guard: None,
            }));
        }
        drop(lease);
        let name = &cluster.record.name;
        let note = Diagnostic::note(format!(
            "the kept cluster {name} has stopped, so a new one takes its place"
        ));
        notes.push(match remove(&cluster).await {
            Ok(()) => note,
            Err(problem) => note.detail(problem.to_string()),
        });
    }
    for other in others
        .iter()
        .filter(|other| other.record.setup.provider() == setup.provider())
    {
        let name = &other.record.name;
        notes.push(Diagnostic::note(format!(
            "the kept cluster {name} has other settings, so it is not reused"
        )));
    }
    Ok(None)
}

fn kept_note(doing: &str, cluster: &Stored) -> Diagnostic {
    let name = &cluster.record.name;
    Diagnostic::note(format!(
        "{doing} the cluster {name}, which runs until `kerf cluster down {name}`"
    ))
    .detail(format!("kubeconfig: {}", cluster.kubeconfig().display()))
}

/// Takes down a cluster that no run is using.
pub async fn remove(cluster: &Stored) -> Result<(), Diagnostic> {
    let _exclusive = cluster.seize()?.ok_or_else(|| {
        Diagnostic::error(format!(
            "the cluster {} is in use by a running kerf",
            cluster.record.name
        ))
        .help("wait for that run to end, or interrupt it")
    })?;
    take_down(cluster).await
}

async fn take_down(cluster: &Stored) -> Result<(), Diagnostic> {
    let stopped = match cluster.record.setup.provider() {
        Provider::Kind => kind::delete(cluster).await,
        Provider::Local => local::stop(cluster).await,
    };
    stopped.map_err(|problem| {
        problem.help(format!(
            "try again with `kerf cluster down {}`",
            cluster.record.name
        ))
    })?;
    cluster.forget()
}

/// Runs a program to its end and gives what it printed. The error says that kerf cannot do `what`,
/// and why.
async fn run(what: &str, launch: &Launch, timeout: Duration) -> Result<String, Diagnostic> {
    let finished = process::run(launch, timeout, &CancellationToken::new()).await;
    let why = match finished.ending {
        Ending::Exited(0) => return Ok(finished.stdout.text),
        Ending::Exited(code) => format!("exited with status {code}"),
        Ending::Signalled(signal) => format!("was ended by signal {signal}"),
        Ending::TimedOut | Ending::Stopped => {
            format!("did not end within {}", crate::clock::brief(timeout))
        }
        Ending::NotStarted(error) => format!("did not start: {error}"),
    };
    let output = format!("{}\n{}", finished.stdout.text, finished.stderr.text);
    Err(
        Diagnostic::error(format!("cannot {what}: {} {why}", launch.program))
            .details(last_lines(&output)),
    )
}

/// The end of a program's output, where the reason for its failure is.
fn last_lines(output: &str) -> Vec<String> {
    let lines: Vec<&str> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    lines[lines.len().saturating_sub(15)..]
        .iter()
        .map(|line| line.chars().take(400).collect())
        .collect()
}

/// Turns an error into "cannot do this: why".
fn cannot<E: std::fmt::Display>(what: impl std::fmt::Display) -> impl FnOnce(E) -> Diagnostic {
    move |error| Diagnostic::error(format!("cannot {what}: {error}"))
}
