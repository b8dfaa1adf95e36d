//! Installs programs from the envtest and Kubernetes releases. Nothing is unpacked or kept unless
//! its checksum holds.

use std::fs::{File, Permissions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use ring::digest::{Algorithm, Context, SHA256, SHA512};
use semver::Version;

use super::{Cache, Program};
use crate::download::{self, DownloadError};
use crate::provision::{Kubernetes, cannot, progress};
use crate::source::Diagnostic;

/// What is installed unless the user asks for another. `checksums.txt` pins its files.
pub const DEFAULT: Version = Version::new(1, 36, 2);
/// The newest envtest release of each minor version. It is the only source of etcd, and of an API
/// server for macOS.
const ENVTEST_VERSIONS: [Version; 7] = [
    Version::new(1, 30, 3),
    Version::new(1, 31, 0),
    Version::new(1, 32, 0),
    Version::new(1, 33, 0),
    Version::new(1, 34, 1),
    Version::new(1, 35, 0),
    DEFAULT,
];
/// Lines of a digest and a path within its site.
const PINNED: &str = include_str!("checksums.txt");
const ATTEMPTS: u32 = 3;

struct Site {
    /// The variable that names a mirror.
    variable: &'static str,
    usual: &'static str,
    /// What a checksum's URL adds to that of its file.
    checksum_suffix: &'static str,
    algorithm: &'static Algorithm,
}

static ENVTEST: Site = Site {
    variable: "KERF_ENVTEST_MIRROR",
    usual: "https://github.com/kubernetes-sigs/controller-tools/releases/download",
    checksum_suffix: "sha512",
    algorithm: &SHA512,
};
static KUBERNETES: Site = Site {
    variable: "KERF_KUBERNETES_MIRROR",
    usual: "https://dl.k8s.io/release",
    checksum_suffix: "sha256",
    algorithm: &SHA256,
};

#[derive(Debug, thiserror::Error)]
enum InstallError {
    #[error(transparent)]
    Download(#[from] DownloadError),
    #[error("its checksum cannot be fetched: {0}")]
    NoChecksum(#[source] DownloadError),
    #[error("its checksum is {actual}, but should be {expected}")]
    Mismatch { expected: String, actual: String },
    #[error(transparent)]
    Disk(#[from] io::Error),
}

impl Site {
    fn url(&self, path: &str) -> String {
        let mirror = std::env::var(self.variable).unwrap_or_default();
        let root = if mirror.is_empty() {
            self.usual
        } else {
            &mirror
        };
        format!("{}/{path}", root.trim_end_matches('/'))
    }

    /// The pinned digest of the file, or else the one that is published beside it.
    fn expected_digest(&self, path: &str) -> Result<String, InstallError> {
        if let Some(digest) = pinned(path) {
            return Ok(digest.to_owned());
        }
        let url = self.url(&format!("{path}.{}", self.checksum_suffix));
        let published = retrying(|| download::fetch(&url, Duration::from_secs(15)))
            .map_err(InstallError::NoChecksum)?;
        let published = String::from_utf8_lossy(&published).to_lowercase();
        let digest = published.split_whitespace().next().unwrap_or("empty");
        Ok(digest.chars().take(128).collect())
    }
}

fn pinned(path: &str) -> Option<&'static str> {
    let mut entries = PINNED.lines().filter_map(|line| line.split_once("  "));
    entries
        .find(|(_, listed)| *listed == path)
        .map(|(digest, _)| digest)
}

/// The release to download for a version that may leave its patch open.
fn release(kubernetes: Kubernetes) -> Version {
    let known = ENVTEST_VERSIONS
        .into_iter()
        .find(|version| kubernetes.allows(version));
    known.unwrap_or(Version::new(
        1,
        kubernetes.minor,
        kubernetes.patch.unwrap_or(0),
    ))
}

fn envtest_path(version: &Version, system: &str, architecture: &str) -> String {
    format!("envtest-v{version}/envtest-v{version}-{system}-{architecture}.tar.gz")
}

/// This machine's system and architecture, as Go names them.
fn platform() -> (&'static str, &'static str) {
    let system = if cfg!(target_os = "macos") {
        "darwin"
    } else {
        std::env::consts::OS
    };
    match std::env::consts::ARCH {
        "x86_64" => (system, "amd64"),
        "aarch64" => (system, "arm64"),
        "powerpc64" => (system, "ppc64le"),
        other => (system, other),
    }
}

/// Installs those of the `lacking` programs that an envtest archive is the best source for.
pub async fn install_envtest(cache: &Cache, lacking: &[Program]) -> Result<(), Diagnostic> {
    let (system, architecture) = platform();
    let wanted = release(cache.kubernetes);
    let has_release = ENVTEST_VERSIONS.contains(&wanted);
    // Linux has another source for an API server. Elsewhere, a release that is newer than kerf is
    // worth a try.
    let needs_release = lacking.contains(&Program::ApiServer) && system != "linux";
    let (version, offered) = if has_release || needs_release {
        (
            wanted,
            &[Program::Etcd, Program::ApiServer, Program::Kubectl][..],
        )
    } else {
        (DEFAULT, &[Program::Etcd][..])
    };
    let places: Vec<_> = offered
        .iter()
        .filter(|program| lacking.contains(program))
        .map(|&program| cache.place(program))
        .collect();
    // kubectl alone is not worth the whole archive.
    if places.is_empty() || places == [cache.place(Program::Kubectl)] {
        return Ok(());
    }
    let path = envtest_path(&version, system, architecture);
    install(&ENVTEST, path, cache, move |archive| {
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
            let entry = entry?;
            let name = entry.path()?.file_name().map(ToOwned::to_owned);
            let place = places
                .iter()
                .find(|place| place.file_name() == name.as_deref());
            if let Some(place) = place
                && entry.header().entry_type().is_file()
            {
                put(entry, place)?;
            }
        }
        Ok(())
    })
    .await
}

pub async fn install_single(cache: &Cache, program: Program) -> Result<(), Diagnostic> {
    let (system, architecture) = platform();
    let name = program.name();
    if program != Program::Kubectl && system != "linux" {
        return Err(Diagnostic::error(format!(
            "Kubernetes releases {name} for Linux only"
        )));
    }
    let version = release(cache.kubernetes);
    let path = format!("v{version}/bin/{system}/{architecture}/{name}");
    let place = cache.place(program);
    install(&KUBERNETES, path, cache, move |file| put(file, &place)).await
}

async fn install(
    site: &'static Site,
    path: String,
    cache: &Cache,
    unpack: impl FnOnce(File) -> io::Result<()> + Send + 'static,
) -> Result<(), Diagnostic> {
    let url = site.url(&path);
    let what = format!("install {url}");
    let folder = cache.folder.clone();
    let installing = move || -> Result<(), InstallError> {
        let expected = site.expected_digest(&path)?;
        // It has no name, so an interrupted download leaves nothing.
        let mut file = tempfile::tempfile_in(folder)?;
        let actual = retrying(|| save(&url, site.algorithm, &mut file))?;
        if actual != expected {
            return Err(InstallError::Mismatch { expected, actual });
        }
        file.rewind()?;
        Ok(unpack(file)?)
    };
    tokio::task::spawn_blocking(installing)
        .await
        .map_err(cannot(&what))?
        .map_err(cannot(&what))
}

fn retrying<T>(mut attempt: impl FnMut() -> Result<T, DownloadError>) -> Result<T, DownloadError> {
    for number in 1..ATTEMPTS {
        match attempt() {
            Err(error) if error.is_transient() => {
                std::thread::sleep(Duration::from_millis(200) * number)
            }
            outcome => return outcome,
        }
    }
    attempt()
}

/// Downloads into `file`, and gives the digest in hexadecimal.
fn save(
    url: &str,
    algorithm: &'static Algorithm,
    file: &mut File,
) -> Result<String, DownloadError> {
    let body = download::open(url, Duration::from_secs(60 * 60))?;
    let name = url.rsplit('/').next().unwrap_or(url);
    let bar = progress::downloading(format!("Downloading {name}, once"), body.content_length());
    let mut reader = bar.wrap_read(body.into_reader());
    let mut digest = Context::new(algorithm);
    let mut buffer = vec![0; 1 << 16];
    let mut copying = || -> io::Result<()> {
        file.set_len(0)?;
        file.rewind()?;
        loop {
            let length = reader.read(&mut buffer)?;
            if length == 0 {
                return Ok(());
            }
            digest.update(&buffer[..length]);
            file.write_all(&buffer[..length])?;
        }
    };
    copying().map_err(ureq::Error::from)?;
    Ok(digest
        .finish()
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}

/// The program appears whole or not at all.
fn put(mut content: impl Read, place: &Path) -> io::Result<()> {
    let partial = place.with_extension("partial");
    io::copy(&mut content, &mut File::create(&partial)?)?;
    std::fs::set_permissions(&partial, Permissions::from_mode(0o755))?;
    std::fs::rename(partial, place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_archive_is_pinned_for_every_system() {
        for system in ["linux", "darwin"] {
            for architecture in ["amd64", "arm64"] {
                let path = envtest_path(&DEFAULT, system, architecture);
                assert_eq!(pinned(&path).map(str::len), Some(128), "{path}");
            }
        }
    }

    #[test]
    fn a_minor_version_stands_for_its_newest_envtest_release() {
        for (asked, expected) in [
            ("1.34", "1.34.1"),
            ("v1.34.3", "1.34.3"),
            ("1.40", "1.40.0"),
        ] {
            assert_eq!(release(asked.parse().unwrap()).to_string(), expected);
        }
    }
}
