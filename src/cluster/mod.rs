//! The only user of `kube`: kubeconfigs, discovery, reads, writes and watches.
//!
//! Every call has a deadline, and rides out outages until then.

mod absence;
mod access;
mod credentials;
mod deadline;
mod discovery;
mod error;
mod json;
mod login;
mod overlay;
mod read;
mod relay;
mod request;
mod retry;
mod stores;
mod system;
mod target;
mod transport;
mod tunnel;
mod watch;
mod write;

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::value::Value;
pub use absence::Whereabouts;
pub use access::{Access, Overrides};
pub use deadline::{Deadline, LAST_READ, Margins, one_read_from_now};
pub use discovery::{Age, Resource};
pub use error::ApiError;
pub use overlay::is_own_group;
pub use overlay::{Overlay, WriteGuard};
pub use read::{Detail, Listing};
pub use relay::Relay;
pub use request::Request;
pub use retry::Backoff;
pub use target::{Target, encode};
pub use tunnel::Executed;
pub use watch::{Watch, WatchEvent};
pub use write::{PatchKind, Removal, Write, was_created_by};

/// Is shown each object and list that the server sends, before anything else reads it.
pub type ResponseObserver = Arc<dyn Fn(&Value) + Send + Sync>;

/// The most requests that wait for one server's answer at a time, watches aside.
const IN_FLIGHT: usize = 48;

/// One API server, as one user. Nothing is sent until it is first used.
#[derive(Clone)]
pub struct Cluster {
    name: String,
    access: Access,
    field_manager: String,
    login: login::LatestLogin,
    in_flight: Arc<Semaphore>,
    discovery: Arc<discovery::Cache>,
    observer: ResponseObserver,
    overlay: Option<Arc<dyn Overlay>>,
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
            field_manager: format!("kerf-{:08x}", fastrand::u32(..)),
            login: Arc::default(),
            in_flight: Arc::new(Semaphore::new(IN_FLIGHT)),
            discovery: Arc::default(),
            observer,
            overlay: None,
        })
    }

    /// As evidence stores it, so that of the default cluster is empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_default(&self) -> bool {
        self.name.is_empty()
    }

    pub fn access(&self) -> &Access {
        &self.access
    }
}
