//! The clusters that kerf has made: a private folder for each, with its record, its kubeconfig and
//! a lock.
//!
//! Whether something is alive is told by file locks, which the system releases however a process
//! ends.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{cannot, local};
use crate::cluster::{Access, Cluster, Overrides};
use crate::home;
use crate::source::Diagnostic;
use crate::spec::LocalNodes;

/// The version of `cluster.json`. `docs/clusters.md` describes it, and `samples/` holds one of
/// each.
const VERSION: u64 = 1;
const RECORD: &str = "cluster.json";
const IN_USE: &str = "in-use";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Kind,
    Local,
}

impl Provider {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kind => "kind",
            Self::Local => "local",
        }
    }

    /// How the names of its clusters begin. Eight hexadecimal digits follow.
    pub fn prefix(self) -> String {
        format!("kerf-{}-", self.name())
    }
}

/// What a cluster was made from. A kept cluster serves only runs that ask for the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "provider", rename_all = "camelCase")]
pub enum Setup {
    Kind {
        image: Option<String>,
        /// The text of kind's configuration file.
        config: Option<String>,
        /// The variables that choose the container engine.
        engine: BTreeMap<String, String>,
    },
    Local {
        /// `KUBEBUILDER_ASSETS`.
        assets: Option<String>,
        /// `--kubernetes`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kubernetes: Option<String>,
        #[serde(default, skip_serializing_if = "has_no_nodes")]
        nodes: LocalNodes,
    },
}

fn has_no_nodes(nodes: &LocalNodes) -> bool {
    *nodes == LocalNodes::None
}

