//! The rules that the random histories do not reach, one at a time.

mod leftovers;
mod presence;
mod sequence;
mod transition;
mod wait;
mod window;

use std::time::Duration;

use super::truth::{gap, version};
use super::{action, at, env, node, tree};
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::source::Diagnostic;
use crate::spec::{Action, Lifecycles};
use crate::timeline::checks::*;
use crate::timeline::{Entry, StreamScope, Version};
use crate::value::{Value, value};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Held,
    Broken,
    Undecided,
}
use Verdict::{Broken, Held, Undecided};

fn verdict_of(outcome: Result<(), Diagnostic>) -> Verdict {
    match outcome {
        Ok(()) => Held,
        Err(failure) if failure.is_undecided() => Undecided,
        Err(_) => Broken,
    }
}

/// A ConfigMap whose UID is its name.
fn object(name: &str, state: &str, revision: usize) -> Value {
    let metadata = value!({"uid": name, "resourceVersion": revision.to_string()});
    tree(Some(name), Some(state)).merged(&value!({"metadata": metadata}))
}

/// Its revision is its second.
fn write(second: usize, change: Change, name: &str, state: &str) -> Entry {
    version(second, change, &object(name, state, second))
}

fn domain(api_version: &str, kind: &str, is_aggregated: bool) -> RevisionDomain {
    let scope = StreamScope {
        api_version: api_version.into(),
        kind: kind.into(),
        ..StreamScope::default()
    };
    RevisionDomain::of(&scope, is_aggregated)
}

#[test]
fn only_kinds_in_the_main_store_share_their_revisions() {
    let main = domain("v1", "Pod", false);
    assert_eq!(main, domain("apps/v1", "Deployment", false));
    assert_ne!(main, domain("v1", "Event", false));
    assert_ne!(main, domain("metrics.k8s.io/v1", "PodMetrics", true));
    assert_ne!(main, domain("kerf/v1alpha1", "Request", false));
}
