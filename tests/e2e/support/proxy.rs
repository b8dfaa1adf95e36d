//! A proxy on loopback, in front of the real API server, that spoils the requests which a test
//! chooses.

mod tls;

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
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use super::api::RUNTIME;
use super::{Api, Scratch, plane};

/// A request, as the rule sees it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// With its query.
    pub path: String,
    pub token: Option<String>,
    /// The client's, in DER. Only a proxy that speaks HTTP/2 asks for one.
    pub certificate: Option<Vec<u8>>,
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

#[derive(Clone)]
pub enum Fault {
    None,
    Status(u16),
    /// A gateway answers with a page of HTML, and the server never gets the request.
    Page(u16),
    /// The connection closes before the server gets the request. Under HTTP/2 the stream does.
    Reset,
    Hang,
    /// The server gets the request after this long, even if the client has gone by then.
    Delay(Duration),
    /// The server gets the request, and the connection closes before its answer.
    LoseReply,
    /// The server gets the request, and its answer is replaced by this text.
    Garble(&'static str),
    /// A watch ends in the middle of its first event.
    Cut,
    /// A watch is cut after this long.
    CutAfter(Duration),
    /// A watch opens, and then says nothing.
    Silence,
    /// A watch gets a 410 as its first event.
    Expire,
    /// A watch gets the 410 of a cache that can replay nothing from before this moment.
    ExpireUpToNow,
    /// The request is made with this path.
    Rewrite(String),
    /// The request goes to another control plane, and so to another etcd.
    Divert(Api),
}

pub struct Proxy {
    pub kubeconfig: PathBuf,
    /// Its entry for a kubeconfig with another user.
    pub cluster: Value,
    forwarder: Arc<Forwarder>,
    _server: AbortOnDropHandle<Infallible>,
}

type Rule = Box<dyn FnMut(&Seen) -> Fault + Send>;
type Answer = http::Response<UnsyncBoxBody<Bytes, io::Error>>;

struct Forwarder {
    client: kube::Client,
    /// Requests that wait for a slow rule must not each hold a thread.
    rule: tokio::sync::Mutex<Rule>,
    seen: Mutex<Vec<Seen>>,
}

impl Proxy {
    /// It speaks HTTP/1.1, with no TLS. The rule may make requests of its own.
    pub fn start(scratch: &Scratch, rule: impl FnMut(&Seen) -> Fault + Send + 'static) -> Self {
        Self::listen(scratch, None, Box::new(rule))
    }

    /// It speaks HTTP/2 over TLS, as a real server does.
    pub fn start_http2(
        scratch: &Scratch,
        rule: impl FnMut(&Seen) -> Fault + Send + 'static,
    ) -> Self {
        Self::listen(scratch, Some(tls::acceptor()), Box::new(rule))
    }

    fn listen(scratch: &Scratch, tls: Option<TlsAcceptor>, rule: Rule) -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let cluster = match tls {
            Some(_) => {
                json!({"server": format!("https://{address}"), "insecure-skip-tls-verify": true})
            }
            None => json!({"server": format!("http://{address}")}),
        };
        let forwarder = Arc::new(Forwarder {
            client: plane().api.client.clone(),
            rule: rule.into(),
            seen: Mutex::default(),
        });
        let serving = forwarder.clone();
        let server = RUNTIME.spawn(async move {
            loop {
                let (socket, _) = listener.accept().await.unwrap();
                socket.set_nodelay(true).unwrap();
                tokio::spawn(serving.clone().serve(socket, tls.clone()));
            }
        });
        Self {
            kubeconfig: scratch.kubeconfig(&cluster, &json!({})),
            cluster,
            forwarder,
            _server: AbortOnDropHandle::new(server),
        }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.forwarder.seen.lock().unwrap().clone()
    }

    /// How many requests had this method, and this in their path.
    pub fn count(&self, method: &str, part: &str) -> usize {
        let seen = self.seen();
        seen.iter().filter(|seen| seen.is(method, part)).count()
    }
}

impl Forwarder {
    async fn serve(self: Arc<Self>, socket: TcpStream, tls: Option<TlsAcceptor>) -> io::Result<()> {
        let service = |certificate: Option<Vec<u8>>| {
            hyper::service::service_fn(move |request| {
                self.clone().handle(request, certificate.clone())
            })
        };
        let Some(tls) = tls else {
            let serving =
                http1::Builder::new().serve_connection(TokioIo::new(socket), service(None));
            return serving.await.map_err(io::Error::other);
        };
        let stream = tls.accept(socket).await?;
        let chain = stream.get_ref().1.peer_certificates();
        let certificate = chain.map(|chain| chain[0].to_vec());
        http2::Builder::new(TokioExecutor::new())
            .serve_connection(TokioIo::new(stream), service(certificate))
            .await
            .map_err(io::Error::other)
    }

