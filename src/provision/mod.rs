//! Gets a cluster: the current context, kind, or a local control plane.

use std::ffi::OsString;
use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use crate::source::Diagnostic;

#[derive(Clone, Debug, Default)]
pub enum Request {
    #[default]
    Current,
}

/// A cluster to run on.
#[derive(Debug, Default)]
pub struct Provided {
    /// `None` for the user's own.
    pub kubeconfig: Option<PathBuf>,
    /// Folders to put first on scripts' PATH.
    pub tools: Vec<PathBuf>,
    /// Variables for scripts.
    pub env: Vec<(String, OsString)>,
    /// To be shown before the run.
    pub notes: Vec<Diagnostic>,
}

pub async fn provide(request: &Request, _stop: &CancellationToken) -> Result<Provided, Diagnostic> {
    match request {
        Request::Current => Ok(Provided::default()),
    }
}

impl Provided {
    /// Takes the cluster down, unless it is kept or the user's own.
    pub async fn release(self) -> Result<(), Diagnostic> {
        Ok(())
    }
}
