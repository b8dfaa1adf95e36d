//! A request, and one attempt at it.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use http::{Method, header};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;

use super::retry::Repetition;
use super::transport::{Connection, Transport};
use super::{ApiError, Cluster, Deadline, json};
use crate::value::Value;

const AGENT: &str = concat!("kerf/", env!("CARGO_PKG_VERSION"));
const JSON: &str = "application/json";

pub struct Request {
    method: Method,
    /// With its query, encoded.
    path: String,
    accept: &'static str,
    content_type: &'static str,
    body: Bytes,
    pub(super) repetition: Repetition,
    in_doubt: AtomicBool,
}

impl Request {
    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path.into())
    }

    pub(super) fn new(method: Method, path: String) -> Self {
        let repetition = if method == Method::GET {
            Repetition::Free
        } else {
            Repetition::Unsafe
        };
        Self {
            method,
            repetition,
            path,
            accept: JSON,
            content_type: JSON,
            body: Bytes::new(),
            in_doubt: AtomicBool::new(false),
        }
    }

    pub fn accept(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub(super) fn body(self, content_type: &'static str, body: &Value) -> Self {
        Self {
            content_type,
            body: body.to_string().into(),
            ..self
        }
    }

    /// For a write that cannot take effect twice.
    pub(super) fn idempotent(self) -> Self {
        Self {
            repetition: Repetition::Harmless,
            ..self
        }
    }

    pub(super) fn put_in_doubt(&self) {
        self.in_doubt.store(true, Ordering::Relaxed);
    }

    /// Whether an attempt may have taken effect without its answer being seen.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.in_doubt.load(Ordering::Relaxed)
    }
}

/// The body of an answer that goes on arriving.
pub struct Streamed(BoxStream<'static, Result<Bytes, ApiError>>);

impl Streamed {
    fn from_server(body: Incoming, server: String, connection: Connection) -> Self {
        let chunks = body.into_data_stream().map(move |chunk| {
            // The stream counts against its connection for as long as it is open.
            let _held = &connection;
            chunk.map_err(|error| ApiError::no_answer(&server, &error))
        });
        Self(chunks.boxed())
    }

    /// `None` at its clean end. It has no deadline, and loses nothing if it is cancelled.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        self.0.next().await.transpose()
    }
}

impl Cluster {
    /// The body of a successful answer.
    pub async fn send(&self, request: &Request, deadline: Deadline) -> Result<Bytes, ApiError> {
        if let Some(body) = self
            .answer_whole_here(&request.method, &request.path)
            .await?
        {
            return Ok(body);
        }
        self.persist(request, deadline, |transport, connection| {
            self.whole(transport, connection, request)
        })
        .await
    }

    pub async fn json(&self, request: &Request, deadline: Deadline) -> Result<Value, ApiError> {
        let Request {
            method, path, body, ..
        } = request;
        if let Some(body) = self.answer_whole_here(method, path).await? {
            return serde_json::from_slice(&body)
                .map_err(|error| ApiError::Unusable(error.to_string()));
        }
        let _announced = self.announce_write(method, path, body).await;
        self.persist(request, deadline, |transport, connection| async move {
            let body = self.whole(transport, connection, request).await?;
            json::parse(&body).map_err(|error| ApiError::no_answer(self.access.server(), &error))
        })
        .await
        .inspect(|answer| (self.observer)(answer))
    }

    /// For watches and logs. The deadline is for the start of the answer.
    pub async fn open(&self, request: &Request, deadline: Deadline) -> Result<Streamed, ApiError> {
        if let Some(body) = self.answer_here(&request.method, &request.path).await? {
            return Ok(Streamed(body.map(Ok).fuse().boxed()));
        }
        self.persist(request, deadline, |transport, connection| async move {
            let body = self
                .start(&transport, &connection, request, "identity")
                .await?
                .into_body();
            let server = self.access.server().to_owned();
            Ok(Streamed::from_server(body, server, connection))
        })
        .await
    }

    /// For a success whose body is not what an API server sends for this path.
    pub(super) fn not_the_answer(&self, path: &str) -> ApiError {
        let server = self.access.server();
        ApiError::NoAnswer(format!(
            "no answer from {server}: something else answered for {path}"
        ))
    }

    pub fn timed_out(&self) -> ApiError {
        ApiError::NoAnswer(format!(
            "no answer from {}: the request timed out",
            self.access.server()
        ))
    }

    async fn whole(
        &self,
        transport: Arc<Transport>,
        connection: Connection,
        request: &Request,
    ) -> Result<Bytes, ApiError> {
        let encoding = if transport.compresses {
            "gzip"
        } else {
            "identity"
        };
        let response = self
            .start(&transport, &connection, request, encoding)
            .await?;
        self.read_body(response).await
    }

    async fn start(
        &self,
        transport: &Transport,
        connection: &Connection,
        request: &Request,
        encoding: &'static str,
    ) -> Result<http::Response<Incoming>, ApiError> {
        let mut outgoing = http::Request::builder()
            .method(&request.method)
            .uri(&request.path)
            .header(header::USER_AGENT, AGENT)
            .header(header::ACCEPT, request.accept)
            .header(header::ACCEPT_ENCODING, encoding);
        if !request.body.is_empty() {
            outgoing = outgoing.header(header::CONTENT_TYPE, request.content_type);
        }
        let outgoing = outgoing
            .body(Full::new(request.body.clone()))
            .map_err(|error| {
                ApiError::Unusable(format!("cannot ask for {}: {error}", request.path))
            })?;
        let response = transport.call(connection, outgoing).await;
        let response =
            response.map_err(|error| ApiError::no_answer(self.access.server(), &*error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let retry_after = response.headers().get(header::RETRY_AFTER);
        let retry_after =
            retry_after.and_then(|seconds| seconds.to_str().ok()?.parse::<u16>().ok());
        let code = response.status().as_u16();
        let body = self.read_body(response).await?;
        Err(ApiError::of_answer(
            code,
            &body,
            retry_after.map(|seconds| Duration::from_secs(seconds.into())),
        ))
    }

    async fn read_body(&self, response: http::Response<Incoming>) -> Result<Bytes, ApiError> {
        let server = self.access.server();
        let is_compressed = response
            .headers()
            .get(header::CONTENT_ENCODING)
            .is_some_and(|name| name == "gzip");
        let body = response
            .into_body()
            .collect()
            .await
            .map_err(|error| ApiError::no_answer(server, &error))?
            .to_bytes();
        if !is_compressed {
            return Ok(body);
        }
        let mut plain = Vec::new();
        let unpacked = flate2::read::GzDecoder::new(&*body).read_to_end(&mut plain);
        unpacked
            .map(|_| plain.into())
            .map_err(|error| ApiError::no_answer(server, &error))
    }
}
