//! What one watch saw: every version of the objects of one kind, and the stretches that it missed.

use serde::{Deserialize, Serialize};

use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::value::Value;

/// What a watch covers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StreamScope {
    /// The registered name, which is empty for the default cluster.
    pub cluster: String,
    pub api_version: String,
    pub kind: String,
    /// `None` for a cluster-scoped kind, or for all namespaces.
    pub namespace: Option<String>,
}

impl StreamScope {
    /// Whether it is of the requests of operators, which kerf serves itself.
    pub fn is_requests(&self) -> bool {
        self.kind == "Request" && self.api_version == super::REQUESTS_API
    }

    pub fn is_events(&self) -> bool {
        self.kind == "Event" && matches!(self.api_version.as_str(), "v1" | "events.k8s.io/v1")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stream {
    pub scope: StreamScope,
    /// In the server's order.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    Version(Version),
    Gap(Gap),
}

impl Entry {
    pub fn version(&self) -> Option<&Version> {
        if let Self::Version(version) = self {
            Some(version)
        } else {
            None
        }
    }

    /// When it was recorded.
    pub fn at(&self) -> Moment {
        match self {
            Self::Version(version) => version.at,
            Self::Gap(gap) => gap.until,
        }
    }

    /// The revision of a write that a watch told of. A listed object and a gap have no place among
    /// those.
    pub fn revision(&self) -> Option<u64> {
        self.version()
            .filter(|version| version.change != Change::Listed)?
            .object
            .revision()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    /// When it arrived.
    pub at: Moment,
    /// Set if it was replayed late: it happened at some time between this and `at`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earliest: Option<Moment>,
    pub change: Change,
    pub object: Value,
}

/// A stretch in which versions may have been missed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gap {
    pub from: Moment,
    pub until: Moment,
    /// Such as `the watch expired (410 Gone)`.
    pub reason: String,
}
