//! The programs that kerf has installed for one version of Kubernetes, and the order in which their
//! sources are tried.

use std::fs::File;
use std::path::PathBuf;

use super::{Program, conda, releases};
use crate::process;
use crate::provision::{Kubernetes, cannot, store};
use crate::source::Diagnostic;

/// A program that is in `bin` is complete.
pub struct Cache {
    pub folder: PathBuf,
    pub kubernetes: Kubernetes,
}

impl Cache {
    pub fn open(kubernetes: Kubernetes) -> Result<Self, Diagnostic> {
        let opening = || {
            let folder = crate::home::cache()?.canonicalize()?;
            let folder = folder.join(format!("kubernetes-{kubernetes}"));
            std::fs::create_dir_all(folder.join("bin")).map(|()| folder)
        };
        let folder = opening().map_err(cannot("use the cache of programs"))?;
        Ok(Self { folder, kubernetes })
    }

    pub fn place(&self, program: Program) -> PathBuf {
        self.folder.join("bin").join(program.name())
    }

    pub fn find(&self, program: Program) -> Option<PathBuf> {
        Some(self.place(program)).filter(|path| process::is_program(path))
    }

    /// Installs as many as it can of those that it lacks, and gives what went wrong on the way.
    pub async fn install(&self, wanted: &[Program]) -> Result<Vec<Diagnostic>, Diagnostic> {
        let lacking = || -> Vec<Program> {
            let is_lacking = |program: &Program| self.find(*program).is_none();
            wanted.iter().copied().filter(is_lacking).collect()
        };
        if lacking().is_empty() {
            return Ok(Vec::new());
        }
        let _turn = store::lock(&self.folder.join("lock"), File::try_lock)
            .await
            .map_err(cannot("lock the cache"))?;
        let mut failures = conda::install(self, &lacking()).await;
        if let Err(failure) = releases::install_envtest(self, &lacking()).await {
            failures.push(failure);
        }
        // Without etcd there is no control plane, so the other downloads would be of no use.
        if lacking().contains(&Program::Etcd) {
            return Ok(failures);
        }
        for program in lacking() {
            if let Err(failure) = releases::install_single(self, program).await {
                failures.push(failure);
                if program == Program::ApiServer {
                    break;
                }
            }
        }
        Ok(failures)
    }
}
