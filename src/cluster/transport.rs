//! The connections to one API server: HTTP/2 where it is offered, through a proxy where one is set.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::Engine;
use bytes::Bytes;
use http::{HeaderValue, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{
    FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream,
};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::Config;
use kube::client::ConfigExt;
use kube::client::middleware::{AuthLayer, BaseUriLayer, ExtraHeadersLayer};
use kube::config::AuthInfo;
use percent_encoding::percent_decode_str;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::Access;
use super::credentials::Credentials;
use crate::sync::locked;

type Dialer = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;
type Service = BoxCloneSyncService<http::Request<Full<Bytes>>, http::Response<Incoming>, BoxError>;

/// A server may allow as few as 100 streams on a connection, and hyper queues the rest for ever.
const STREAMS_PER_CONNECTION: usize = 90;
/// A connection that has carried no answer for this long, while one is due, may be dead.
const SILENCE: Duration = Duration::from_secs(2);
const PING: Duration = Duration::from_secs(10);

/// A connection, or under HTTP/1.1 a pool of them. Each holder of the `Arc` stands for one stream
/// on it.
pub type Connection = Arc<Channel>;

pub struct Channel {
    service: Service,
    /// When it was opened, or last carried an answer.
    last_alive: Mutex<Instant>,
}

pub struct Transport {
    pub compresses: bool,
    connector: HttpsConnector<Dialer>,
    layers: Layers,
    speaks_http2: AtomicBool,
    connections: Mutex<Vec<Connection>>,
    /// Speaks HTTP/1.1 alone, since no other connection can be upgraded.
    upgradable: Service,
}

/// What each request gets on its way: the server's address, credentials and impersonation.
struct Layers {
    base: BaseUriLayer,
    auth: Option<AuthLayer>,
    headers: ExtraHeadersLayer,
}

impl Layers {
    fn around(&self, client: Client<HttpsConnector<Dialer>, Full<Bytes>>) -> Service {
        let service = ServiceBuilder::new()
            .layer(&self.base)
            .option_layer(self.auth.as_ref())
            .layer(&self.headers)
            .map_err(BoxError::from)
            .service(client);
        Service::new(service)
    }
}

impl Transport {
    /// Blocks, since it may read the system's certificates.
    pub fn new(
        access: &Access,
        mut config: Config,
        credentials: &Credentials,
    ) -> Result<Self, BoxError> {
        // `kube` is left only with what it need not run or read anything for.
        config.auth_info = AuthInfo {
            token: credentials.token.clone().map(Into::into),
            token_file: None,
            exec: None,
            client_certificate: None,
            client_certificate_data: None,
            client_key: None,
            client_key_data: None,
            ..config.auth_info
        };
        let is_loopback = is_loopback(&config.cluster_url);
        // As in kubectl, HTTPS_PROXY is not for this machine, nor for plain HTTP.
        if access.cluster.proxy_url.is_none()
            && (is_loopback || config.cluster_url.scheme_str() == Some("http"))
        {
            config.proxy_url = None;
        }
        let mut tls = config.rustls_client_config()?;
        if let Some(certificate) = &credentials.certificate {
            tls.client_auth_cert_resolver = certificate.resolver()?;
        }
        let server_name = match config.tls_server_name.clone() {
            Some(name) if !name.is_empty() => Some(ServerName::try_from(name)?),
            _ => None,
        };
        let https = || {
            let builder = HttpsConnectorBuilder::new()
                .with_tls_config(tls.clone())
                .https_or_http();
            match server_name.clone() {
                Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name)),
                None => builder,
            }
        };
        let dialer = dialer(&config)?;
        let layers = Layers {
            base: config.base_uri_layer(),
            auth: config.auth_layer()?,
            headers: config.extra_headers_layer()?,
        };
        let http1 = https().enable_http1().wrap_connector(dialer.clone());
        Ok(Self {
            compresses: !config.disable_compression && !is_loopback,
            connector: https().enable_all_versions().wrap_connector(dialer),
            upgradable: layers.around(client_builder().build(http1)),
            layers,
            speaks_http2: AtomicBool::new(false),
            connections: Mutex::default(),
        })
    }

    /// A connection with room for one more stream.
    pub fn connection(&self) -> Connection {
        let mut connections = locked(&self.connections);
        let has_room =
            |connection: &&Connection| Arc::strong_count(connection) <= STREAMS_PER_CONNECTION;
        if let Some(connection) = connections.iter().find(has_room) {
            return connection.clone();
        }
        let client = client_builder()
            // Without this, requests that start together each dial a connection.
            .http2_only(self.speaks_http2.load(Ordering::Relaxed))
            .http2_keep_alive_interval(PING)
            .http2_keep_alive_timeout(PING)
            .build(self.connector.clone());
        let connection = Arc::new(Channel {
            service: self.layers.around(client),
            last_alive: Mutex::new(Instant::now()),
        });
        connections.push(connection.clone());
        connection
    }

    /// Sends nothing more down a connection that may be dead. What is on it carries on. One that
    /// has just been alive is kept: the server is slow then, and more handshakes would slow it more.
    pub fn retire_if_silent(&self, connection: &Connection) {
        if locked(&connection.last_alive).elapsed() >= SILENCE {
            locked(&self.connections).retain(|other| !Arc::ptr_eq(other, connection));
        }
    }

    pub async fn call(
        &self,
        connection: &Connection,
        request: http::Request<Full<Bytes>>,
    ) -> Result<http::Response<Incoming>, BoxError> {
        let response = connection.service.clone().oneshot(request).await?;
        *locked(&connection.last_alive) = Instant::now();
        self.speaks_http2.store(
            response.version() == http::Version::HTTP_2,
            Ordering::Relaxed,
        );
        Ok(response)
    }

    pub async fn call_upgradable(
        &self,
        request: http::Request<Full<Bytes>>,
    ) -> Result<http::Response<Incoming>, BoxError> {
        self.upgradable.clone().oneshot(request).await
    }
}

fn client_builder() -> hyper_util::client::legacy::Builder {
    let mut builder = Client::builder(TokioExecutor::new());
    builder
        .timer(TokioTimer::new())
        .pool_timer(TokioTimer::new());
    builder
}

fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// The user and the password in a proxy's URL.
fn proxy_login(proxy: &Uri) -> Option<(String, String)> {
    let (login, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    Some((decode(user), decode(password)))
}

fn dialer(config: &Config) -> Result<Dialer, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let Some(proxy) = config.proxy_url.clone() else {
        return Ok(Dialer::new(
            tcp.map_response(MaybeHttpsStream::Http)
                .map_err(BoxError::from),
        ));
    };
    let login = proxy_login(&proxy);
    match proxy.scheme_str() {
        Some("socks5" | "socks5h") => {
            let mut socks = SocksV5::new(proxy, tcp);
            if let Some((user, password)) = login {
                socks = socks.with_auth(user, password);
            }
            Ok(Dialer::new(
                socks
                    .map_response(MaybeHttpsStream::Http)
                    .map_err(BoxError::from),
            ))
        }
        Some("http" | "https") => {
            let mut tunnel = Tunnel::new(proxy, config.rustls_https_connector_with_connector(tcp)?);
            if let Some((user, password)) = login {
                let encoded =
                    base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
                tunnel = tunnel.with_auth(HeaderValue::try_from(format!("Basic {encoded}"))?);
            }
            Ok(Dialer::new(tunnel.map_err(BoxError::from)))
        }
        _ => Err("the proxy's URL must start with http://, https:// or socks5://".into()),
    }
}
