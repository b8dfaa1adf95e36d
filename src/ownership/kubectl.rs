//! Commands that the user can paste to look at an object or to remove it.

use crate::cluster::{Cluster, Target};

/// A command for this cluster, whatever the user's current context is.
pub fn command(cluster: &Cluster, namespace: Option<&str>, arguments: &[&str]) -> String {
    let access = cluster.access();
    let mut words = vec!["kubectl"];
    if let [file] = &access.files[..]
        && let Some(file) = file.to_str()
    {
        words.extend(["--kubeconfig", file]);
    }
    if let Some(context) = &access.context {
        words.extend(["--context", context]);
    }
    if let Some(namespace) = namespace {
        words.extend(["--namespace", namespace]);
    }
    words.extend(arguments);
    shlex::try_join(words).unwrap_or_default()
}

/// Such as `kubectl delete deployment.apps web`, for a target with a name.
pub fn on_object(cluster: &Cluster, target: &Target, verb: &str, flags: &[&str]) -> String {
    let mut kind = target.resource.kind.to_lowercase();
    if !target.resource.group().is_empty() {
        kind = format!("{kind}.{}", target.resource.group());
    }
    let name = target.name.as_deref().unwrap_or_default();
    let arguments = [&[verb, kind.as_str(), name][..], flags].concat();
    command(cluster, target.namespace.as_deref(), &arguments)
}
