//! How an attempt differs from its test as that is written: `kerf explore` adds a fault, changes the
//! time limits, and looks at the cluster before cleanup.

use std::sync::Arc;

use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::cluster::{Cluster, Target};
use crate::event::Attempt;
use crate::operator::AttemptOperators;
use crate::scope::Patience;
use crate::source::Diagnostic;
use crate::spec::Fault;

#[derive(Clone, Default)]
pub struct Variant {
    /// Unlike the test's own faults, it may go unfired without failing the attempt.
    pub fault: Option<Fault>,
    pub patience: Option<Patience>,
    pub examiner: Option<Arc<dyn Examine>>,
}

pub trait Examine: Send + Sync {
    /// It is called after the last step that runs, whether or not the attempt has failed or
    /// been told to stop.
    fn examine<'a>(
        &'a self,
        scene: Scene<'a>,
        stop: &'a CancellationToken,
    ) -> BoxFuture<'a, Option<Objection>>;
}

pub struct Scene<'a> {
    /// As far as it has come.
    pub attempt: &'a Attempt,
    pub view: &'a Arc<AttemptOperators>,
}

/// Fails an attempt whose steps passed.
pub struct Objection {
    pub failure: Diagnostic,
    pub cluster: Arc<Cluster>,
    /// The objects that it is about, for the evidence.
    pub subjects: Vec<Target>,
}
