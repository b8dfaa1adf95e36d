//! The only user of `kube`: kubeconfigs, discovery, reads, writes and watches.
//!
//! Every call has a deadline, and rides out outages until then.

mod access;
mod deadline;
mod discovery;
mod error;
mod read;
mod request;
mod target;
mod transport;
mod tunnel;
mod watch;
mod write;

use std::sync::Arc;

use tokio::sync::{OnceCell, Semaphore};

use crate::value::Value;
pub use access::{Access, Overrides};
pub use deadline::{Deadline, LAST_READ, Margins, one_read_from_now};
pub use discovery::{Age, Resource};
pub use error::ApiError;
pub use read::Listing;
pub use request::{Backoff, Request};
pub use target::{Target, encode};
pub use tunnel::Executed;
pub use watch::{Watch, WatchEvent};
pub use write::{PatchKind, Removal, Write, was_created_by};

/// Is shown each object and list that the server sends, before anything else reads it.
pub type ResponseObserver = Arc<dyn Fn(&Value) + Send + Sync>;

/// The most requests that wait for one server's answer at a time, watches aside.
const IN_FLIGHT: usize = 48;

/// One API server, as one user. Nothing is sent until it is first used.
pub struct Cluster {
    name: String,
    access: Access,
    transport: OnceCell<transport::Transport>,
    in_flight: Semaphore,
    discovery: discovery::Cache,
    observer: ResponseObserver,
}

impl Cluster {
    /// `name` is the one under which it is registered, and empty for the default cluster.
    pub fn new(name: &str, access: Access) -> Arc<Self> {
        Self::observed(name, access, Arc::new(|_| {}))
    }

    pub fn observed(name: &str, access: Access, observer: ResponseObserver) -> Arc<Self> {
        Arc::new(Self {
            name: name.to_owned(),
            access,
            transport: OnceCell::new(),
            in_flight: Semaphore::new(IN_FLIGHT),
            discovery: discovery::Cache::default(),
            observer,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn access(&self) -> &Access {
        &self.access
    }
}
