//! A proxy on loopback, in front of the real API server, that spoils the requests which a test
//! chooses.

use std::convert::Infallible;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::api::RUNTIME;
use super::{Scratch, plane};

/// A request, as the rule sees it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// With its query.
    pub path: String,
}

impl Seen {
    pub fn is_watch(&self) -> bool {
        self.path.contains("watch=")
    }

    /// The same method, and this in its path.
    pub fn is(&self, method: &str, part: &str) -> bool {
        self.method == method && self.path.contains(part)
    }
}

#[derive(Clone, Debug)]
pub enum Fault {
    None,
    Status(u16),
    /// The connection closes before the server gets the request.
    Reset,
    Hang,
    /// The server gets the request, and the connection closes before its answer.
    LoseReply,
    /// A watch ends in the middle of its first event.
    Cut,
    /// A watch opens, and then says nothing.
    Silence,
    /// A watch gets a 410 as its first event.
    Expire,
    /// The request is made with this path.
    Rewrite(String),
}

pub struct Proxy {
    pub kubeconfig: PathBuf,
    seen: Arc<Mutex<Vec<Seen>>>,
    _server: AbortOnDropHandle<Infallible>,
}

type Answer = http::Response<UnsyncBoxBody<Bytes, io::Error>>;

impl Proxy {
    pub fn start(scratch: &Scratch, rule: impl FnMut(&Seen) -> Fault + Send + 'static) -> Self {
        let client = plane().api.client.clone();
        let rule = Arc::new(Mutex::new(rule));
        let seen = Arc::new(Mutex::new(Vec::new()));
        let listener = RUNTIME
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let kubeconfig = scratch.kubeconfig(
            &json!({"server": format!("http://{}", listener.local_addr().unwrap())}),
            &json!({}),
        );
        let log = seen.clone();
        let service = hyper::service::service_fn(move |request: http::Request<Incoming>| {
            let seen = Seen {
                method: request.method().to_string(),
                path: request.uri().to_string(),
            };
            let fault = rule.lock().unwrap()(&seen);
            log.lock().unwrap().push(seen);
            answer(client.clone(), request, fault)
        });
        let server = RUNTIME.spawn(async move {
            loop {
                let (socket, _) = listener.accept().await.unwrap();
                socket.set_nodelay(true).unwrap();
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new()
                        .serve_connection(TokioIo::new(socket), service.clone()),
                );
            }
        });
        Self {
            kubeconfig,
            seen,
            _server: AbortOnDropHandle::new(server),
        }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

fn streamed(
    code: u16,
    chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
) -> io::Result<Answer> {
    let answer = http::Response::builder()
        .status(code)
        .header("content-type", "application/json");
    let answer = if code == 429 {
        answer.header("retry-after", "1")
    } else {
        answer
    };
    Ok(answer
        .body(StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync())
        .unwrap())
}

fn whole(code: u16, body: &Value) -> io::Result<Answer> {
    streamed(code, stream::iter([Ok(Bytes::from(format!("{body}\n")))]))
}

async fn answer(
    client: kube::Client,
    request: http::Request<Incoming>,
    fault: Fault,
) -> io::Result<Answer> {
    let status = |code: u16| json!({"apiVersion": "v1", "kind": "Status", "code": code, "message": format!("injected fault {code}")});
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let path = match &fault {
        Fault::Status(code) => return whole(*code, &status(*code)),
        Fault::Expire => return whole(200, &json!({"type": "ERROR", "object": status(410)})),
        Fault::Reset => return Err(io::ErrorKind::ConnectionReset.into()),
        Fault::Hang => future::pending().await,
        Fault::Silence => {
            return streamed(
                200,
                stream::iter([Ok(Bytes::from("\n"))]).chain(stream::pending()),
            );
        }
        Fault::Rewrite(path) => path.clone(),
        _ => head.uri.to_string(),
    };
    let headers = head
        .headers
        .iter()
        .filter(|(name, _)| ["content-type", "accept"].contains(&name.as_str()));
    let outgoing = headers.fold(
        http::Request::builder().method(head.method).uri(path),
        |it, (name, value)| it.header(name, value),
    );
    let reply = client
        .send(outgoing.body(body.to_vec().into()).unwrap())
        .await
        .map_err(io::Error::other)?;
    let code = reply.status().as_u16();
    let chunks = reply
        .into_body()
        .into_data_stream()
        .map_err(io::Error::other);
    match fault {
        Fault::LoseReply => Err(io::ErrorKind::ConnectionReset.into()),
        Fault::Cut => {
            // The pause lets the half go out before the connection closes.
            let cut = stream::once(async {
                tokio::time::sleep(Duration::from_millis(20)).await;
                Err(io::ErrorKind::ConnectionReset.into())
            });
            streamed(
                code,
                chunks
                    .take(1)
                    .map_ok(|chunk| chunk.slice(..chunk.len() / 2))
                    .chain(cut),
            )
        }
        _ => streamed(code, chunks),
    }
}
