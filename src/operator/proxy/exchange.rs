//! One request on its way through the proxy: read, perhaps spoilt by a fault, passed on, recorded.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use http::{StatusCode, header};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::upgrade::OnUpgrade;
use tokio::time::Instant;

use super::{Response, failure, reset, watches, whole};
use crate::clock::Moment;
use crate::cluster::{ApiError, PatchKind, Target, Write};
use crate::object::KubeObject;
use crate::operator::faults::Strike;
use crate::operator::request::{Answer, RequestTarget};
use crate::operator::wire::{self, Framing};
use crate::operator::{AttemptOperators, Process, Request};
use crate::spec::FaultAction;
use crate::value::{Value, value};

/// For what kerf itself asks while the operator's request waits.
const ASIDE: Duration = Duration::from_secs(10);
const RIVAL_ANNOTATION: &str = "kerf/conflict";
const INJECTED_ERROR: &str = "Internal error occurred: kerf injected this fault";

struct Exchange {
    process: Arc<Process>,
    /// The attempts that were running when it was made.
    views: Vec<Arc<AttemptOperators>>,
    request: Request,
}

pub async fn run(
    process: Arc<Process>,
    mut incoming: http::Request<Incoming>,
) -> io::Result<Response> {
    let wants_upgrade = incoming.headers().contains_key(header::UPGRADE);
    let upgrade = wants_upgrade.then(|| hyper::upgrade::on(&mut incoming));
    let (mut head, body) = incoming.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    // Answers come uncompressed, so that they can be read on the way.
    for name in [
        header::HOST,
        header::ACCEPT_ENCODING,
        header::TRANSFER_ENCODING,
        header::EXPECT,
    ] {
        head.headers.remove(name);
    }
    let outline = outline_of_request(&head.headers, &body);
    let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
    let mut request = Request::read(&head.method, path, &outline);
    request.operator = Some(process.name.clone());
    process.complete(&mut request).await;
    if let Some(target) = &request.target {
        request.is_watched = process.traffic.is_watching(&target.group_resource());
    }
    let exchange = Exchange {
        views: process.views(),
        process,
        request,
    };
    exchange.learn_secret(&outline);
    let outgoing = http::Request::from_parts(head, Full::new(body));
    if exchange.request.is_mutating() && upgrade.is_none() {
        // In a task of its own, a write is recorded even if the operator dies while it waits.
        tokio::spawn(exchange.write(outgoing)).await?
    } else {
        exchange.pass(outgoing, upgrade).await
    }
}

fn outline_of_request(headers: &http::HeaderMap, body: &[u8]) -> Value {
    let outline = wire::outline(body);
    if outline.is_null() && content_type(headers).contains("yaml") {
        return crate::yaml::parse_value(&String::from_utf8_lossy(body)).unwrap_or_default();
    }
    outline
}

