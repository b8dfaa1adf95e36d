//! Finds the programs of a local control plane, and installs those that are missing into kerf's
//! cache.

mod conda;
mod releases;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;

use super::{cannot, run, store};
use crate::process::{self, Launch};
use crate::source::Diagnostic;

/// What is installed where the user has no API server. There must be an envtest release of this
/// version.
const KUBERNETES: Version = Version::new(1, 34, 1);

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

/// The folder that `KUBEBUILDER_ASSETS` names.
pub fn assets() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("KUBEBUILDER_ASSETS")?).ok()
}

/// Takes each program from `KUBEBUILDER_ASSETS`, PATH or the cache. `notes` gets the reasons for
/// any that is missing.
pub async fn obtain(notes: &mut Vec<Diagnostic>) -> Result<Programs, Diagnostic> {
    if let Some(folder) = assets().filter(|folder| !folder.is_dir()) {
        return Err(Diagnostic::error(format!("KUBEBUILDER_ASSETS is {}, which is not a folder", folder.display()))
            .help("name the folder that holds etcd and kube-apiserver, or unset it to have kerf install them"));
    }
    let mut own = Program::ALL.map(|program| {
        let asset = assets()
            .map(|folder| folder.join(program.name()))
            .filter(|path| process::is_program(path));
        asset.or_else(|| process::find(program.name()))
    });
    let own_server = match &own[Program::ApiServer as usize] {
        Some(path) => Some(Versioned::ask(path).await?),
        None => None,
    };
    let kubernetes = own_server
        .as_ref()
        .map_or(KUBERNETES, |server| server.version.clone());
    let controllers = &mut own[Program::ControllerManager as usize];
    if let Some(path) = controllers.as_deref()
        && own_server
            .as_ref()
            .is_none_or(|server| server.path.parent() != path.parent())
        && !Versioned::ask(path)
            .await
            .is_ok_and(|controllers| may_control(&controllers.version, &kubernetes))
    {
        *controllers = None;
    }

    let missing: Vec<Program> = Program::ALL
        .into_iter()
        .filter(|&program| own[program as usize].is_none())
        .collect();
    let mut failures = Vec::new();
    if !missing.is_empty() {
        let cache = Cache::open(kubernetes)?;
        failures = cache.install(&missing).await?;
        missing
            .into_iter()
            .for_each(|program| own[program as usize] = cache.find(program));
    }
    let reasons = || {
        failures
            .iter()
            .flat_map(|failure| std::iter::once(&failure.message).chain(&failure.details))
            .cloned()
    };
    let lacks =
        |program: Program| format!("{} was not found, and cannot be installed", program.name());
    let needed = |program: Program| {
        own[program as usize].clone().ok_or_else(|| {
            Diagnostic::error(lacks(program)).details(reasons()).help(
                "put etcd and kube-apiserver on PATH, or name their folder in KUBEBUILDER_ASSETS",
            )
        })
    };
    let etcd = needed(Program::Etcd)?;
    let api_server = needed(Program::ApiServer)?;
    let optional = [Program::ControllerManager, Program::Kubectl].into_iter();
    for program in optional.filter(|&program| own[program as usize].is_none()) {
        notes.push(Diagnostic::warning(lacks(program)).details(reasons()));
    }
    let api_server = match own_server {
        Some(server) => server,
        None => Versioned::ask(&api_server).await?,
    };
    let [_, _, controller_manager, kubectl] = own;
    Ok(Programs {
        etcd: Versioned::ask(&etcd).await?,
        api_server,
        controller_manager,
        kubectl,
    })
}

/// Kubernetes' rule on version skew: controllers are of the API server's minor version, or the one
/// before.
fn may_control(controllers: &Version, api_server: &Version) -> bool {
    matches!(api_server.minor.checked_sub(controllers.minor), Some(0 | 1))
}

impl Versioned {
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

/// The programs that kerf has installed for one minor version of Kubernetes. One that is in `bin`
/// is complete.
struct Cache {
    folder: PathBuf,
    kubernetes: Version,
}

impl Cache {
    fn open(kubernetes: Version) -> Result<Self, Diagnostic> {
        let opening = || {
            let name = format!("kubernetes-{}.{}", kubernetes.major, kubernetes.minor);
            let folder = crate::home::cache()?.canonicalize()?.join(name);
            std::fs::create_dir_all(folder.join("bin")).map(|()| folder)
        };
        let folder = opening().map_err(cannot("use the cache of programs"))?;
        Ok(Self { folder, kubernetes })
    }

    fn place(&self, program: Program) -> PathBuf {
        self.folder.join("bin").join(program.name())
    }

    fn find(&self, program: Program) -> Option<PathBuf> {
        Some(self.place(program)).filter(|path| process::is_program(path))
    }

    /// Installs as many as it can of those that it lacks, and gives what went wrong on the way.
    async fn install(&self, wanted: &[Program]) -> Result<Vec<Diagnostic>, Diagnostic> {
        let lacking = || {
            wanted
                .iter()
                .copied()
                .filter(|&program| self.find(program).is_none())
                .collect::<Vec<_>>()
        };
        let mut failures = Vec::new();
        if lacking().is_empty() {
            return Ok(failures);
        }
        let _turn = store::lock(&self.folder.join("lock"), File::try_lock)
            .await
            .map_err(cannot("lock the cache"))?;
        if let Some(installer) = conda::installer().filter(|_| !lacking().is_empty()) {
            failures.extend(conda::install(installer, self, &lacking()).await.err());
        }
        if lacking()
            .iter()
            .any(|program| releases::IN_ENVTEST.contains(program))
        {
            failures.extend(releases::install_envtest(self).await.err());
        }
        if !lacking()
            .iter()
            .any(|program| releases::IN_ENVTEST.contains(program))
        {
            for program in lacking() {
                failures.extend(releases::install_single(self, program).await.err());
            }
        }
        Ok(failures)
    }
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
        let allowed = [31, 32, 33, 34]
            .map(|minor| may_control(&Version::new(1, minor, 9), &Version::new(1, 33, 0)));
        assert_eq!(allowed, [false, true, true, false]);
    }
}
