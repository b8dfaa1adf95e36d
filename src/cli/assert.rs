//! `kerf assert`: one file of assertions, against the cluster or against a file of objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::exit::{Exit, Problems};
use super::flags::kube::KubeFlags;
use super::flags::settings::Switch;
use super::{input, output};
use crate::check::{Query, Selection};
use crate::clock::parse_duration;
use crate::expr::{Bindings, Language};
use crate::mask::Masker;
use crate::object::KubeObject;
use crate::runner::{self, Options};
use crate::scope::DefaultCluster;
use crate::source::{Diagnostic, Source, Span};
use crate::spec::{Files, Suite};
use crate::timeline::checks::{Goal, Presence};
use crate::value::Value;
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
    let file = args.file.as_deref().or(args.path.as_deref());
    let trees = documents(file.unwrap_or(Path::new("-")))?;
    let failures = match &args.resource {
        Some(resource) => args.check_objects(&trees, &documents(resource)?)?,
        None => args.check_cluster(&trees)?,
    };
    if !failures.is_empty() {
        return Err(failures.into());
    }
    output::print("The assertions hold\n");
    Ok(Exit::Success)
}

impl Args {
    /// Each tree is an `assert` operation, which the runner carries out as it does a test's.
    fn check_cluster(&self, trees: &[Node]) -> Result<Vec<Diagnostic>, Problems> {
        let suite = Suite::of_assertions(trees, self.timeout)?;
        let access = self.kube.access(None)?;
        let options = Options::for_cluster(DefaultCluster::Lasting(Box::new(access)));
        super::block_on(async {
            Ok(runner::run_setup_alone(suite, options, &self.namespace).await)
        })
    }

    /// Objects in a file do not change, so there is nothing to wait for.
    fn check_objects(&self, trees: &[Node], objects: &[Node]) -> Result<Vec<Diagnostic>, Problems> {
        let bindings = Bindings::default().with("namespace", self.namespace.as_str().into());
        let objects: Vec<Value> = objects
            .iter()
            .map(|object| self.as_stored(object.to_value()))
            .collect();
        let mut failures = Vec::new();
        for tree in trees {
            let query = Query::compile(tree, true, Language::JmesPath, &bindings)?;
            let mut presence = Presence::new(query, &bindings, Goal::Present);
            let selected = match presence.selection() {
                Some(selection) => objects
                    .iter()
                    .filter(|object| self.is_selected(selection, object))
                    .cloned()
                    .collect(),
                None => vec![Value::Null],
            };
            presence.replace(selected);
            if !presence.holds() {
                failures.push(presence.failure("").or_at(&tree.span));
            }
        }
        let masker = Masker::default();
        for object in &objects {
            masker.learn(object);
        }
        Ok(failures
            .iter()
            .map(|failure| masker.diagnostic(failure))
            .collect())
    }

    /// With the namespace that it would get in a cluster.
    fn as_stored(&self, object: Value) -> Value {
        if self.clustered == Some(true) || object.namespace().is_some() {
            return object;
        }
        object.with(&["metadata", "namespace"], self.namespace.as_str())
    }

    /// A tree that names no namespace is about the file's objects, whatever namespace they have.
    fn is_selected(&self, selection: &Selection, object: &Value) -> bool {
        let is_in_namespace = self.clustered == Some(true)
            || selection
                .namespace
                .as_deref()
                .is_none_or(|namespace| object.namespace() == Some(namespace));
        is_in_namespace
            && object.api_version() == selection.api_version
            && object.kind() == selection.kind
            && selection.picks(object)
    }
}