fn content_type(headers: &http::HeaderMap) -> &str {
    let value = headers.get(header::CONTENT_TYPE);
    value
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

async fn buffered(response: http::Response<Incoming>) -> io::Result<http::Response<Bytes>> {
    let (head, body) = response.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    Ok(http::Response::from_parts(head, body))
}

fn answer_of(code: StatusCode, body: &Value) -> Answer {
    let mut answer = Answer {
        code: code.as_u16(),
        ..Answer::default()
    };
    if !answer.is_success() {
        answer.reason = body["reason"].text().to_owned();
        answer.message = body["message"].text().to_owned();
    }
    answer
}

impl Exchange {
    fn target(&self) -> RequestTarget {
        self.request.target.clone().unwrap_or_default()
    }

    fn is_about_secrets(&self) -> bool {
        let target = self.request.target.as_ref();
        target.is_some_and(|target| target.api_version == "v1" && target.resource == "secrets")
    }

    fn learn_secret(&self, body: &Value) {
        if !self.is_about_secrets() {
            return;
        }
        match body.as_list() {
            Some(operations) => self.process.masker.learn_patch(operations),
            // A patch need not name its kind.
            None => self.process.masker.learn(&body.with(&["kind"], "Secret")),
        }
    }

    fn record(&mut self, answer: Option<Answer>) {
        self.request.answer = answer;
        self.request.ended = Moment::now();
        let request = Arc::new(self.request.clone());
        self.process.usage.count(&request);
        for view in &self.views {
            view.record(request.clone());
        }
    }

    /// A server that cannot be reached looks the same to the operator as it would with no proxy.
    async fn send(
        &mut self,
        outgoing: http::Request<Full<Bytes>>,
    ) -> io::Result<http::Response<Incoming>> {
        let sent = self.process.relay.send(outgoing).await;
        if sent.is_err() {
            self.record(None);
        }
        sent.map_err(io::Error::other)
    }

    /// A read, a watch or an upgrade.
    async fn pass(
        mut self,
        outgoing: http::Request<Full<Bytes>>,
        upgrade: Option<OnUpgrade>,
    ) -> io::Result<Response> {
        let mut response = self.send(outgoing).await?;
        let code = response.status();
        let target = self.target();
        let resource = target.group_resource();
        let traffic = self.process.traffic.clone();
        let is_watch = self.request.verb == "watch";
        // Other subresources, such as `log`, may go on for ever.
        let is_object = self.request.target.is_some()
            && !is_watch
            && matches!(
                target.subresource.as_deref(),
                None | Some("status" | "scale")
            );
        if code.as_u16() >= 400 || is_object {
            let response = buffered(response).await?;
            let body = response.body();
            if let Some(revision) = wire::revision(body) {
                traffic.note_revision(&resource, revision);
            }
            let mut outline = Value::Null;
            if !code.is_success() || (self.is_about_secrets() && self.request.verb == "get") {
                outline = wire::outline(body);
                self.learn_secret(&outline);
            }
            self.record(Some(answer_of(code, &outline)));
            return Ok(response.map(whole));
        }
        self.record(Some(answer_of(code, &Value::Null)));
        if is_watch {
            traffic.note_watch(&resource);
        }
        if let Some(client) = upgrade.filter(|_| code == StatusCode::SWITCHING_PROTOCOLS) {
            let server = hyper::upgrade::on(&mut response);
            if is_watch {
                tokio::spawn(watches::tunnel_watch(client, server, traffic, resource));
            } else {
                tokio::spawn(watches::tunnel(client, server));
            }
            return Ok(response.map(|_| whole(Bytes::new())));
        }
        let framing = Framing::of(content_type(response.headers()));
        Ok(response.map(|body| {
            let mut chunks = body.into_data_stream().map_err(io::Error::other).boxed();
            if is_watch {
                chunks = watches::events(traffic, resource, framing, chunks).boxed();
            }
            StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync()
        }))
    }

    async fn write(mut self, outgoing: http::Request<Full<Bytes>>) -> io::Result<Response> {
        let process = self.process.clone();
        if process.is_doomed() {
            // To the cluster the operator is dead already, and it must not learn of that.
            process.until_dead().await;
            return Err(reset());
        }
        let unanswered = process.traffic.begin_write();
        let strike = self
            .views
            .iter()
            .find_map(|view| view.faults.strike(&self.request));
        self.request.fault = strike.as_ref().map(|strike| strike.action);
        let Some(strike) = strike else {
            return self.store(outgoing).await;
        };
        match strike.action {
            FaultAction::CrashBefore | FaultAction::CrashAfter => {
                process.doom();
                if strike.action == FaultAction::CrashAfter {
                    drop(self.store(outgoing).await);
                } else {
                    self.record(None);
                }
                drop(unanswered);
                process.kill_and_restart(strike.action).await;
                Err(reset())
            }
            FaultAction::Conflict => {
                if let Err(error) = self.get_in_first().await {
                    strike.misfire(format!("kerf could not write first: {error}"));
                    self.request.fault = None;
                }
                self.store(outgoing).await
            }
            FaultAction::Error => {
                let code = StatusCode::INTERNAL_SERVER_ERROR;
                let status = wire::status(code.as_u16(), "InternalError", INJECTED_ERROR);
                self.record(Some(answer_of(code, &status)));
                Ok(failure(code, "InternalError", INJECTED_ERROR))
            }
            FaultAction::LostReply => {
                self.store(outgoing).await?;
                Err(reset())
            }
            FaultAction::Lag | FaultAction::Miss => {
                self.hold_watches(&strike);
                self.store(outgoing).await
            }
            // That one strikes the test's own writes.
            FaultAction::Down => self.store(outgoing).await,
        }
    }

    fn hold_watches(&self, strike: &Strike) {
        let resource = self.target().group_resource();
        let expires = strike.action == FaultAction::Miss;
        self.process.traffic.hold(resource, strike.length, expires);
    }

    /// Sends the write, and records what it did.
    async fn store(&mut self, outgoing: http::Request<Full<Bytes>>) -> io::Result<Response> {
        let before = self.revision_before().await;
        let response = self.send(outgoing).await?;
        let response = buffered(response)
            .await
            .inspect_err(|_| self.record(None))?;
        let stored = wire::outline(response.body());
        let mut answer = answer_of(response.status(), &stored);
        if answer.is_success() && !self.request.is_dry_run {
            answer.revision = stored.revision();
            answer.has_changed = has_changed(&self.request.verb, &stored, before);
            self.note_stored(&stored);
        }
        self.record(Some(answer));
        Ok(response.map(whole))
    }

    fn note_stored(&mut self, stored: &Value) {
        self.learn_secret(stored);
        let Some((target, revision)) = self.request.target.as_mut().zip(stored.revision()) else {
            return;
        };
        if target.name.is_none() && self.request.verb == "create" {
            target.name = Some(stored.name().to_owned());
        }
        let traffic = &self.process.traffic;
        traffic.note_revision(&target.group_resource(), revision);
        if let Some(lease) = target.reference().filter(|_| target.is_lease()) {
            traffic.note_lease(lease, revision);
        }
    }

    /// A revision that is not older than the object's, and is older than any that the write can get.
    async fn revision_before(&self) -> Option<u64> {
        let request = &self.request;
        let traffic = &self.process.traffic;
        let resource = self.target().group_resource();
        let pinned = request
            .precondition
            .as_ref()
            .and_then(|version| version.parse().ok());
        let known = traffic.newest_revision(&resource).max(pinned);
        let is_blind = pinned.is_none() && !request.is_watched;
        if !is_blind || !request.is_write() || !["update", "patch"].contains(&request.verb.as_str())
        {
            return known;
        }
        // Somebody else may have written the object, and the operator has seen nothing of that.
        let deadline = Instant::now() + ASIDE;
        let Ok(target) = self.stored_target().await else {
            return known;
        };
        let found = self.process.cluster.get(&target, deadline).await;
        known.max(found.ok().flatten().and_then(|object| object.revision()))
    }

    async fn stored_target(&self) -> Result<Target, ApiError> {
        let target = self.target();
        let cluster = &self.process.cluster;
        let deadline = Instant::now() + ASIDE;
        let resource = cluster
            .resource(&target.api_version, &target.kind, deadline)
            .await?;
        let all = Target::all(resource, target.namespace.as_deref());
        Ok(all.named(target.name.as_deref().unwrap_or_default()))
    }

    /// Really changes the object, and changes it back, so that the 409 is the server's own and the
    /// operator's watch tells of the other writer.
    async fn get_in_first(&self) -> Result<(), ApiError> {
        let target = self.stored_target().await?;
        let write = Write::by(Instant::now() + ASIDE);
        for mark in [value!("another writer"), Value::Null] {
            let patch = Value::Null.with(&["metadata", "annotations", RIVAL_ANNOTATION], mark);
            self.process
                .cluster
                .patch(&target, PatchKind::Merge, &patch, write)
                .await?;
        }
        Ok(())
    }
}

/// For a write that succeeded. A server stores nothing, and keeps the revision, where a write
/// would change nothing.
fn has_changed(verb: &str, stored: &Value, before: Option<u64>) -> bool {
    let metadata = &stored["metadata"];
    let is_terminating = !metadata["deletionTimestamp"].is_null();
    // The write that removes the last finalizer is answered with the revision before it.
    let is_finalized = is_terminating
        && metadata["finalizers"].items().is_empty()
        && metadata["deletionGracePeriodSeconds"]
            .as_i64()
            .unwrap_or_default()
            == 0
        && stored.kind() != "Namespace";
    match (verb, stored.revision()) {
        ("create" | "deletecollection", _) | (_, None) => true,
        ("delete", _) if !is_terminating => true,
        (_, revision) => is_finalized || revision > before,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_has_changed_the_object_if_it_has_a_new_revision_or_is_gone() {
        let object = value!({"metadata": {"resourceVersion": "7"}});
        let finalized = object.with(&["metadata", "deletionTimestamp"], "now");
        let held = finalized.with(&["metadata", "finalizers"], value!(["a/b"]));
        assert!(has_changed("patch", &object, Some(6)));
        assert!(!has_changed("patch", &object, Some(7)));
        assert!(has_changed("delete", &object, Some(7)));
        assert!(!has_changed("delete", &held, Some(7)));
        assert!(has_changed("update", &finalized, Some(7)));
    }
}
