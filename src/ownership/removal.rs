//! Waits for a deleted object to go, and says what holds it if it stays.

use std::sync::Arc;

use futures::future::join_all;

use super::kubectl;
use crate::cluster::{Age, ApiError, Cluster, Deadline, Target, one_read_from_now};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::value::Value;
use crate::watch::View;

const MOST_COMMANDS: usize = 10;

pub enum Stuck {
    Lingering {
        /// As it was last seen.
        object: Value,
        /// Commands that let it go.
        remedy: Vec<String>,
    },
    Unknown(ApiError),
}

/// Ends once there is no object of the target's name with this UID.
pub async fn await_gone(
    cluster: &Arc<Cluster>,
    target: &Target,
    object: Value,
    deadline: Deadline,
) -> Result<(), Stuck> {
    let mut view = View::new(cluster, target.clone(), deadline);
    let mut last = object;
    while view.next().await.map_err(Stuck::Unknown)?.is_some() {
        let standing = view.objects().find(|standing| standing.uid() == last.uid());
        match standing {
            Some(standing) => last = standing.clone(),
            None => return Ok(()),
        }
    }
    Err(Stuck::Lingering {
        remedy: remedy(cluster, target, &last).await,
        object: last,
    })
}

fn finalizers(object: &Value) -> Vec<&str> {
    let listed = object["metadata"]["finalizers"].items();
    listed.iter().map(Value::text).collect()
}

fn is_held(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null() && !finalizers(object).is_empty()
}

/// The commands that remove the finalizers which hold a deleted object. A namespace is also held by
/// those of its contents.
pub(super) async fn remedy(cluster: &Cluster, target: &Target, object: &Value) -> Vec<String> {
    let mut held = Vec::new();
    if object.kind() == "Namespace" && !object["metadata"]["deletionTimestamp"].is_null() {
        held = held_in(cluster, object.name()).await;
    }
    if is_held(object) {
        held.push(target.clone());
    }
    let flags = [
        "--type",
        "merge",
        "-p",
        r#"{"metadata":{"finalizers":null}}"#,
    ];
    held.iter()
        .take(MOST_COMMANDS)
        .map(|target| kubectl::on_object(cluster, target, "patch", &flags))
        .collect()
}

/// This serves only a hint, so a kind that cannot be read in a moment is left out.
async fn held_in(cluster: &Cluster, namespace: &str) -> Vec<Target> {
    let catalogue = cluster.catalogue(Age::Any, one_read_from_now()).await;
    let kinds = catalogue.unwrap_or_default().kinds;
    let deadline = one_read_from_now();
    let lists = kinds
        .into_iter()
        .filter(|kind| kind.namespaced)
        .map(|kind| async move {
            let all = Target::all(kind.clone(), Some(namespace));
            let objects = cluster.read(&all, deadline).await.unwrap_or_default();
            let held = objects.iter().filter(|object| is_held(object));
            held.map(|object| Target::of(kind.clone(), object))
                .collect::<Vec<_>>()
        });
    join_all(lists).await.concat()
}

/// The help for objects that finalizers hold.
pub(super) fn advice(remedy: &[String]) -> String {
    format!(
        "a finalizer is for its controller to remove. If that is gone for good, run:\n  {}",
        remedy.join("\n  ")
    )
}

impl Stuck {
    /// `after` is such as ` after 30s`.
    pub fn describe(&self, target: &Target, after: &str) -> Diagnostic {
        let (object, remedy) = match self {
            Self::Unknown(error) => {
                return Diagnostic::error(format!("cannot delete {target}: {error}"));
            }
            Self::Lingering { object, remedy } => (object, remedy),
        };
        let held = match &finalizers(object)[..] {
            [] => String::new(),
            [only] => format!(": the finalizer {only} holds it"),
            several => format!(": the finalizers {} hold it", several.join(", ")),
        };
        let mut failure = Diagnostic::error(format!("{target} is still there{after}{held}"));
        if object.kind() == "Namespace" {
            // A Namespace says in its conditions what is left inside it.
            for condition in object["status"]["conditions"].items() {
                if condition["status"].text() == "True" {
                    failure = failure.detail(condition["message"].text());
                }
            }
        }
        if remedy.is_empty() {
            failure
        } else {
            failure.help(advice(remedy))
        }
    }
}
