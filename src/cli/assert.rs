//! `kerf assert`: one file of assertions, against the cluster or against a file of objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::exit::{Exit, Problems};
use super::flags::kube::KubeFlags;
use super::flags::settings::Switch;
use super::{input, output};
use crate::check::{Query, Selection};
use crate::clock::{brief, parse_duration};
use crate::expr::{Bindings, Language};
use crate::mask::Masker;
use crate::object::KubeObject;
use crate::scope::{bind_cluster, connect};
use crate::source::{Diagnostic, Source, Span};
use crate::spec::Files;
use crate::timeline::checks::{Goal, Presence};
use crate::value::Value;
use crate::watch::PresenceWatch;
use crate::yaml::Node;

#[derive(clap::Args)]
pub struct Args {
    /// The assertions
    #[arg(
        value_name = "FILE",
        required_unless_present = "file",
        conflicts_with = "file"
    )]
    path: Option<PathBuf>,
    /// The same, or - for standard input
    #[arg(long, short, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Check the objects in this file, and use no cluster
    #[arg(long, short, value_name = "FILE")]
    resource: Option<PathBuf>,
    /// The objects in --resource have no namespace
    #[arg(long, switch = ())]
    clustered: Option<bool>,
    /// The namespace of objects that name none
    #[arg(long, value_name = "NAME", default_value = "default")]
    namespace: String,
    /// How long to wait for each assertion
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = parse_duration)]
    timeout: Duration,
    /// Use no colours, as does setting NO_COLOR
    #[arg(long, switch = ())]
    no_color: Option<bool>,
    #[command(flatten)]
    kube: KubeFlags,
}

fn documents(file: &Path) -> Result<Arc<[Node]>, Diagnostic> {
    let files = Files::default();
    let name = file.to_string_lossy();
    if file == Path::new("-") || file.exists() {
        return files.objects(&input::read(file)?);
    }
    files.load(
        Path::new(""),
        &name,
        &Span::new(&Source::new("<arguments>", &*name), 0..name.len()),
    )
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    output::choose_colour(args.no_color == Some(true));
    let trees = documents(
        args.file
            .as_deref()
            .or(args.path.as_deref())
            .unwrap_or(Path::new("-")),
    )?;
    let masker = Masker::default();
    let mut bindings = Bindings::default().with("namespace", args.namespace.as_str().into());
    let objects = args.resource.as_deref().map(documents).transpose()?;
    let cluster = if objects.is_none() {
        Some(connect("", args.kube.access(None)?, &masker))
    } else {
        None
    };
    if let Some(cluster) = &cluster {
        bindings = bind_cluster(&bindings, cluster.clone());
    }
    super::block_on(async {
        let mut failures = Vec::new();
        for tree in trees.iter() {
            let mut presence = Presence::new(
                Query::compile(tree, true, Language::JmesPath, &bindings)?,
                &bindings,
                Goal::Present,
            );
            let failure = match (&objects, presence.selection().cloned()) {
                (Some(objects), Some(selection)) => {
                    presence.replace(
                        objects
                            .iter()
                            .filter_map(|object| args.pick(&selection, object.to_value()))
                            .collect(),
                    );
                    (!presence.holds()).then(|| presence.failure(""))
                }
                (_, selection) => {
                    let presence_watch = PresenceWatch::new(
                        cluster.clone().zip(selection),
                        &args.namespace,
                        Instant::now() + args.timeout,
                    );
                    wait(presence_watch, &mut presence, args.timeout).await
                }
            };
            failures.extend(failure.map(|failure| masker.diagnostic(&failure.or_at(&tree.span))));
        }
        if !failures.is_empty() {
            return Err(failures.into());
        }
        output::print("The assertions hold\n");
        Ok(Exit::Success)
    })
}

async fn wait(
    mut presence_watch: PresenceWatch,
    presence: &mut Presence,
    timeout: Duration,
) -> Option<Diagnostic> {
    loop {
        match presence_watch.advance(&mut [presence]).await {
            Ok(_) if presence.holds() => return None,
            Ok(true) => {}
            Ok(false) => {
                return Some(
                    presence.failure(
                        &presence
                            .selection()
                            .map(|_| format!(" after {}", brief(timeout)))
                            .unwrap_or_default(),
                    ),
                );
            }
            Err(error) => {
                return Some(Diagnostic::error(format!(
                    "cannot read the cluster: {error}"
                )));
            }
        }
    }
}

impl Args {
    /// The object as it would be in the cluster, if it is selected.
    fn pick(&self, selection: &Selection, object: Value) -> Option<Value> {
        let has_namespace = self.clustered != Some(true);
        let object = if has_namespace && object.namespace().is_none() {
            object.with(&["metadata", "namespace"], self.namespace.as_str())
        } else {
            object
        };
        let is_there = !has_namespace
            || object.namespace() == Some(selection.namespace.as_ref().unwrap_or(&self.namespace));
        (is_there
            && (object.api_version(), object.kind()) == (&selection.api_version, &selection.kind)
            && selection.picks(&object))
        .then_some(object)
    }
}