    async fn handle(
        self: Arc<Self>,
        request: http::Request<Incoming>,
        certificate: Option<Vec<u8>>,
    ) -> io::Result<Answer> {
        let (head, body) = request.into_parts();
        let authorization = head.headers.get("authorization");
        let seen = Seen {
            method: head.method.to_string(),
            path: head.uri.path_and_query().unwrap().to_string(),
            token: authorization
                .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "))
                .map(str::to_owned),
            certificate,
        };
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        let mut rule = self.rule.lock().await;
        self.seen.lock().unwrap().push(seen.clone());
        let fault = tokio::task::block_in_place(|| rule(&seen));
        drop(rule);
        let path = match &fault {
            Fault::Status(code) => return Ok(whole(*code, &status(*code, "injected fault"))),
            Fault::Page(code) => return Ok(text(*code, "<html>no healthy upstream</html>")),
            Fault::Expire => return Ok(expired("injected fault")),
            Fault::ExpireUpToNow => {
                let now =
                    tokio::task::block_in_place(|| plane().api.revision("/api/v1/namespaces"));
                return Ok(too_old(&seen.path, now));
            }
            Fault::Reset => return Err(reset()),
            Fault::Hang => future::pending().await,
            Fault::Silence => {
                let opening = stream::iter([Ok(Bytes::from("\n"))]);
                return Ok(streamed(200, opening.chain(stream::pending())));
            }
            Fault::Rewrite(path) => path,
            _ => &seen.path,
        };
        let mut outgoing = http::Request::builder().method(head.method).uri(path);
        for name in ["content-type", "accept"] {
            if let Some(value) = head.headers.get(name) {
                outgoing = outgoing.header(name, value);
            }
        }
        let outgoing = outgoing.body(body.to_vec().into()).unwrap();
        let delay = match fault {
            Fault::Delay(delay) => Some(delay),
            _ => None,
        };
        let client = match &fault {
            Fault::Divert(other) => other.client.clone(),
            _ => self.client.clone(),
        };
        // A task of its own outlives a client that gives up.
        let sending = tokio::spawn(async move {
            if let Some(delay) = delay {
                tokio::time::sleep(delay).await;
            }
            client.send(outgoing).await
        });
        spoil(sending.await?.map_err(io::Error::other)?, fault)
    }
}

fn spoil(reply: http::Response<kube::client::Body>, fault: Fault) -> io::Result<Answer> {
    let code = reply.status().as_u16();
    let chunks = reply.into_body().into_data_stream();
    let chunks = chunks.map_err(io::Error::other);
    // The pause lets what came before go out before the connection closes.
    let cut = stream::once(async {
        tokio::time::sleep(Duration::from_millis(20)).await;
        Err(reset())
    });
    Ok(match fault {
        Fault::LoseReply => return Err(reset()),
        Fault::Garble(instead) => text(code, instead),
        Fault::Cut => {
            let half = chunks.take(1).map_ok(|it| it.slice(..it.len() / 2));
            streamed(code, half.chain(cut))
        }
        Fault::CutAfter(time) => {
            streamed(code, chunks.take_until(tokio::time::sleep(time)).chain(cut))
        }
        _ => streamed(code, chunks),
    })
}

fn reset() -> io::Error {
    io::ErrorKind::ConnectionReset.into()
}

fn streamed(code: u16, chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Answer {
    let mut answer = http::Response::builder()
        .status(code)
        .header("content-type", "application/json");
    if code == 429 {
        answer = answer.header("retry-after", "1");
    }
    let body = StreamBody::new(chunks.map_ok(Frame::data));
    answer.body(body.boxed_unsync()).unwrap()
}

fn text(code: u16, body: &str) -> Answer {
    streamed(code, stream::iter([Ok(Bytes::from(format!("{body}\n")))]))
}

fn whole(code: u16, body: &Value) -> Answer {
    text(code, &body.to_string())
}

fn status(code: u16, message: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "code": code, "message": format!("{message} {code}")})
}

fn expired(message: &str) -> Answer {
    whole(
        200,
        &json!({"type": "ERROR", "object": status(410, message)}),
    )
}

/// In the words of the server's watch cache.
fn too_old(path: &str, oldest: u64) -> Answer {
    let mut query = url::form_urlencoded::parse(path.as_bytes());
    let (_, asked) = query.find(|(key, _)| key == "resourceVersion").unwrap();
    expired(&format!("too old resource version: {asked} ({oldest})"))
}

impl Api {
    /// The revision of now, in the store that holds this collection.
    pub fn revision(&self, collection: &str) -> u64 {
        let list = self.get(&format!("{collection}?limit=1")).unwrap();
        let version = list["metadata"]["resourceVersion"].as_str().unwrap();
        version.parse().unwrap()
    }
}
