//! Clusters made by the `kind` program.

use std::path::PathBuf;
use std::time::Duration;

use regex::Regex;
use tokio::time::Instant;

use super::store::{Setup, Stored};
use super::{Kubernetes, cannot, progress, run};
use crate::cluster::{Resource, Target};
use crate::object::KubeObject;
use crate::process::{self, Launch};
use crate::source::Diagnostic;
use crate::value::Value;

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

/// The node images of kind 0.33, by minor version.
const IMAGES: [(u64, &str); 4] = [
    (
        34,
        "v1.34.11@sha256:44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d",
    ),
    (
        35,
        "v1.35.8@sha256:07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0",
    ),
    (
        36,
        "v1.36.4@sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed",
    ),
    (
        37,
        "v1.37.0@sha256:a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5",
    ),
];

#[derive(Clone, Debug, Default)]
pub struct KindOptions {
    /// `None` for kind's own.
    pub image: Option<String>,
    pub config: Option<PathBuf>,
    /// Images to copy from the container engine into the nodes.
    pub load: Vec<String>,
}

impl KindOptions {
    /// The published node image of this version.
    pub fn image_of(kubernetes: Kubernetes) -> Result<String, Diagnostic> {
        if kubernetes.patch.is_some() {
            return Ok(format!("kindest/node:v{kubernetes}"));
        }
        match IMAGES.iter().find(|(minor, _)| *minor == kubernetes.minor) {
            Some((_, tag)) => Ok(format!("kindest/node:{tag}")),
            None => Err(Diagnostic::error(format!(
                "kerf does not know kind's image of Kubernetes {kubernetes}"
            ))
            .help(format!(
                "give the whole version that kind's release notes list, as in --kubernetes {kubernetes}.0"
            ))),
        }
    }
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

pub async fn create(cluster: &Stored, notes: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
    let _progress = progress::waiting(format!("Creating the kind cluster {}", cluster.record.name));
    let mut launch = with_kubeconfig(kind(cluster, &["create", "cluster"]), cluster);
    let mut has_network = true;
    if let Setup::Kind { image, config, .. } = &cluster.record.setup {
        if let Some(image) = image {
            launch.args.extend(["--image".to_owned(), image.clone()]);
        }
        // The text that was recorded is the text that is used, even if it came from a pipe.
        if let Some(config) = config {
            cluster.write("kind.yaml", config)?;
            let path = cluster.folder.join("kind.yaml").display().to_string();
            launch.args.extend(["--config".to_owned(), path]);
            has_network = !disables_default_network(config);
        }
    }
    // With no network plugin, no node becomes ready until the tests' `setup` has installed one.
    if has_network {
        launch.args.extend(["--wait".to_owned(), "5m".to_owned()]);
    }
    run("create a kind cluster", &launch, SLOW).await?;
    if has_network {
        notes.extend(unready_control_plane(cluster).await?);
    }
    Ok(())
}

fn disables_default_network(config: &str) -> bool {
    let setting = Regex::new(r#"(?m)^[^#\n]*\bdisableDefaultCNI"?\s*:\s*(?i:true|yes|on)\b"#);
    setting.is_ok_and(|setting| setting.is_match(config))
}

/// A warning for each control plane node that is not ready, since kind exits with 0 even then.
async fn unready_control_plane(cluster: &Stored) -> Result<Vec<Diagnostic>, Diagnostic> {
    let target = Target {
        labels: Some("node-role.kubernetes.io/control-plane".to_owned()),
        ..Target::all(Resource::core("Node"), None)
    };
    let deadline = Instant::now() + Duration::from_secs(60);
    let nodes = cluster.connect()?.list(&target, deadline).await;
    let nodes = nodes.map_err(cannot("read the nodes of the new kind cluster"))?;
    let warning = |node: &Value| {
        let mut conditions = node["status"]["conditions"].items().iter();
        let unready = conditions.find(|condition| {
            condition["type"].text() == "Ready" && condition["status"].text() != "True"
        })?;
        let message = format!("kind gave up waiting for {} to be ready", node.title());
        Some(Diagnostic::warning(message).detail(unready["message"].text()))
    };
    Ok(nodes.items.iter().filter_map(warning).collect())
}

pub async fn load(cluster: &Stored, images: &[String]) -> Result<(), Diagnostic> {
    let engine = engine(cluster);
    for image in images {
        let _progress = progress::waiting(format!("Loading {image}"));
        let what = format!("load the image {image}");
        // This way skips an image that the nodes have. But it knows only Docker, and fails for a
        // pulled image in the containerd store, which lacks the layers of the other platforms.
        let direct = kind(cluster, &["load", "docker-image", image]);
        if engine != "docker" || run(&what, &direct, SLOW).await.is_err() {
            load_through_archive(cluster, engine, image, &what).await?;
        }
    }
    Ok(())
}

async fn load_through_archive(
    cluster: &Stored,
    engine: &str,
    image: &str,
    what: &str,
) -> Result<(), Diagnostic> {
    let archive = tempfile::Builder::new()
        .suffix(".tar")
        .tempfile_in(&cluster.folder)
        .map_err(cannot(what))?;
    let path = archive.path().display().to_string();
    let mut save = on_engine(cluster, engine, &["save", "--output", &path, image]);
    if engine == "docker" {
        let format = "{{.Os}}/{{.Architecture}}";
        let inspect = on_engine(
            cluster,
            engine,
            &["image", "inspect", "--format", format, image],
        );
        let platform = run(what, &inspect, SLOW).await?;
        save.args
            .insert(1, format!("--platform={}", platform.trim()));
    }
    run(what, &save, SLOW).await?;
    let load = kind(cluster, &["load", "image-archive", &path]);
    run(what, &load, SLOW).await.map(drop)
}

/// The program of the cluster's container engine, chosen as kind chooses it.
fn engine(cluster: &Stored) -> &str {
    if let Setup::Kind { engine, .. } = &cluster.record.setup
        && let Some(named) = engine.get("KIND_EXPERIMENTAL_PROVIDER")
        && !named.is_empty()
    {
        return named;
    }
    ["docker", "nerdctl", "podman"]
        .into_iter()
        .find(|name| process::find(name).is_some())
        .unwrap_or("docker")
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
    let args = [args, &["--name", &cluster.record.name]].concat();
    on_engine(cluster, "kind", &args)
}

/// A program that talks to the container engine in which the cluster was made.
fn on_engine(cluster: &Stored, program: &str, args: &[&str]) -> Launch {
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
        program: program.to_owned(),
        args: args.iter().map(|&arg| arg.to_owned()).collect(),
        env,
        dir: PathBuf::new(),
    }
}
