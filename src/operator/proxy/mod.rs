//! The server on loopback that an operator takes for the API server. It speaks HTTP/1.1 over TLS,
//! and serves nobody who lacks its token.

mod exchange;
mod traffic;
mod watches;

use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use http::{StatusCode, header};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tower::BoxError;

use super::certificates::ServerIdentity;
use super::{Process, wire};
use crate::download::crypto_provider;
use crate::mask::Masker;
use crate::source::Diagnostic;
use crate::value::value;
pub use traffic::Traffic;

/// A listener fails while the process is out of file descriptors.
const AFTER_A_FAILED_ACCEPT: Duration = Duration::from_millis(50);

type Response = http::Response<UnsyncBoxBody<Bytes, io::Error>>;

/// It has its port, and serves nobody until it is told whose proxy it is.
pub struct Proxy {
    listener: TcpListener,
    acceptor: TlsAcceptor,
    authority: String,
    token: String,
    pub port: u16,
}

impl Proxy {
    pub async fn bind(masker: &Masker) -> Result<Self, Diagnostic> {
        let identity = ServerIdentity::generate()?;
        let proxy = Self::bind_as(identity)
            .await
            .map_err(|error| Diagnostic::error(format!("cannot start the proxy: {error}")))?;
        masker.learn_text(&proxy.token);
        Ok(proxy)
    }

    async fn bind_as(identity: ServerIdentity) -> Result<Self, BoxError> {
        let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes())?;
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
        let config = rustls::ServerConfig::builder_with_provider(crypto_provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)?;
        let random = ring::rand::generate::<[u8; 32]>(&SystemRandom::new())
            .map_err(|_| "the system gives no random bytes")?;
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        Ok(Self {
            port: listener.local_addr()?.port(),
            listener,
            acceptor: Arc::new(config).into(),
            authority: identity.authority,
            token: BASE64_URL_SAFE_NO_PAD.encode(random.expose()),
        })
    }

    /// `namespace` is the one that the operator takes for its own.
    pub fn kubeconfig(&self, namespace: &str) -> String {
        let cluster = value!({
            "server": format!("https://127.0.0.1:{}", self.port),
            "certificate-authority-data": BASE64_STANDARD.encode(&self.authority),
        });
        let context = value!({"cluster": "kerf", "user": "kerf", "namespace": namespace});
        let config = value!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "kerf",
            "contexts": [{"name": "kerf", "context": context}],
            "clusters": [{"name": "kerf", "cluster": cluster}],
            "users": [{"name": "kerf", "user": {"token": self.token}}],
        });
        // JSON is YAML too, and an operator with no YAML library can read it.
        config.to_string()
    }

    /// Dropping the future closes every connection.
    pub async fn serve(self, process: Weak<Process>) {
        let gate = Arc::new(Gate {
            acceptor: self.acceptor,
            credential: format!("Bearer {}", self.token),
            process,
        });
        let mut connections = JoinSet::new();
        loop {
            match self.listener.accept().await {
                Ok((socket, _)) => {
                    connections.spawn(gate.clone().converse(socket));
                }
                Err(_) => tokio::time::sleep(AFTER_A_FAILED_ACCEPT).await,
            }
            while connections.try_join_next().is_some() {}
        }
    }
}

struct Gate {
    acceptor: TlsAcceptor,
    credential: String,
    process: Weak<Process>,
}

impl Gate {
    async fn converse(self: Arc<Self>, socket: TcpStream) -> Result<(), BoxError> {
        socket.set_nodelay(true)?;
        let stream = self.acceptor.accept(socket).await?;
        let service = hyper::service::service_fn(move |request| self.clone().admit(request));
        hyper::server::conn::http1::Builder::new()
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades()
            .await?;
        Ok(())
    }

    /// An error closes the connection with no answer.
    async fn admit(self: Arc<Self>, mut request: http::Request<Incoming>) -> io::Result<Response> {
        let offered = request.headers_mut().remove(header::AUTHORIZATION);
        // Digests are compared, so that the time that it takes says nothing about the token.
        let is_known = offered.is_some_and(|offered| {
            let expected = digest(&SHA256, self.credential.as_bytes());
            digest(&SHA256, offered.as_bytes()).as_ref() == expected.as_ref()
        });
        if !is_known {
            return Ok(failure(
                StatusCode::UNAUTHORIZED,
                "Unauthorized",
                "Unauthorized",
            ));
        }
        let process = self.process.upgrade().ok_or_else(reset)?;
        exchange::run(process, request).await
    }
}

fn reset() -> io::Error {
    io::ErrorKind::ConnectionReset.into()
}

fn whole(body: Bytes) -> UnsyncBoxBody<Bytes, io::Error> {
    Full::new(body)
        .map_err(|never| match never {})
        .boxed_unsync()
}

fn failure(code: StatusCode, reason: &str, message: &str) -> Response {
    let status = wire::status(code.as_u16(), reason, message);
    let mut response = Response::new(whole(status.to_string().into()));
    *response.status_mut() = code;
    let json = header::HeaderValue::from_static("application/json");
    response.headers_mut().insert(header::CONTENT_TYPE, json);
    response
}