impl Setup {
    pub fn provider(&self) -> Provider {
        match self {
            Self::Kind { .. } => Provider::Kind,
            Self::Local { .. } => Provider::Local,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    version: u64,
    pub name: String,
    pub created: Timestamp,
    /// Whether it outlives the run that made it.
    pub kept: bool,
    pub setup: Setup,
    /// Of a local control plane.
    pub processes: Option<Processes>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Processes {
    pub group: i32,
    /// Where `group` has its meaning. Containers can share a state folder, but not their process
    /// numbers.
    pub pid_namespace: Option<String>,
    pub controllers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterState {
    InUse,
    /// Kept, and ready for the next run.
    Running,
    /// Kept, but it no longer answers.
    Stopped,
    /// Its run died without taking it down.
    Abandoned,
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub folder: PathBuf,
    pub record: Record,
}

/// A lock that lasts until it is dropped.
#[derive(Debug)]
pub struct Lease {
    _file: File,
}

fn root() -> Result<PathBuf, Diagnostic> {
    let root = home::state()
        .map_err(cannot("store clusters"))?
        .join("clusters");
    home::make_private(&root).map_err(cannot(format!("use {}", root.display())))?;
    Ok(root)
}

/// Every cluster, oldest first, after the reasons why any records cannot be read.
pub fn all() -> Result<Vec<Result<Stored, Diagnostic>>, Diagnostic> {
    let root = root()?;
    let folders = root
        .read_dir()
        .map_err(cannot(format!("read {}", root.display())))?
        .flatten();
    let mut clusters: Vec<_> = folders
        .filter_map(|entry| Stored::open(entry.path()))
        .collect();
    clusters.sort_by_key(|cluster| cluster.as_ref().ok().map(|cluster| cluster.record.created));
    Ok(clusters)
}

/// Waits until no other run is making a cluster of this provider to keep.
pub async fn take_turn(provider: Provider) -> Result<Lease, Diagnostic> {
    let path = root()?.join(format!("{}.lock", provider.name()));
    lock(&path, File::try_lock)
        .await
        .map_err(cannot(format!("lock {}", path.display())))
}

type Locker = fn(&File) -> Result<(), TryLockError>;

/// Waits for a lock without blocking a thread, so that the wait can be given up.
pub async fn lock(path: &Path, locker: Locker) -> io::Result<Lease> {
    loop {
        match try_lock(path, locker)? {
            Some(lease) => return Ok(lease),
            None => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}

fn try_lock(path: &Path, locker: Locker) -> io::Result<Option<Lease>> {
    let file = File::options()
        .create(true)
        .append(true)
        .read(true)
        .open(path)?;
    match locker(&file) {
        Ok(()) => Ok(Some(Lease { _file: file })),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

impl Stored {
    /// Records a cluster that is about to be made, under a name that no cluster of the user's has.
    pub fn create(setup: Setup) -> Result<(Self, Lease), Diagnostic> {
        let name = format!("{}{:08x}", setup.provider().prefix(), fastrand::u32(..));
        let folder = root()?.join(&name);
        let lease = home::make_private(&folder)
            .and_then(|()| try_lock(&folder.join(IN_USE), File::try_lock_shared))
            .and_then(|lease| lease.ok_or_else(|| io::ErrorKind::WouldBlock.into()))
            .map_err(cannot(format!("create {}", folder.display())))?;
        let record = Record {
            version: VERSION,
            name,
            created: Timestamp::now(),
            kept: false,
            setup,
            processes: None,
        };
        let cluster = Self { folder, record };
        cluster.save()?;
        Ok((cluster, lease))
    }

    /// `None` where there is no record.
    fn open(folder: PathBuf) -> Option<Result<Self, Diagnostic>> {
        let path = folder.join(RECORD);
        let record = match std::fs::read_to_string(&path) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return None;
            }
            Err(error) => Err(error.into()),
            Ok(text) => Record::parse(&text),
        };
        Some(
            record
                .map(|record| Self { folder, record })
                .map_err(cannot(format!("read {}", path.display()))),
        )
    }

    pub fn save(&self) -> Result<(), Diagnostic> {
        let text =
            serde_json::to_string_pretty(&self.record).map_err(cannot("record the cluster"))?;
        self.write(RECORD, text + "\n")
    }

    /// Writes a file in the cluster's folder, for its owner alone.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
        let path = self.folder.join(name);
        home::write_private(&path, content).map_err(cannot(format!("write {}", path.display())))
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// Marks the cluster as in use. `None` if it has been taken down meanwhile.
    pub async fn lease(&self) -> Result<Option<Lease>, Diagnostic> {
        match lock(&self.folder.join(IN_USE), File::try_lock_shared).await {
            Ok(lease) => Ok(self.folder.join(RECORD).exists().then_some(lease)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(cannot(format!("lock {}", self.folder.display()))(error)),
        }
    }

    /// Keeps runs from using the cluster. `None` if one does.
    pub fn seize(&self) -> Result<Option<Lease>, Diagnostic> {
        try_lock(&self.folder.join(IN_USE), File::try_lock)
            .map_err(cannot(format!("lock {}", self.folder.display())))
    }

    pub fn connect(&self) -> Result<Arc<Cluster>, Diagnostic> {
        Ok(Cluster::new(
            "",
            Access::read(&[self.kubeconfig()], &Overrides::default())?,
        ))
    }

    pub async fn answers(&self) -> bool {
        let whole = self.record.setup.provider() == Provider::Kind || local::is_whole(self);
        let deadline = tokio::time::Instant::now() + Duration::from_secs(10);
        match self.connect() {
            Ok(cluster) if whole => cluster.version(deadline).await.is_ok(),
            _ => false,
        }
    }

    pub fn is_in_use(&self) -> bool {
        matches!(self.seize(), Ok(None))
    }

    pub async fn state(&self) -> ClusterState {
        match (self.is_in_use(), self.record.kept) {
            (true, _) => ClusterState::InUse,
            (false, false) => ClusterState::Abandoned,
            (false, true) if self.answers().await => ClusterState::Running,
            (false, true) => ClusterState::Stopped,
        }
    }

    /// Deletes the folder, keys and all.
    pub fn forget(&self) -> Result<(), Diagnostic> {
        match std::fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(cannot(format!("remove {}", self.folder.display()))),
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum RecordError {
    #[error(
        "it has version {0}, and this kerf reads version {VERSION}: use the kerf that wrote it"
    )]
    Version(u64),
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

impl Record {
    fn parse(text: &str) -> Result<Self, RecordError> {
        #[derive(Deserialize)]
        struct Head {
            version: u64,
        }
        match serde_json::from_str::<Head>(text)?.version {
            VERSION => Ok(serde_json::from_str(text)?),
            other => Err(RecordError::Version(other)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KIND: &str = include_str!("samples/v1-kind.json");
    const LOCAL: &str = include_str!("samples/v1-local.json");
    const SIMULATED: &str = include_str!("samples/v1-simulated.json");

    #[test]
    fn records_of_version_1_are_read_and_written_unchanged() {
        let kind = Record::parse(KIND).unwrap();
        let local = Record::parse(LOCAL).unwrap();
        assert_eq!(
            (kind.setup.provider(), kind.name.as_str(), kind.kept),
            (Provider::Kind, "kerf-kind-5f0c21aa", true)
        );
        assert_eq!(
            local.processes.as_ref().map(|processes| processes.group),
            Some(48211)
        );
        let simulated = Record::parse(SIMULATED).unwrap();
        for (record, text) in [(kind, KIND), (local, LOCAL), (simulated, SIMULATED)] {
            assert_eq!(
                serde_json::to_string_pretty(&record).unwrap(),
                text.trim_end()
            );
        }
    }

    #[test]
    fn a_later_version_is_refused_whatever_else_it_holds() {
        assert!(matches!(
            Record::parse(r#"{"version": 2, "name": []}"#),
            Err(RecordError::Version(2))
        ));
        assert!(matches!(
            Record::parse(&LOCAL[..40]),
            Err(RecordError::Malformed(_))
        ));
    }
}
