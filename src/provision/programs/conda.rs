//! Installs programs from conda-forge, through the user's own micromamba, mamba or conda.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Cache, Program};
use crate::process::{self, Launch};
use crate::provision::{cannot, progress, run};
use crate::source::Diagnostic;

pub fn installer() -> Option<&'static str> {
    ["micromamba", "mamba", "conda"]
        .into_iter()
        .find(|name| process::find(name).is_some())
}

/// Makes an environment in the cache, and links to its programs once it is complete.
pub async fn install(
    installer: &str,
    cache: &Cache,
    programs: &[Program],
) -> Result<(), Diagnostic> {
    let names: Vec<&str> = programs.iter().map(|program| program.name()).collect();
    let what = format!("install {} with {installer}", names.join(", "));
    let _progress = progress::waiting(format!(
        "Installing {} from conda-forge, once",
        names.join(", ")
    ));
    let minor = format!("{}.{}", cache.kubernetes.major, cache.kubernetes.minor);
    let packages = programs.iter().map(|program| match program {
        Program::Etcd => "etcd".to_owned(),
        Program::ApiServer | Program::ControllerManager => format!("kubernetes-server={minor}"),
        Program::Kubectl => format!("kubernetes-client={minor}"),
    });

    let environment = cache.folder.join(format!("conda-{}", names.join("-")));
    // Only an installation that was interrupted can have left this.
    let _ = std::fs::remove_dir_all(&environment);
    let prefix = environment.display().to_string();
    let flags = [
        "create",
        "--yes",
        "--quiet",
        "--override-channels",
        "--channel",
        "conda-forge",
        "--prefix",
        &prefix,
    ];
    let args = flags
        .map(str::to_owned)
        .into_iter()
        .chain(packages.collect::<BTreeSet<_>>())
        .collect();
    let launch = Launch {
        program: installer.to_owned(),
        args,
        env: Vec::new(),
        dir: cache.folder.clone(),
    };
    run(&what, &launch, Duration::from_secs(30 * 60)).await?;

    for &program in programs {
        let installed = environment.join("bin").join(program.name());
        let link = cache.place(program);
        if !process::is_program(&installed) {
            return Err(cannot(&what)(format!(
                "its packages have no {}",
                program.name()
            )));
        }
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(installed, link).map_err(cannot(&what))?;
    }
    Ok(())
}
