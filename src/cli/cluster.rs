//! `kerf cluster`: starts, lists and takes down the clusters that kerf keeps between runs.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::exit::{Exit, Problems};
use super::flags::provision::{On, ShapeFlags};
use super::output;
use crate::cluster::{Access, Cluster, Overrides};
use crate::node;
use crate::provision::{self, ClusterState, Provider, Stored};
use crate::source::Diagnostic;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Start a cluster and keep it, or find the one that is kept, and print shell lines that point
    /// at it
    Up {
        /// The kind of cluster
        #[arg(long, value_enum, default_value_t = Made::Local, value_name = "CLUSTER")]
        on: Made,
        #[command(flatten)]
        shape: ShapeFlags,
    },
    /// List the clusters that kerf has made
    List,
    /// Take down clusters that kerf has made
    Down {
        /// Their names [default: all that no run is using]
        names: Vec<String>,
        /// Only those of this kind
        #[arg(long, value_enum, value_name = "CLUSTER", conflicts_with = "names")]
        on: Option<Made>,
    },
    /// Play the node of a local cluster. kerf starts this itself, beside the control plane
    #[command(hide = true)]
    SimulateNode { kubeconfig: PathBuf },
}

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum Made {
    /// A kind cluster
    Kind,
    /// A control plane on this machine, with no nodes and no Docker
    Local,
}

pub fn run(args: Args) -> Result<Exit, Problems> {
    super::block_on(async {
        match args {
            Args::Up { on, shape } => up(on, &shape).await,
            Args::List => list().await,
            Args::Down { names, on } => down(&names, on).await,
            Args::SimulateNode { kubeconfig } => {
                let access = Access::read(&[kubeconfig], &Overrides::default())?;
                let Err(problem) = node::serve(Cluster::new("", access)).await;
                Err(problem.into())
            }
        }
    })
}

/// If a signal ends this early, the cluster's guard takes down what there is of it.
async fn up(made: Made, shape: &ShapeFlags) -> Result<Exit, Problems> {
    let on = match made {
        Made::Kind => On::Kind,
        Made::Local => On::Local,
    };
    let provided = provision::provide(&shape.request(on, true)?, &CancellationToken::new()).await?;
    for note in &provided.notes {
        output::tell(note);
    }
    let quoted = |value: &OsStr| {
        shlex::try_quote(&value.to_string_lossy())
            .unwrap_or_default()
            .into_owned()
    };
    let export = |name: &str, value: String| output::print(&format!("export {name}={value}\n"));
    if let Some(path) = &provided.kubeconfig {
        export("KUBECONFIG", quoted(path.as_os_str()));
    }
    for folder in &provided.tools {
        export("PATH", quoted(folder.as_os_str()) + ":\"$PATH\"");
    }
    for (name, value) in &provided.env {
        export(name, quoted(value));
    }
    provided.release().await?;
    Ok(Exit::Success)
}

/// The clusters whose records can be read. The others are warned of, and left alone.
pub fn stored() -> Result<Vec<Stored>, Diagnostic> {
    let warn = |problem: Diagnostic| output::tell(&Diagnostic::warning(&problem.message));
    Ok(provision::all()?
        .into_iter()
        .filter_map(|cluster| cluster.map_err(warn).ok())
        .collect())
}

async fn list() -> Result<Exit, Problems> {
    let clusters = stored()?;
    if clusters.is_empty() {
        output::tell(
            &Diagnostic::note("kerf has no clusters").help("`kerf cluster up` starts one"),
        );
        return Ok(Exit::Success);
    }
    let row = |[name, on, state, age, path]: [&str; 5]| {
        output::print(&format!("{name:21}{on:7}{state:11}{age:9}{path}\n"))
    };
    row(["NAME", "ON", "STATE", "AGE", "KUBECONFIG"]);
    let states = futures::future::join_all(clusters.iter().map(Stored::state)).await;
    for (cluster, state) in clusters.iter().zip(states) {
        let state = match state {
            ClusterState::InUse => "in-use",
            ClusterState::Running => "running",
            ClusterState::Stopped => "stopped",
            ClusterState::Abandoned => "abandoned",
        };
        let seconds = jiff::Timestamp::now()
            .duration_since(cluster.record.created)
            .as_secs()
            .max(1);
        let age = crate::clock::brief(Duration::from_secs(seconds.cast_unsigned()));
        let path = cluster.kubeconfig().display().to_string();
        row([
            &cluster.record.name,
            cluster.record.setup.provider().name(),
            state,
            &age,
            &path,
        ]);
    }
    Ok(Exit::Success)
}

async fn down(names: &[String], on: Option<Made>) -> Result<Exit, Problems> {
    let clusters = stored()?;
    let known = || clusters.iter().map(|cluster| cluster.record.name.as_str());
    let unknown = names
        .iter()
        .filter(|&name| !known().any(|known| known == name))
        .map(|name| {
            Diagnostic::error(format!("kerf has made no cluster called `{name}`"))
                .help("`kerf cluster list` shows those that it has")
                .suggest(name, known())
        });
    let mut problems: Vec<Diagnostic> = unknown.collect();
    let provider = on.map(|made| match made {
        Made::Kind => Provider::Kind,
        Made::Local => Provider::Local,
    });
    for cluster in &clusters {
        let name = &cluster.record.name;
        let is_chosen = match provider {
            Some(provider) => cluster.record.setup.provider() == provider,
            None => names.is_empty() || names.contains(name),
        };
        if is_chosen && names.is_empty() && cluster.is_in_use() {
            output::tell(&Diagnostic::note(format!(
                "leaving {name}, which a running kerf is using"
            )));
        } else if is_chosen {
            match provision::remove(cluster).await {
                Ok(()) => output::print(&format!("Took down {name}\n")),
                Err(problem) => problems.push(problem),
            }
        }
    }
    if problems.is_empty() {
        Ok(Exit::Success)
    } else {
        Err(problems.into())
    }
}
