//! Blocking downloads over HTTP and HTTPS, trusting the system's certificates and honouring the
//! proxy variables.

use std::io::{self, Read};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig, TlsConfigBuilder};
use ureq::{Agent, Body};
use url::{Host, Url};

const LARGEST_FILE: u64 = 64 << 20;
/// A server that sends nothing for this long has gone.
const SILENCE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("the server answered {0}")]
    Refused(http::StatusCode),
    #[error("it is larger than {} MB", LARGEST_FILE >> 20)]
    TooLarge,
    #[error("the server did not answer in time")]
    TimedOut,
    #[error("{0}")]
    Connection(#[source] io::Error),
    #[error("{0}")]
    Other(#[source] Box<ureq::Error>),
}

impl DownloadError {
    /// Whether another attempt could end differently.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Refused(status) => {
                status.is_server_error() || *status == http::StatusCode::TOO_MANY_REQUESTS
            }
            Self::TimedOut => true,
            // A certificate that is not trusted arrives as invalid data.
            Self::Connection(error) => error.kind() != io::ErrorKind::InvalidData,
            Self::TooLarge | Self::Other(_) => false,
        }
    }
}

impl From<ureq::Error> for DownloadError {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::TimedOut,
            ureq::Error::Io(error) => Self::Connection(error),
            other => Self::Other(Box::new(other)),
        }
    }
}

/// The whole of a file, after any redirects. The error does not repeat the URL.
pub fn fetch(url: &str, timeout: Duration) -> Result<Vec<u8>, DownloadError> {
    let mut content = Vec::new();
    open(url, timeout)?
        .into_reader()
        .take(LARGEST_FILE + 1)
        .read_to_end(&mut content)
        .map_err(ureq::Error::from)?;
    if content.len() as u64 > LARGEST_FILE {
        Err(DownloadError::TooLarge)
    } else {
        Ok(content)
    }
}

/// A file of any size, to be read within `timeout`.
pub fn open(url: &str, timeout: Duration) -> Result<Body, DownloadError> {
    static AGENT: LazyLock<Agent> = LazyLock::new(|| {
        Agent::config_builder()
            .tls_config(tls().root_certs(RootCerts::PlatformVerifier).build())
            .user_agent(concat!("kerf/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .timeout_connect(Some(SILENCE))
            .timeout_per_read(Some(SILENCE))
            .build()
            .new_agent()
    });
    let mut request = AGENT.get(url).config().timeout_global(Some(timeout));
    if is_loopback(url) {
        request = request.proxy(None);
    }
    let response = request.build().call()?;
    match response.status() {
        status if status.is_success() => Ok(response.into_body()),
        status => Err(DownloadError::Refused(status)),
    }
}

/// The one cryptography provider that kerf is built with.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but it builds with no CMake"
)]
pub fn crypto_provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn tls() -> TlsConfigBuilder {
    TlsConfig::builder().unversioned_rustls_crypto_provider(crypto_provider())
}

/// A proxy cannot reach this machine's loopback, so kubectl and other Go programs never use one for
/// it.
fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
