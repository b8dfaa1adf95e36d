//! The folders in which kerf keeps things between runs. Each is created on demand, for its owner
//! alone.

use std::ffi::OsString;
use std::fs::{DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// For what cannot be made again: journals of runs, kept clusters, the last run's failures.
pub fn state() -> io::Result<PathBuf> {
    folder("state", "XDG_STATE_HOME", ".local/state")
}

/// For what can be made again: installed programs.
pub fn cache() -> io::Result<PathBuf> {
    folder("cache", "XDG_CACHE_HOME", ".cache")
}

fn folder(name: &str, xdg_variable: &str, in_home: &str) -> io::Result<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    let usual = std::env::home_dir().map(|home| home.join(in_home));
    let Some(path) = locate(name, variable("KERF_HOME"), variable(xdg_variable), usual) else {
        let message = "there is no home folder: set KERF_HOME";
        return Err(io::Error::new(io::ErrorKind::NotFound, message));
    };
    let path = std::path::absolute(path)?;
    if let Err(error) = make_private(&path) {
        let path = path.display();
        let message = format!("cannot use {path}: {error} (KERF_HOME names another place)");
        return Err(io::Error::new(error.kind(), message));
    }
    Ok(path)
}

fn locate(
    name: &str,
    kerf_home: Option<OsString>,
    xdg_home: Option<OsString>,
    usual: Option<PathBuf>,
) -> Option<PathBuf> {
    if let Some(kerf_home) = kerf_home {
        return Some(Path::new(&kerf_home).join(name));
    }
    // The XDG specification says to ignore a relative path.
    let xdg_home = xdg_home
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    Some(xdg_home.or(usual)?.join("kerf"))
}

/// A short name for any content, which is the same in every release.
pub fn stable_name(content: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, content);
    let bytes = digest.as_ref().iter().take(16);
    bytes.map(|byte| format!("{byte:02x}")).collect()
}

/// Creates a folder if it is missing, and closes it to other users.
pub fn make_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    if path.metadata()?.permissions().mode() & 0o077 != 0 {
        std::fs::set_permissions(path, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Writes a file that only its owner can read. A reader sees the old content or the new, never a
/// part.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(content.as_ref())?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kerf_home_comes_before_xdg_and_xdg_before_the_usual_place() {
        let at = |own: Option<&str>, xdg: Option<&str>| {
            locate(
                "state",
                own.map(Into::into),
                xdg.map(Into::into),
                Some("/usual".into()),
            )
            .unwrap()
        };
        assert_eq!(at(Some("/own"), Some("/xdg")), Path::new("/own/state"));
        assert_eq!(at(None, Some("/xdg")), Path::new("/xdg/kerf"));
        assert_eq!(at(None, Some("relative")), Path::new("/usual/kerf"));
    }

    #[test]
    fn an_open_folder_is_closed_to_others() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        make_private(folder.path()).unwrap();
        assert_eq!(
            folder.path().metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
}
