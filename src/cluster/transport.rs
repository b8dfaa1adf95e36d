//! The connections to one API server: HTTP/2 where it is offered, through a proxy where one is set.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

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
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::{Access, ApiError};

type Dialer = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;
type Service = BoxCloneSyncService<http::Request<Full<Bytes>>, http::Response<Incoming>, BoxError>;

/// A server may allow as few as 100 streams on a connection, and hyper queues the rest for ever.
const STREAMS_PER_LANE: usize = 90;
const PING: Duration = Duration::from_secs(10);

/// A connection, or under HTTP/1.1 a pool of them. Each holder of the `Arc` stands for one stream
/// on it.
pub type Connection = Arc<Service>;

/// What a transport offers the server.
#[derive(Clone, Copy)]
pub enum Protocols {
    Any,
    /// Only an HTTP/1.1 connection can be upgraded.
    Http1,
}

pub struct Transport {
    pub config: Config,
    pub compresses: bool,
    connector: HttpsConnector<Dialer>,
    base: BaseUriLayer,
    auth: Option<AuthLayer>,
    headers: ExtraHeadersLayer,
    speaks_http2: AtomicBool,
    connections: Mutex<Vec<Connection>>,
}

impl Transport {
    /// Blocks, since it may run a credential plugin.
    pub fn new(access: &Access, protocols: Protocols) -> Result<Self, ApiError> {
        Self::build(access, protocols).map_err(|error| {
            ApiError::Unusable(format!(
                "cannot use the kubeconfig for {}: {error}",
                access.server()
            ))
        })
    }

    fn build(access: &Access, protocols: Protocols) -> Result<Self, BoxError> {
        let mut config = Config::try_from(access.kubeconfig())?;
        config.default_retry = false;
        let host = config
            .cluster_url
            .host()
            .unwrap_or_default()
            .trim_matches(['[', ']']);
        let is_loopback = host == "localhost"
            || host
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        // As in kubectl, HTTPS_PROXY is not for this machine, nor for plain HTTP.
        if access.cluster.proxy_url.is_none()
            && (is_loopback || config.cluster_url.scheme_str() == Some("http"))
        {
            config.proxy_url = None;
        }
        let mut connector = HttpsConnectorBuilder::new()
            .with_tls_config(config.rustls_client_config()?)
            .https_or_http();
        if let Some(name) = config
            .tls_server_name
            .clone()
            .filter(|name| !name.is_empty())
        {
            connector =
                connector.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?));
        }
        let dialer = dialer(&config)?;
        let connector = match protocols {
            Protocols::Any => connector.enable_all_versions().wrap_connector(dialer),
            Protocols::Http1 => connector.enable_http1().wrap_connector(dialer),
        };
        Ok(Self {
            compresses: !config.disable_compression && !is_loopback,
            connector,
            base: config.base_uri_layer(),
            auth: config.auth_layer()?,
            headers: config.extra_headers_layer()?,
            speaks_http2: AtomicBool::new(false),
            connections: Mutex::default(),
            config,
        })
    }

    /// A lane with room for one more stream.
    pub fn connection(&self) -> Connection {
        let mut connections = self.connections();
        if let Some(connection) = connections
            .iter()
            .find(|connection| Arc::strong_count(connection) <= STREAMS_PER_LANE)
        {
            return connection.clone();
        }
        let client = Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            // Without this, requests that start together each dial a connection.
            .http2_only(self.speaks_http2.load(Ordering::Relaxed))
            .http2_keep_alive_interval(PING)
            .http2_keep_alive_timeout(PING)
            .build(self.connector.clone());
        let service = ServiceBuilder::new()
            .layer(&self.base)
            .option_layer(self.auth.as_ref())
            .layer(&self.headers)
            .map_err(BoxError::from)
            .service(client);
        let connection = Arc::new(Service::new(service));
        connections.push(connection.clone());
        connection
    }

    /// Sends nothing more down a lane that may be dead. What is on it carries on.
    pub fn retire(&self, connection: &Connection) {
        self.connections()
            .retain(|other| !Arc::ptr_eq(other, connection));
    }

    pub async fn call(
        &self,
        connection: &Connection,
        request: http::Request<Full<Bytes>>,
    ) -> Result<http::Response<Incoming>, BoxError> {
        let response = Service::clone(connection).oneshot(request).await?;
        self.speaks_http2.store(
            response.version() == http::Version::HTTP_2,
            Ordering::Relaxed,
        );
        Ok(response)
    }

    fn connections(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.connections
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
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
    let login = proxy
        .authority()
        .and_then(|authority| authority.as_str().rsplit_once('@'))
        .map(|(login, _)| {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            [user, password].map(|part| {
                percent_encoding::percent_decode_str(part)
                    .decode_utf8_lossy()
                    .into_owned()
            })
        });
    match proxy.scheme_str() {
        Some("socks5" | "socks5h") => {
            let mut socks = SocksV5::new(proxy, tcp);
            if let Some([user, password]) = login {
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
            if let Some(login) = login {
                let encoded = base64::engine::general_purpose::STANDARD.encode(login.join(":"));
                tunnel = tunnel.with_auth(HeaderValue::try_from(format!("Basic {encoded}"))?);
            }
            Ok(Dialer::new(tunnel.map_err(BoxError::from)))
        }
        _ => Err("the proxy's URL must start with http://, https:// or socks5://".into()),
    }
}
