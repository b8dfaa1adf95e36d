//! What the attempts at one test share, so that a retry is not excused what an earlier attempt leaked.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use crate::cluster::Cluster;
use crate::sync::locked;
use crate::watch::CensusError;

/// The UIDs of all the objects that a cluster had when the test's first attempt began.
pub type Baseline = Result<Arc<HashSet<String>>, CensusError>;

/// Clones share their contents.
#[derive(Clone, Default)]
pub struct EarlierAttempts(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// By cluster.
    baselines: HashMap<String, Baseline>,
    namespaces: Vec<String>,
    created: HashSet<String>,
}

impl EarlierAttempts {
    pub fn baseline(&self, cluster: &Cluster) -> Option<Baseline> {
        locked(&self.0).baselines.get(cluster.name()).cloned()
    }

    pub fn set_baseline(&self, cluster: &Cluster, baseline: Baseline) {
        locked(&self.0)
            .baselines
            .insert(cluster.name().to_owned(), baseline);
    }

    /// Notes what kerf itself made for an attempt, which `--keep-failed` may leave in place.
    pub fn add(&self, namespace: Option<&str>, created: &HashSet<String>) {
        let mut contents = locked(&self.0);
        contents.namespaces.extend(namespace.map(str::to_owned));
        contents.created.extend(created.iter().cloned());
    }

    pub fn namespaces(&self) -> Vec<String> {
        locked(&self.0).namespaces.clone()
    }

    /// The UIDs of what their `apply` and `create` made.
    pub fn created(&self) -> HashSet<String> {
        locked(&self.0).created.clone()
    }
}
