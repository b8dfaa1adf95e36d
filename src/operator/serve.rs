//! Serves requests as objects of the kind `Request`, as an API server would: discovery, get, list
//! and watch. Every check can then read them as it reads any other kind.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use http::Method;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::Request;
use crate::cluster::ApiError;
use crate::object::KubeObject;
use crate::timeline::REQUESTS_API;
use crate::value::{Value, value};

/// The revision before the first request. It is above any of etcd's, so a watch that starts from
/// one of those gets every request since the test began.
const FIRST_REVISION: u64 = 1 << 50;

type Requests = watch::Receiver<Vec<Arc<Request>>>;

/// The request at this index, as a test in `namespace` sees it.
pub fn object(index: usize, request: &Request, namespace: Option<&str>) -> Value {
    let name = format!("{}-{}", request.sender(), index + 1);
    let own_namespace = request
        .target
        .as_ref()
        .and_then(|target| target.namespace.as_deref());
    let metadata = value!({
        "name": name,
        "namespace": namespace.or(own_namespace),
        "uid": format!("request-{name}"),
        "resourceVersion": revision(index + 1),
        "creationTimestamp": request.ended.0.to_string(),
    });
    request.to_value().with(&["metadata"], metadata)
}

/// The revision at which there were this many requests.
fn revision(count: usize) -> String {
    (FIRST_REVISION + count as u64).to_string()
}

fn count_at(revision: &str) -> Option<usize> {
    let revision: u64 = revision.parse().ok()?;
    revision.saturating_sub(FIRST_REVISION).try_into().ok()
}

/// Which requests were asked for.
struct Selector {
    namespace: Option<String>,
    name: Option<String>,
    /// No request has labels.
    needs_labels: bool,
}

impl Selector {
    fn select<'a>(
        &'a self,
        requests: &'a [Arc<Request>],
        from: usize,
    ) -> impl Iterator<Item = Value> + 'a {
        let namespace = self.namespace.as_deref();
        let candidates = requests.iter().enumerate().skip(from);
        candidates
            .filter(move |(_, request)| {
                !self.needs_labels && namespace.is_none_or(|name| request.is_seen_from(name))
            })
            .map(move |(index, request)| object(index, request, namespace))
            .filter(|object| self.name.as_ref().is_none_or(|name| name == object.name()))
    }
}

pub fn answer(path: &str, requests: Requests) -> Result<BoxStream<'static, Bytes>, ApiError> {
    let not_found = || ApiError::not_found("the server could not find the requested resource");
    let asked = Request::read(&Method::GET, path, &Value::Null);
    if asked.path.strip_prefix("/apis/") == Some(REQUESTS_API) {
        return Ok(whole(&discovery()));
    }
    if asked.path.strip_prefix("/openapi/v3/apis/") == Some(REQUESTS_API) {
        return Ok(whole(&schema()));
    }
    let target = asked
        .target
        .filter(|target| target.api_version == REQUESTS_API && target.resource == "requests")
        .ok_or_else(not_found)?;
    let query = path.split_once('?').map_or("", |(_, query)| query);
    let query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).collect();
    let selector = Selector {
        namespace: target.namespace,
        name: target.name,
        needs_labels: query.contains_key("labelSelector"),
    };
    let count = query
        .get("resourceVersion")
        .and_then(|revision| count_at(revision));
    if asked.verb == "watch" {
        let seconds = query
            .get("timeoutSeconds")
            .and_then(|seconds| seconds.parse().ok());
        let end = Instant::now() + Duration::from_secs(seconds.unwrap_or(60));
        return Ok(events(requests, selector, count.unwrap_or_default(), end));
    }
    let all = requests.borrow();
    if asked.verb == "get" {
        return Ok(whole(
            &selector.select(&all, 0).next().ok_or_else(not_found)?,
        ));
    }
    let is_exact = query
        .get("resourceVersionMatch")
        .is_some_and(|how| how == "Exact");
    let count = count
        .filter(|_| is_exact)
        .map_or(all.len(), |count| count.min(all.len()));
    // Only whoever wants the list's revision asks for a single item. Longer lists are never paged.
    let is_peek = query.get("limit").is_some_and(|limit| limit == "1");
    let most = if is_peek { 1 } else { count };
    let items: Value = selector.select(&all[..count], 0).take(most).collect();
    let list = value!({
        "apiVersion": REQUESTS_API,
        "kind": "RequestList",
        "metadata": {"resourceVersion": revision(count)},
    });
    Ok(whole(&list.with(&["items"], items)))
}

fn discovery() -> Value {
    value!({"groupVersion": REQUESTS_API, "resources": [{
        "name": "requests",
        "singularName": "request",
        "kind": "Request",
        "namespaced": true,
        "verbs": ["get", "list", "watch"],
    }]})
}

/// With it, a `never` that misspells a field is refused.
fn schema() -> Value {
    let text = value!({"type": "string"});
    let flag = value!({"type": "boolean"});
    let target = value!({"type": "object", "properties": {
        "apiVersion": text, "kind": text, "resource": text, "subresource": text,
        "namespace": text, "name": text, "generateName": text,
    }});
    value!({"components": {"schemas": {"Request": {
        "x-kubernetes-group-version-kind": [{"group": "kerf", "version": "v1alpha1", "kind": "Request"}],
        "type": "object",
        "properties": {
            "operator": text, "verb": text, "path": text, "target": target, "write": flag,
            "code": {"type": "integer"}, "changed": flag, "denied": flag,
            "reason": text, "message": text, "revision": text, "fault": text,
        },
    }}}})
}

fn whole(body: &Value) -> BoxStream<'static, Bytes> {
    stream::iter([Bytes::from(body.to_string())]).boxed()
}

struct Watcher {
    requests: Requests,
    selector: Selector,
    /// How many requests it has been told of.
    told: usize,
}

/// Each batch ends with a bookmark, and the first comes at once, so a reader never has to wait to
/// learn that it is up to date.
fn events(
    mut requests: Requests,
    selector: Selector,
    told: usize,
    end: Instant,
) -> BoxStream<'static, Bytes> {
    requests.mark_changed();
    let watcher = Watcher {
        requests,
        selector,
        told,
    };
    let batches = stream::unfold(watcher, move |mut watcher| async move {
        timeout_at(end, watcher.requests.changed())
            .await
            .ok()?
            .ok()?;
        Some((watcher.next_batch(), watcher))
    });
    batches.boxed()
}

impl Watcher {
    fn next_batch(&mut self) -> Bytes {
        let all = self.requests.borrow_and_update();
        let line = |change: &str, object: Value| {
            format!("{}\n", value!({"type": change}).with(&["object"], object))
        };
        let added = self.selector.select(&all, self.told);
        let mut batch: String = added.map(|object| line("ADDED", object)).collect();
        self.told = all.len();
        batch += &line(
            "BOOKMARK",
            value!({"metadata": {"resourceVersion": revision(self.told)}}),
        );
        batch.into()
    }
}
