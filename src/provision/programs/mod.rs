//! Finds the programs of a local control plane, and installs those that are missing into kerf's
//! cache.

mod cache;
mod conda;
mod releases;

use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;

use super::{Kubernetes, cannot, run};
use crate::process::{self, Launch};
use crate::source::Diagnostic;
use cache::Cache;

/// From this minor version on, the feature WatchList cannot be turned off, and it needs an etcd
/// that [reports progress](reports_progress).
pub const WATCH_LIST_LOCKED: u64 = 38;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Etcd,
    ApiServer,
    ControllerManager,
    Kubectl,
}

impl Program {
    const ALL: [Self; 4] = [
        Self::Etcd,
        Self::ApiServer,
        Self::ControllerManager,
        Self::Kubectl,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Kubectl => "kubectl",
        }
    }

    /// The user's own, from `KUBEBUILDER_ASSETS` or PATH.
    fn find(self) -> Option<PathBuf> {
        assets()
            .map(|folder| folder.join(self.name()))
            .filter(|path| process::is_program(path))
            .or_else(|| process::find(self.name()))
    }
}

#[derive(Debug)]
pub struct Versioned {
    pub path: PathBuf,
    pub version: Version,
}

#[derive(Debug)]
pub struct Programs {
    pub etcd: Versioned,
    pub api_server: Versioned,
    pub controller_manager: Option<PathBuf>,
    pub kubectl: Option<PathBuf>,
}

/// The programs that have been found so far.
struct Found {
    etcd: Option<Versioned>,
    api_server: Option<Versioned>,
    controller_manager: Option<PathBuf>,
    kubectl: Option<PathBuf>,
}

/// The folder that `KUBEBUILDER_ASSETS` names.
pub fn assets() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("KUBEBUILDER_ASSETS")?).ok()
}

/// Takes each program from `KUBEBUILDER_ASSETS`, PATH or the cache. `notes` gets the reasons for
/// any that is missing.
pub async fn obtain(
    asked: Option<Kubernetes>,
    notes: &mut Vec<Diagnostic>,
) -> Result<Programs, Diagnostic> {
    if let Some(folder) = assets().filter(|folder| !folder.is_dir()) {
        let message = format!(
            "KUBEBUILDER_ASSETS is {}, which is not a folder",
            folder.display()
        );
        return Err(Diagnostic::error(message).help(
            "name the folder that holds etcd and kube-apiserver, or unset it to have kerf install them",
        ));
    }
    let (etcd, api_server) = tokio::try_join!(
        Versioned::of(Program::Etcd.find()),
        Versioned::of(Program::ApiServer.find()),
    )?;
    let api_server = api_server.filter(|own| asked.is_none_or(|asked| asked.allows(&own.version)));
    let kubernetes = match &api_server {
        Some(own) => Kubernetes {
            minor: own.version.minor,
            patch: None,
        },
        None => asked.unwrap_or_else(default_version),
    };
    let mut found = Found {
        etcd: etcd
            .filter(|own| kubernetes.minor < WATCH_LIST_LOCKED || reports_progress(&own.version)),
        controller_manager: own_controller_manager(api_server.as_ref(), kubernetes).await,
        api_server,
        kubectl: Program::Kubectl.find(),
    };

    let mut failures = Vec::new();
    let missing = found.missing();
    if !missing.is_empty() {
        let cache = Cache::open(kubernetes)?;
        failures = cache.install(&missing).await?;
        found.complete_from(&cache).await?;
    }
    found.into_programs(&failures, notes)
}

/// conda-forge comes first where it can serve, since it alone has every program for macOS.
fn default_version() -> Kubernetes {
    let minor = if conda::installer().is_some() && conda::HAS_KUBERNETES {
        conda::NEWEST_MINOR
    } else {
        releases::DEFAULT.minor
    };
    Kubernetes { minor, patch: None }
}

/// The user's controller manager, if it fits the API server.
async fn own_controller_manager(
    own_server: Option<&Versioned>,
    kubernetes: Kubernetes,
) -> Option<PathBuf> {
    let path = Program::ControllerManager.find()?;
    if own_server.is_some_and(|server| server.path.parent() == path.parent()) {
        return Some(path);
    }
    let controllers = Versioned::ask(&path).await.ok()?;
    may_control(controllers.version.minor, kubernetes.minor).then_some(path)
}

