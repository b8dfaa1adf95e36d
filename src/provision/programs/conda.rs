//! Installs programs from conda-forge, through the user's own micromamba, mamba or conda.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Cache, Program, WATCH_LIST_LOCKED};
use crate::process::{self, Launch};
use crate::provision::{Kubernetes, cannot, progress, run};
use crate::source::Diagnostic;

/// The newest Kubernetes that conda-forge is known to have.
pub const NEWEST_MINOR: u64 = 34;
/// Whether conda-forge builds Kubernetes for this machine.
pub const HAS_KUBERNETES: bool = cfg!(any(
    all(target_os = "linux", target_arch = "x86_64"),
    all(target_os = "macos", target_arch = "aarch64"),
));

pub fn installer() -> Option<&'static str> {
    ["micromamba", "mamba", "conda"]
        .into_iter()
        .find(|name| process::find(name).is_some())
}

/// Gives what went wrong. Each package is asked for alone, since a solve fails as a whole if one of
/// its packages is not built for this machine.
pub async fn install(cache: &Cache, programs: &[Program]) -> Vec<Diagnostic> {
    let Some(installer) = installer() else {
        return Vec::new();
    };
    let mut by_package: BTreeMap<String, Vec<Program>> = BTreeMap::new();
    for &program in programs {
        if let Some(package) = package(program, cache.kubernetes) {
            by_package.entry(package).or_default().push(program);
        }
    }
    let mut failures = Vec::new();
    for (package, programs) in by_package {
        if let Err(failure) = install_package(installer, cache, &package, &programs).await {
            failures.push(failure);
        }
    }
    failures
}

/// `None` where asking would be of no use.
fn package(program: Program, kubernetes: Kubernetes) -> Option<String> {
    let name = match program {
        // conda-forge's etcd is too old for WatchList.
        Program::Etcd => return (kubernetes.minor < WATCH_LIST_LOCKED).then(|| "etcd".to_owned()),
        Program::ApiServer | Program::ControllerManager => "kubernetes-server",
        Program::Kubectl => "kubernetes-client",
    };
    HAS_KUBERNETES.then(|| format!("{name}={kubernetes}"))
}

/// Makes an environment in the cache, and links to its programs once it is complete.
async fn install_package(
    installer: &str,
    cache: &Cache,
    package: &str,
    programs: &[Program],
) -> Result<(), Diagnostic> {
    let what = format!("install {package} with {installer}");
    let _progress = progress::waiting(format!("Installing {package} from conda-forge, once"));
    let names: Vec<&str> = programs.iter().map(|program| program.name()).collect();
    let environment = cache.folder.join(format!("conda-{}", names.join("-")));
    // Only an installation that was interrupted can have left this.
    let _ = tokio::fs::remove_dir_all(&environment).await;
    let prefix = environment.display().to_string();
    let args = [
        "create",
        "--yes",
        "--quiet",
        "--override-channels",
        "--channel",
        "conda-forge",
        "--prefix",
        &prefix,
        package,
    ];
    let launch = Launch {
        program: installer.to_owned(),
        args: args.map(str::to_owned).into(),
        env: Vec::new(),
        dir: cache.folder.clone(),
    };
    run(&what, &launch, Duration::from_secs(30 * 60)).await?;

    for &program in programs {
        let installed = environment.join("bin").join(program.name());
        if !process::is_program(&installed) {
            return Err(cannot(&what)(format!("it has no {}", program.name())));
        }
        let link = cache.place(program);
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(installed, link).map_err(cannot(&what))?;
    }
    Ok(())
}
