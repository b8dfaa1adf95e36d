//! Installs programs from the envtest and Kubernetes releases. Nothing is unpacked or kept unless
//! its checksum holds.

use std::fs::{File, Permissions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use ring::digest::{Algorithm, Context, SHA256, SHA512};

use super::{Cache, KUBERNETES, Program};
use crate::download::{self, DownloadError};
use crate::provision::{cannot, progress};
use crate::source::Diagnostic;

/// What only the envtest archive has for every system. It holds kubectl too.
pub const IN_ENVTEST: [Program; 2] = [Program::Etcd, Program::ApiServer];

const ENVTEST: (&str, &str) = (
    "KERF_ENVTEST_MIRROR",
    "https://github.com/kubernetes-sigs/controller-tools/releases/download",
);
const SINGLE: (&str, &str) = ("KERF_KUBERNETES_MIRROR", "https://dl.k8s.io/release");
const ATTEMPTS: u32 = 3;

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

fn site((variable, usual): (&str, &str)) -> String {
    let mirror = std::env::var(variable)
        .ok()
        .filter(|mirror| !mirror.is_empty());
    mirror
        .as_deref()
        .unwrap_or(usual)
        .trim_end_matches('/')
        .to_owned()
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

pub async fn install_envtest(cache: &Cache) -> Result<(), Diagnostic> {
    let (system, architecture) = platform();
    let url = format!(
        "{}/envtest-v{KUBERNETES}/envtest-v{KUBERNETES}-{system}-{architecture}.tar.gz",
        site(ENVTEST)
    );
    // Beside the user's own API server of another version, only etcd is of use.
    let same_minor = cache.kubernetes.minor == KUBERNETES.minor;
    let programs = [Program::Etcd, Program::ApiServer, Program::Kubectl].into_iter();
    let wanted = programs.filter(|&program| {
        (same_minor || program == Program::Etcd) && cache.find(program).is_none()
    });
    let places: Vec<_> = wanted.map(|program| cache.place(program)).collect();
    install(url, ("sha512", &SHA512), cache, move |archive| {
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
            let entry = entry?;
            let name = entry.path()?.file_name().map(ToOwned::to_owned);
            let place = places
                .iter()
                .find(|place| place.file_name() == name.as_deref());
            if let Some(place) = place.filter(|_| entry.header().entry_type().is_file()) {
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
    if program == Program::ControllerManager && system != "linux" {
        return Err(Diagnostic::error(format!(
            "Kubernetes releases {name} for Linux only"
        )));
    }
    let url = format!(
        "{}/v{}/bin/{system}/{architecture}/{name}",
        site(SINGLE),
        cache.kubernetes
    );
    let place = cache.place(program);
    install(url, ("sha256", &SHA256), cache, move |file| {
        put(file, &place)
    })
    .await
}

/// The ending of the checksum's URL, and its algorithm.
type Checksum = (&'static str, &'static Algorithm);

async fn install(
    url: String,
    checksum: Checksum,
    cache: &Cache,
    unpack: impl FnOnce(File) -> io::Result<()> + Send + 'static,
) -> Result<(), Diagnostic> {
    let what = format!("install {url}");
    let folder = cache.folder.clone();
    let installing = move || -> Result<(), InstallError> {
        let expected =
            retrying(|| download::fetch(&format!("{url}.{}", checksum.0), Duration::from_secs(15)));
        let expected =
            String::from_utf8_lossy(&expected.map_err(InstallError::NoChecksum)?).to_lowercase();
        let expected: String = expected
            .split_whitespace()
            .next()
            .unwrap_or("empty")
            .chars()
            .take(128)
            .collect();
        // It has no name, so an interrupted download leaves nothing.
        let mut file = tempfile::tempfile_in(folder)?;
        let actual = retrying(|| save(&url, checksum.1, &mut file))?;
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
