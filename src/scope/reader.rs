//! Lets expressions, which are not asynchronous, read a cluster.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::clusters::Clusters;
use crate::cluster::{ApiError, Cluster, Deadline, Target, one_read_from_now};
use crate::expr::{Bindings, ClusterReader, ReadError};
use crate::source::Diagnostic;
use crate::value::{Value, value};

/// The time for one read outside an operation, and the most for one inside.
const LONGEST_READ: Duration = Duration::from_secs(10);

tokio::task_local! {
    /// That of the operation that is running.
    pub static DEADLINE: Cell<Option<Deadline>>;
}

struct Reader {
    name: String,
    connect: Box<dyn Fn() -> Result<Arc<Cluster>, Diagnostic> + Send + Sync>,
}

/// Binds `$client` and `$config` to the chosen cluster.
pub fn bind_chosen(bindings: &Bindings, clusters: &Clusters) -> Bindings {
    let name = clusters.name().to_owned();
    let clusters = clusters.clone();
    bindings.with_cluster(Arc::new(Reader {
        name,
        connect: Box::new(move || clusters.connect()),
    }))
}

/// The same, outside a run.
pub fn bind_cluster(bindings: &Bindings, cluster: Arc<Cluster>) -> Bindings {
    let connect = Box::new(move || Ok(cluster.clone()));
    bindings.with_cluster(Arc::new(Reader {
        name: String::new(),
        connect,
    }))
}

impl Reader {
    fn read<T>(
        &self,
        read: impl AsyncFnOnce(&Cluster, Deadline) -> Result<T, ApiError>,
    ) -> Result<T, ReadError> {
        let cluster = (self.connect)().map_err(|problem| ReadError(problem.message.clone()))?;
        let now = Instant::now();
        let given = DEADLINE.try_with(Cell::get).ok().flatten();
        let deadline = given.map_or(now + LONGEST_READ, |given| {
            given.clamp(one_read_from_now(), now + LONGEST_READ)
        });
        tokio::task::block_in_place(|| {
            tokio::runtime::Handle::current().block_on(read(&cluster, deadline))
        })
        .map_err(|error| ReadError(error.to_string()))
    }
}

impl ClusterReader for Reader {
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, ReadError> {
        self.read(async |cluster, deadline| {
            let target = Target::all(
                cluster.resource(api_version, kind, deadline).await?,
                Some(namespace),
            );
            if target.resource.namespaced && target.namespace.is_none() {
                return Err(ApiError::Unusable(format!(
                    "a {kind} has a namespace, and none is given"
                )));
            }
            cluster.get(&target.named(name), deadline).await
        })
    }

    fn list(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Result<Value, ReadError> {
        let kind = kind.strip_suffix("List").unwrap_or(kind);
        let listing = self.read(async |cluster, deadline| {
            cluster
                .list(
                    &Target::all(
                        cluster.resource(api_version, kind, deadline).await?,
                        namespace,
                    ),
                    deadline,
                )
                .await
        })?;
        let metadata = value!({"resourceVersion": listing.version});
        let list = value!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": metadata});
        Ok(list.with(&["items"], listing.items))
    }

    fn serves(&self, api_version: &str, kind: &str) -> Result<bool, ReadError> {
        let served =
            self.read(async |cluster, deadline| cluster.served(api_version, deadline).await)?;
        Ok(served.iter().any(|resource| resource.kind == kind))
    }

    fn server_version(&self) -> Result<Value, ReadError> {
        self.read(async |cluster, deadline| cluster.version(deadline).await)
    }

    fn name(&self) -> &str {
        &self.name
    }
}