impl Found {
    fn missing(&self) -> Vec<Program> {
        let is_missing = |program: &Program| match program {
            Program::Etcd => self.etcd.is_none(),
            Program::ApiServer => self.api_server.is_none(),
            Program::ControllerManager => self.controller_manager.is_none(),
            Program::Kubectl => self.kubectl.is_none(),
        };
        Program::ALL.into_iter().filter(is_missing).collect()
    }

    async fn complete_from(&mut self, cache: &Cache) -> Result<(), Diagnostic> {
        let missing = self.missing();
        let cached = |program| cache.find(program).filter(|_| missing.contains(&program));
        let (etcd, api_server) = tokio::try_join!(
            Versioned::of(cached(Program::Etcd)),
            Versioned::of(cached(Program::ApiServer)),
        )?;
        self.etcd = etcd.or(self.etcd.take());
        self.api_server = api_server.or(self.api_server.take());
        self.controller_manager =
            cached(Program::ControllerManager).or(self.controller_manager.take());
        self.kubectl = cached(Program::Kubectl).or(self.kubectl.take());
        Ok(())
    }

    /// `failures` are those of the attempts to install.
    fn into_programs(
        self,
        failures: &[Diagnostic],
        notes: &mut Vec<Diagnostic>,
    ) -> Result<Programs, Diagnostic> {
        let reasons = || {
            failures
                .iter()
                .flat_map(|failure| std::iter::once(&failure.message).chain(&failure.details))
                .cloned()
        };
        let lacks =
            |program: Program| format!("{} was not found, and cannot be installed", program.name());
        let is_needed = |program| {
            Diagnostic::error(lacks(program)).details(reasons()).help(
                "put etcd and kube-apiserver on PATH, or name their folder in KUBEBUILDER_ASSETS",
            )
        };
        let missing = self.missing();
        let programs = Programs {
            etcd: self.etcd.ok_or_else(|| is_needed(Program::Etcd))?,
            api_server: self
                .api_server
                .ok_or_else(|| is_needed(Program::ApiServer))?,
            controller_manager: self.controller_manager,
            kubectl: self.kubectl,
        };
        for program in missing {
            notes.push(Diagnostic::warning(lacks(program)).details(reasons()));
        }
        Ok(programs)
    }
}

/// Kubernetes' rule on version skew: controllers are of the API server's minor version, or the one
/// before.
fn may_control(controllers_minor: u64, api_server_minor: u64) -> bool {
    matches!(api_server_minor.checked_sub(controllers_minor), Some(0 | 1))
}

/// Whether Kubernetes trusts this etcd to say, when asked, how far a watch has got.
pub fn reports_progress(etcd: &Version) -> bool {
    (Version::new(3, 4, 31)..Version::new(3, 5, 0)).contains(etcd)
        || *etcd >= Version::new(3, 5, 13)
}

impl Versioned {
    async fn of(path: Option<PathBuf>) -> Result<Option<Self>, Diagnostic> {
        match path {
            Some(path) => Self::ask(&path).await.map(Some),
            None => Ok(None),
        }
    }

    async fn ask(path: &Path) -> Result<Self, Diagnostic> {
        let program = path.display().to_string();
        let what = format!("tell the version of {program}");
        let launch = Launch {
            program,
            args: vec!["--version".into()],
            env: Vec::new(),
            dir: "/".into(),
        };
        let output = run(&what, &launch, Duration::from_secs(60)).await?;
        let version = first_version(&output)
            .ok_or_else(|| cannot(what)(format!("it says `{}`", output.trim())))?;
        Ok(Self {
            path: path.to_owned(),
            version,
        })
    }
}

/// Leaves out any suffix, such as a vendor's.
fn first_version(text: &str) -> Option<Version> {
    text.split(|character: char| !character.is_ascii_digit() && character != '.')
        .find_map(|word| word.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_from_what_the_programs_print() {
        assert_eq!(
            first_version("etcd Version: 3.4.16\nGo Version: go1.13.15\n"),
            Some(Version::new(3, 4, 16))
        );
        assert_eq!(
            first_version("Kubernetes v1.31.2-eks-7f9249a\n"),
            Some(Version::new(1, 31, 2))
        );
        assert_eq!(first_version("usage: k8s 1.31"), None);
    }

    #[test]
    fn controllers_may_be_one_minor_version_behind_and_never_ahead() {
        let allowed = [31, 32, 33, 34].map(|minor| may_control(minor, 33));
        assert_eq!(allowed, [false, true, true, false]);
    }
}
