//! Clusters made by the `kind` program.

use std::path::PathBuf;
use std::time::Duration;

use super::store::{Setup, Stored};
use super::{cannot, progress, run};
use crate::process::{self, Launch};
use crate::source::Diagnostic;

/// The variables that tell kind which container engine to use. A cluster can be deleted only
/// through its own.
const ENGINE: [&str; 4] = [
    "KIND_EXPERIMENTAL_PROVIDER",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "CONTAINER_HOST",
];
/// Long enough to pull or load a large image over a slow line.
const SLOW: Duration = Duration::from_secs(30 * 60);
const DELETION: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Debug, Default)]
pub struct KindOptions {
    /// `None` for kind's own.
    pub image: Option<String>,
    pub config: Option<PathBuf>,
    /// Images to copy from the container engine into the nodes.
    pub load: Vec<String>,
}

pub fn setup(options: &KindOptions) -> Result<Setup, Diagnostic> {
    let read = |path: &PathBuf| {
        std::fs::read_to_string(path).map_err(cannot(format!("read {}", path.display())))
    };
    let config = options.config.as_ref().map(read).transpose()?;
    if process::find("kind").is_none() {
        return Err(Diagnostic::error("--on kind needs the `kind` program, which is not on PATH")
            .help("install it from https://kind.sigs.k8s.io, or use --on local, which needs no Docker"));
    }
    let engine = ENGINE
        .iter()
        .filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?)))
        .collect();
    Ok(Setup::Kind {
        image: options.image.clone(),
        config,
        engine,
    })
}

pub async fn create(cluster: &Stored) -> Result<(), Diagnostic> {
    let _progress = progress::waiting(format!("Creating the kind cluster {}", cluster.record.name));
    let mut launch = with_kubeconfig(
        kind(cluster, &["create", "cluster", "--wait", "5m"]),
        cluster,
    );
    if let Setup::Kind { image, config, .. } = &cluster.record.setup {
        launch.args.extend(
            image
                .iter()
                .flat_map(|image| ["--image".to_owned(), image.clone()]),
        );
        // The text that was recorded is the text that is used, even if it came from a pipe.
        if let Some(config) = config {
            cluster.write("kind.yaml", config)?;
            launch.args.extend([
                "--config".to_owned(),
                cluster.folder.join("kind.yaml").display().to_string(),
            ]);
        }
    }
    run("create a kind cluster", &launch, SLOW).await.map(drop)
}

pub async fn load(cluster: &Stored, images: &[String]) -> Result<(), Diagnostic> {
    for image in images {
        let _progress = progress::waiting(format!("Loading {image}"));
        run(
            &format!("load the image {image}"),
            &kind(cluster, &["load", "docker-image", image]),
            SLOW,
        )
        .await?;
    }
    Ok(())
}

pub async fn delete(cluster: &Stored) -> Result<(), Diagnostic> {
    let what = format!("delete the kind cluster {}", cluster.record.name);
    run(&what, &deletion(cluster), DELETION).await.map(drop)
}

pub fn deletion(cluster: &Stored) -> Launch {
    with_kubeconfig(kind(cluster, &["delete", "cluster"]), cluster)
}

/// Without this flag, kind edits the user's kubeconfig.
fn with_kubeconfig(mut launch: Launch, cluster: &Stored) -> Launch {
    launch.args.extend([
        "--kubeconfig".to_owned(),
        cluster.kubeconfig().display().to_string(),
    ]);
    launch
}

fn kind(cluster: &Stored, args: &[&str]) -> Launch {
    let args = args
        .iter()
        .copied()
        .chain(["--name", &cluster.record.name])
        .map(str::to_owned)
        .collect();
    let env = match &cluster.record.setup {
        // These programs take an empty variable as one that is not set.
        Setup::Kind { engine, .. } => ENGINE
            .iter()
            .filter(|&&name| engine.contains_key(name) || std::env::var_os(name).is_some())
            .map(|&name| {
                (
                    name.to_owned(),
                    engine.get(name).cloned().unwrap_or_default().into(),
                )
            })
            .collect(),
        Setup::Local { .. } => Vec::new(),
    };
    Launch {
        program: "kind".into(),
        args,
        env,
        dir: PathBuf::new(),
    }
}
