//! Lets expressions, which are not asynchronous, read a cluster.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::clusters::Clusters;
use crate::cluster::{ApiError, Cluster, Deadline, LAST_READ, Margins, Target};
use crate::event::Nodes;
use crate::expr::{Bindings, ClusterReader, ReadError};
use crate::node;
use crate::source::Diagnostic;
use crate::value::{Value, value};

/// The most that one read may take.
const LONGEST_READ: Duration = Duration::from_secs(10);

/// What bounds the reads of expressions. Evaluation is synchronous and deeply nested, so these
/// travel with the task and not as arguments.
struct ReadLimits {
    stop: CancellationToken,
    /// No read goes on beyond this, however many an operation makes.
    end: Cell<Option<Deadline>>,
}

tokio::task_local! {
    static LIMITS: ReadLimits;
}

/// Runs work whose expressions give up their reads once `stop` is cancelled.
pub async fn with_read_limits<T>(stop: CancellationToken, work: impl Future<Output = T>) -> T {
    LIMITS
        .scope(
            ReadLimits {
                stop,
                end: Cell::new(None),
            },
            work,
        )
        .await
}

/// Inside [`with_read_limits`]. All the reads that come after the deadline share the time of one.
pub fn set_read_deadline(deadline: Deadline) {
    LIMITS.with(|limits| {
        limits
            .end
            .set(Some(deadline.allowing_one_read() + LAST_READ))
    });
}

struct Reader {
    name: String,
    connect: Box<dyn Fn() -> Result<Arc<Cluster>, Diagnostic> + Send + Sync>,
}

/// Binds `$client`, `$config` and `$nodes` to the chosen cluster.
pub fn bind_chosen(bindings: &Bindings, clusters: &Clusters) -> Bindings {
    let chosen = clusters.clone();
    let reader = Arc::new(Reader {
        name: clusters.name().to_owned(),
        connect: Box::new(move || chosen.connect()),
    });
    let clusters = clusters.clone();
    let bindings = bindings.with_cluster(reader.clone());
    bindings.with_on_demand("nodes", move || {
        let nodes = match clusters.connect_if_any() {
            Ok(None) => Nodes::None,
            _ => reader.read(async |cluster, deadline| node::survey(cluster, deadline).await)?,
        };
        Ok(nodes.name().into())
    })
}

impl Reader {
    fn read<T>(
        &self,
        read: impl AsyncFnOnce(&Cluster, Deadline) -> Result<T, ApiError>,
    ) -> Result<T, ReadError> {
        let cluster = (self.connect)().map_err(|problem| ReadError(problem.message.clone()))?;
        let (stop, end) = LIMITS
            .try_with(|limits| (limits.stop.clone(), limits.end.get()))
            .unwrap_or_default();
        let now = Instant::now();
        if end.is_some_and(|end| end <= now) {
            return Err(ReadError(
                "the time was up before the cluster could be read".to_owned(),
            ));
        }
        let longest = now + LONGEST_READ;
        let reading =
            stop.run_until_cancelled(read(&cluster, end.map_or(longest, |end| end.min(longest))));
        match tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(reading)) {
            Some(answer) => answer.map_err(|error| ReadError(error.to_string())),
            None => Err(ReadError("the run was interrupted".to_owned())),
        }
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
        let metadata = value!({"resourceVersion": listing.version.unwrap_or_default()});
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
