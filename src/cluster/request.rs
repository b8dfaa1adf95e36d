//! One request, tried until it is answered or its deadline comes.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{BoxStream, FuturesUnordered};
use http::{Method, header};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::transport::{Connection, Protocols, Transport};
use super::{ApiError, Cluster, Deadline};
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
    in_doubt: AtomicBool,
}

impl Request {
    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path.into())
    }

    pub(super) fn new(method: Method, path: String) -> Self {
        Self {
            method,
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

    /// Whether an attempt may have taken effect without its answer being seen.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.in_doubt.load(Ordering::Relaxed)
    }
}

/// The pauses between attempts: growing, and scattered so that tests do not come back all at once.
pub struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(Duration::from_millis(20))
    }
}

impl Backoff {
    const LONGEST: Duration = Duration::from_millis(600);

    fn next(&mut self) -> Duration {
        let pause = self.0.mul_f64(0.75 + fastrand::f64() / 2.0);
        self.0 = (self.0 * 2).min(Self::LONGEST);
        pause
    }

    /// Pauses, and says whether there is time for another attempt.
    pub async fn pause(&mut self, deadline: Deadline) -> bool {
        sleep_until(deadline.min(Instant::now() + self.next())).await;
        Instant::now() < deadline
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
            serde_json::from_slice(&body)
                .map_err(|error| ApiError::no_answer(self.access.server(), &error))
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
                .start(transport, &connection, request, "identity")
                .await?
                .into_body();
            let server = self.access.server().to_owned();
            Ok(Streamed::from_server(body, server, connection))
        })
        .await
    }

    pub(super) async fn transport(&self, deadline: Deadline) -> Result<&Transport, ApiError> {
        let build = self.transport.get_or_try_init(|| async {
            let access = self.access.clone();
            let built =
                tokio::task::spawn_blocking(move || Transport::new(&access, Protocols::Any)).await;
            built.unwrap_or_else(|error| Err(ApiError::Unusable(error.to_string())))
        });
        let late = |_| {
            ApiError::NoAnswer("the kubeconfig's credential plugin did not answer in time".into())
        };
        timeout_at(deadline, build).await.map_err(late)?
    }

    /// An attempt that is slow may be hung or just slow, so it is kept while another starts on a
    /// new connection.
    async fn persist<'a, T, Attempt: Future<Output = Result<T, ApiError>>>(
        &'a self,
        request: &Request,
        deadline: Deadline,
        attempt: impl Fn(&'a Transport, Connection) -> Attempt,
    ) -> Result<T, ApiError> {
        let transport = self.transport(deadline).await?;
        let mut last_error = None;
        let trying = async {
            let _slot = self.in_flight.acquire().await;
            let left = deadline.saturating_duration_since(Instant::now());
            let mut patience = (left / 3).clamp(Duration::from_millis(400), Duration::from_secs(5));
            patience = self
                .access
                .request_timeout
                .map_or(patience, |limit| limit.min(patience));
            let mut attempts = FuturesUnordered::new();
            let mut backoff = Backoff::default();
            loop {
                let connection = transport.connection();
                attempts.push(Box::pin(
                    self.limited(attempt(transport, connection.clone())),
                ));
                match tokio::time::timeout(patience, attempts.next()).await {
                    Ok(Some(Err(error))) if error.is_transient() => {
                        request
                            .in_doubt
                            .fetch_or(error.code() != Some(429), Ordering::Relaxed);
                        let asked = if let ApiError::Status { retry_after, .. } = error {
                            retry_after
                        } else {
                            None
                        };
                        last_error = Some(error);
                        sleep(backoff.next().max(asked.unwrap_or_default())).await;
                    }
                    Ok(Some(outcome)) => return outcome,
                    Ok(None) | Err(_) => {
                        request.in_doubt.store(true, Ordering::Relaxed);
                        transport.retire(&connection);
                        if attempts.len() > 1 {
                            patience *= 2;
                        }
                    }
                }
            }
        };
        let outcome = timeout_at(deadline, trying).await;
        outcome.unwrap_or_else(|_| {
            request.in_doubt.store(true, Ordering::Relaxed);
            Err(last_error.unwrap_or_else(|| self.timed_out()))
        })
    }

    async fn limited<T>(
        &self,
        attempt: impl Future<Output = Result<T, ApiError>>,
    ) -> Result<T, ApiError> {
        match self.access.request_timeout {
            Some(limit) => tokio::time::timeout(limit, attempt)
                .await
                .map_err(|_| self.timed_out())?,
            None => attempt.await,
        }
    }

    pub fn timed_out(&self) -> ApiError {
        ApiError::NoAnswer(format!(
            "no answer from {}: the request timed out",
            self.access.server()
        ))
    }

    async fn whole(
        &self,
        transport: &Transport,
        connection: Connection,
        request: &Request,
    ) -> Result<Bytes, ApiError> {
        let encoding = if transport.compresses {
            "gzip"
        } else {
            "identity"
        };
        self.read_body(
            self.start(transport, &connection, request, encoding)
                .await?,
        )
        .await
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
