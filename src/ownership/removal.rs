//! Waits for a deleted object to go, and says what holds it if it stays.

use std::sync::Arc;

use crate::cluster::{ApiError, Cluster, Deadline, Target};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::value::Value;
use crate::watch::{StateWatch, Update};

pub enum Stuck {
    /// As it was last seen.
    Lingering(Value),
    Unknown(ApiError),
}

/// Ends once there is no object of the target's name with this UID.
pub async fn await_gone(
    cluster: &Arc<Cluster>,
    target: &Target,
    object: Value,
    deadline: Deadline,
) -> Result<(), Stuck> {
    let mut state_watch = StateWatch::new(cluster, target.clone(), deadline);
    let mut last = object;
    while let Some(update) = state_watch.next().await.map_err(Stuck::Unknown)? {
        let standing = match update {
            Update::Snapshot(objects) => objects.into_iter().next(),
            Update::Changed(object) => Some(object),
            Update::Gone(_) => None,
        };
        match standing.filter(|standing| standing.uid() == last.uid()) {
            Some(standing) => last = standing,
            None => return Ok(()),
        }
    }
    Err(Stuck::Lingering(last))
}

impl Stuck {
    /// `after` is such as ` after 30s`.
    pub fn describe(&self, target: &Target, after: &str) -> Diagnostic {
        let object = match self {
            Self::Unknown(error) => {
                return Diagnostic::error(format!("cannot delete {target}: {error}"));
            }
            Self::Lingering(object) => object,
        };
        let finalizers: Vec<&str> = object["metadata"]["finalizers"]
            .items()
            .iter()
            .map(Value::text)
            .collect();
        let held = match &finalizers[..] {
            [] => String::new(),
            [only] => format!(": the finalizer {only} holds it"),
            several => format!(": the finalizers {} hold it", several.join(", ")),
        };
        // A Namespace says in its conditions what is left inside it.
        let conditions = object["status"]["conditions"]
            .items()
            .iter()
            .filter(|_| object.kind() == "Namespace");
        let contents = conditions.filter(|condition| condition["status"].text() == "True");
        Diagnostic::error(format!("{target} is still there{after}{held}"))
            .details(contents.map(|condition| condition["message"].text().to_owned()))
    }
}
