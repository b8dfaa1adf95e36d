//! The fields that every Kubernetes object has.

mod writer;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::value::Value;
pub use writer::writer;

/// The name of the Node that kerf plays itself. No container of its Pods has ever run.
pub const SIMULATED_NODE: &str = "kerf-simulated";

/// Reads a [`Value`] as a Kubernetes object. A field that is absent reads as empty.
pub trait KubeObject {
    fn api_version(&self) -> &str;
    fn kind(&self) -> &str;
    fn name(&self) -> &str;
    fn namespace(&self) -> Option<&str>;
    fn uid(&self) -> &str;
    fn resource_version(&self) -> &str;
    fn owner_uids(&self) -> impl Iterator<Item = &str>;
    fn is_being_deleted(&self) -> bool;
    /// The statuses of a Pod's init containers, and then those of its containers.
    fn container_statuses(&self) -> impl Iterator<Item = &Value>;

    /// The `resourceVersion` as a number, which it is wherever etcd stands behind the API.
    fn revision(&self) -> Option<u64> {
        self.resource_version().parse().ok()
    }

    /// The names of a Pod's containers, those that run first coming first.
    fn containers(&self) -> impl Iterator<Item = &str>;

    /// Such as `Pod driver`.
    fn title(&self) -> String {
        format!("{} {}", self.kind(), self.name())
    }
}

impl KubeObject for Value {
    fn api_version(&self) -> &str {
        self["apiVersion"].text()
    }

    fn kind(&self) -> &str {
        self["kind"].text()
    }

    fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    fn namespace(&self) -> Option<&str> {
        self["metadata"]["namespace"]
            .as_str()
            .filter(|namespace| !namespace.is_empty())
    }

    fn uid(&self) -> &str {
        self["metadata"]["uid"].text()
    }

    fn resource_version(&self) -> &str {
        self["metadata"]["resourceVersion"].text()
    }

    fn owner_uids(&self) -> impl Iterator<Item = &str> {
        self["metadata"]["ownerReferences"]
            .items()
            .iter()
            .map(|owner| owner["uid"].text())
    }

    fn containers(&self) -> impl Iterator<Item = &str> {
        let lists = ["initContainers", "containers", "ephemeralContainers"].into_iter();
        lists
            .flat_map(|list| self["spec"][list].items())
            .map(|container| container["name"].text())
    }

    fn is_being_deleted(&self) -> bool {
        !self["metadata"]["deletionTimestamp"].is_null()
    }

    fn container_statuses(&self) -> impl Iterator<Item = &Value> {
        let lists = ["initContainerStatuses", "containerStatuses"].into_iter();
        lists.flat_map(|list| self["status"][list].items())
    }
}

/// Whether an API group is not one of Kubernetes' own. A suffix would not tell, since Kubeflow's
/// Spark operator has `sparkoperator.k8s.io`.
pub fn is_custom_group(group: &str) -> bool {
    const BUILT_IN: [&str; 18] = [
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "authentication",
        "authorization",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
        "storagemigration",
    ];
    let prefix = group.strip_suffix(".k8s.io");
    group.contains('.') && !prefix.is_some_and(|prefix| BUILT_IN.contains(&prefix))
}

/// Names an object within a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectRef {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl ObjectRef {
    /// Such as `Pod driver in spark`.
    pub fn in_full(&self) -> String {
        self.namespace.as_ref().map_or_else(
            || self.to_string(),
            |namespace| format!("{self} in {namespace}"),
        )
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

/// How a version of an object came to be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    /// Found by a list, at the start of the stream or after a gap, so it was written at some
    /// unknown earlier time.
    Listed,
    Added,
    Modified,
    /// The object is its last version. After a gap, this also stands for an object that the new
    /// list lacks.
    Deleted,
}
