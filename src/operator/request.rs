//! One request to the API server, in RBAC's terms, and the `Request` object that tests see of it.

use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;

use http::Method;
use percent_encoding::percent_decode_str;

use crate::clock::Moment;
use crate::cluster::{Cluster, one_read_from_now};
use crate::object::{KubeObject, ObjectRef};
use crate::spec::FaultAction;
use crate::sync::locked;
use crate::timeline::REQUESTS_API;
use crate::value::{Map, Value, value};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `None` for a write that the test made.
    pub operator: Option<String>,
    pub verb: String,
    /// Without its query.
    pub path: String,
    /// `None` for discovery and its like.
    pub target: Option<RequestTarget>,
    /// The `resourceVersion` that the stored object must have for the write to succeed.
    pub precondition: Option<String>,
    pub is_dry_run: bool,
    /// Whether the operator had watched the target's resource by then.
    pub is_watched: bool,
    pub sent: Moment,
    /// When it was answered, or lost.
    pub ended: Moment,
    /// `None` while there is no answer.
    pub answer: Option<Answer>,
    pub fault: Option<FaultAction>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestTarget {
    pub api_version: String,
    /// Empty where the server does not serve the resource.
    pub kind: String,
    /// The plural, as in a role.
    pub resource: String,
    pub subresource: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub generate_name: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub code: u16,
    pub has_changed: bool,
    /// Of the object that a write was answered with.
    pub revision: Option<u64>,
    /// These two are an error's.
    pub reason: String,
    pub message: String,
}

impl Answer {
    pub fn is_success(&self) -> bool {
        self.code < 300
    }

    /// Admission and quotas refuse with 403 too, and only the message tells them from RBAC.
    pub fn is_denial(&self) -> bool {
        self.code == 403 && self.message.contains("forbidden: User \"")
    }
}

impl Request {
    /// Reads a request as the API server does for RBAC. `body` is an outline, and the target has no
    /// kind yet.
    pub fn read(method: &Method, path_and_query: &str, body: &Value) -> Self {
        let (path, query) = path_and_query
            .split_once('?')
            .unwrap_or((path_and_query, ""));
        let query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).collect();
        let mut target = RequestTarget::read(path);
        let mut verb = method.as_str().to_lowercase();
        if let Some(target) = &mut target {
            let is_watch = query
                .get("watch")
                .is_some_and(|flag| !["0", "false"].contains(&&*flag.to_lowercase()));
            verb = match (verb.as_str(), target.name.is_some()) {
                ("get" | "head", false) if is_watch => "watch",
                ("get" | "head", false) => "list",
                ("get" | "head", true) => "get",
                ("post", _) => "create",
                ("put", _) => "update",
                ("delete", false) => "deletecollection",
                (other, _) => other,
            }
            .to_owned();
            if verb == "create" && target.name.is_none() {
                target.name = non_empty(body.name());
                target.generate_name = non_empty(body["metadata"]["generateName"].text());
            } else if target.name.is_none() {
                let selector = query.get("fieldSelector");
                let name = selector.and_then(|selector| selector.strip_prefix("metadata.name="));
                target.name = name.filter(|name| !name.contains(',')).map(str::to_owned);
            }
        }
        Self {
            precondition: precondition(&verb, body),
            is_dry_run: query.contains_key("dryRun"),
            verb,
            path: path.to_owned(),
            target,
            sent: Moment::now(),
            ..Self::default()
        }
    }

    /// Whether its verb is one that stores or deletes, whatever its target.
    pub fn is_mutating(&self) -> bool {
        const VERBS: [&str; 5] = ["create", "update", "patch", "delete", "deletecollection"];
        self.target.is_some() && VERBS.contains(&self.verb.as_str())
    }

    /// Events, Leases and reviews go on whether or not the operator has work, so they do not count.
    pub fn is_write(&self) -> bool {
        self.is_mutating()
            && !self
                .target
                .as_ref()
                .is_some_and(RequestTarget::is_bookkeeping)
    }

    pub fn has_succeeded(&self) -> bool {
        self.answer.as_ref().is_some_and(Answer::is_success)
    }

    pub fn has_changed(&self) -> bool {
        self.answer
            .as_ref()
            .is_some_and(|answer| answer.has_changed)
    }

    /// Whether it is in this namespace, or in none.
    pub fn is_seen_from(&self, namespace: &str) -> bool {
        let own = self
            .target
            .as_ref()
            .and_then(|target| target.namespace.as_deref());
        own.is_none_or(|own| own == namespace)
    }

    /// The operator's name, or `the test`.
    pub fn sender(&self) -> &str {
        self.operator.as_deref().unwrap_or("the test")
    }

    /// The object that tests see, without its `metadata`.
    pub fn to_value(&self) -> Value {
        let answer = self.answer.as_ref();
        let said = |text: &str| Value::from(non_empty(text));
        present([
            ("apiVersion", REQUESTS_API.into()),
            ("kind", "Request".into()),
            ("operator", self.operator.clone().into()),
            ("verb", said(&self.verb)),
            ("path", said(&self.path)),
            (
                "target",
                self.target
                    .as_ref()
                    .map_or(value!({}), RequestTarget::to_value),
            ),
            ("write", self.is_write().into()),
            ("code", answer.map(|answer| i64::from(answer.code)).into()),
            (
                "changed",
                self.is_write().then(|| self.has_changed()).into(),
            ),
            ("denied", answer.map(Answer::is_denial).into()),
            ("reason", answer.map(|answer| said(&answer.reason)).into()),
            ("message", answer.map(|answer| said(&answer.message)).into()),
            (
                "revision",
                answer
                    .and_then(|answer| answer.revision)
                    .map(|it| it.to_string())
                    .into(),
            ),
            ("fault", self.fault.map(|fault| fault.to_string()).into()),
        ])
    }
}

/// Such as `status update of SparkApplication pi`.
impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(target) = &self.target else {
            return write!(formatter, "{} of {}", self.verb, self.path);
        };
        if let Some(subresource) = &target.subresource {
            write!(formatter, "{subresource} ")?;
        }
        write!(formatter, "{} of {target}", self.verb)
    }
}

/// Such as `SparkApplication pi`.
impl fmt::Display for RequestTarget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.kind.is_empty() {
            &self.resource
        } else {
            &self.kind
        };
        match (&self.name, &self.generate_name) {
            (Some(name), _) => write!(formatter, "{kind} {name}"),
            (None, Some(stem)) => write!(formatter, "{kind} {stem}*"),
            (None, None) => formatter.write_str(kind),
        }
    }
}

impl RequestTarget {
    fn read(path: &str) -> Option<Self> {
        let decoded: Vec<_> = path
            .split('/')
            .filter(|segment| !segment.is_empty())
            .map(|segment| percent_decode_str(segment).decode_utf8_lossy())
            .collect();
        let segments: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
        let (api_version, rest) = match &segments[..] {
            ["api", version, rest @ ..] => ((*version).to_owned(), rest),
            ["apis", group, version, rest @ ..] => (format!("{group}/{version}"), rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => (None, rest),
            ["namespaces", namespace, rest @ ..] => (non_empty(namespace), rest),
            _ => (None, rest),
        };
        Some(Self {
            api_version,
            resource: (*rest.first()?).to_owned(),
            name: rest.get(1).and_then(|name| non_empty(name)),
            subresource: rest.get(2).and_then(|name| non_empty(name)),
            namespace,
            ..Self::default()
        })
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version
            .split_once('/')
            .map_or("", |(group, _)| group)
    }

    /// Such as `deployments.apps`, which is the same in every version.
    pub fn group_resource(&self) -> String {
        format!("{}.{}", self.resource, self.group())
    }

    pub fn is_lease(&self) -> bool {
        self.group() == "coordination.k8s.io" && self.resource == "leases"
    }

    fn is_bookkeeping(&self) -> bool {
        match self.group() {
            "" | "events.k8s.io" => self.resource == "events",
            "authentication.k8s.io" | "authorization.k8s.io" => true,
            _ => self.is_lease(),
        }
    }

    /// `None` for a collection.
    pub fn reference(&self) -> Option<ObjectRef> {
        Some(ObjectRef {
            api_version: self.api_version.clone(),
            kind: non_empty(&self.kind)?,
            namespace: self.namespace.clone(),
            name: self.name.clone()?,
        })
    }

    fn to_value(&self) -> Value {
        present([
            ("apiVersion", self.api_version.as_str().into()),
            ("kind", non_empty(&self.kind).into()),
            ("resource", self.resource.as_str().into()),
            ("subresource", self.subresource.as_deref().into()),
            ("namespace", self.namespace.as_deref().into()),
            ("name", self.name.as_deref().into()),
            ("generateName", self.generate_name.as_deref().into()),
        ])
    }
}

fn precondition(verb: &str, body: &Value) -> Option<String> {
    let version = match (verb, body.as_list()) {
        ("delete", _) => &body["preconditions"]["resourceVersion"],
        ("patch", Some(operations)) => {
            // A `test` that fails is answered with 422, and so is no conflict.
            let sets_version = |operation: &&Value| {
                operation["path"].text() == "/metadata/resourceVersion"
                    && operation["op"].text() != "test"
            };
            &operations.iter().find(sets_version)?["value"]
        }
        ("update" | "patch", _) => &body["metadata"]["resourceVersion"],
        _ => return None,
    };
    non_empty(version.text())
}

fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn present<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let entries = entries.into_iter().filter(|(_, value)| !value.is_null());
    entries.collect::<Map>().into()
}

/// The kinds of resources, which a path does not give.
#[derive(Default)]
pub struct Kinds(Mutex<HashMap<(String, String), String>>);

impl Kinds {
    /// Gives the target its kind, if the server serves it.
    pub async fn complete(&self, cluster: &Cluster, request: &mut Request) {
        let Some(target) = &mut request.target else {
            return;
        };
        let key = (target.api_version.clone(), target.resource.clone());
        if !locked(&self.0).contains_key(&key) {
            // A slow answer is worth waiting for, since a check on a kind would miss this request.
            let deadline = one_read_from_now() + std::time::Duration::from_secs(10);
            let served = cluster.served(&target.api_version, deadline).await;
            let mut known = locked(&self.0);
            for resource in served.iter().flat_map(|served| served.iter()) {
                let key = (resource.api_version.clone(), resource.plural.clone());
                known.insert(key, resource.kind.clone());
            }
        }
        target.kind = locked(&self.0).get(&key).cloned().unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str, body: &Value) -> Request {
        let (method, path) = line.split_once(' ').unwrap();
        Request::read(&method.parse().unwrap(), path, body)
    }

    #[test]
    fn verbs_and_targets_are_those_of_rbac() {
        let cases = [
            ("GET /api/v1/pods?watch=true", "watch of pods", None),
            ("GET /api/v1/pods?watch=false", "list of pods", None),
            ("GET /api/v1/namespaces/a", "get of namespaces a", None),
            (
                "PUT /api/v1/namespaces/a/finalize",
                "finalize update of namespaces a",
                None,
            ),
            (
                "GET /api/v1/namespaces/a/pods/b/log",
                "log get of pods b",
                Some("a"),
            ),
            (
                "DELETE /api/v1/namespaces/a/pods",
                "deletecollection of pods",
                Some("a"),
            ),
            (
                "PATCH /apis/x.io/v1/things/a%3Ab",
                "patch of things a:b",
                None,
            ),
            (
                "GET /api/v1/pods?fieldSelector=metadata.name%3Db",
                "list of pods b",
                None,
            ),
            ("GET /apis/apps/v1", "get of /apis/apps/v1", None),
        ];
        for (line, described, namespace) in cases {
            let request = read(line, &Value::Null);
            assert_eq!(request.to_string(), described);
            assert_eq!(
                request.to_value()["target"]["namespace"].as_str(),
                namespace,
                "{line}"
            );
        }
    }

    #[test]
    fn events_leases_and_reviews_are_no_writes() {
        let is_write = |line| read(line, &Value::Null).is_write();
        assert!(is_write("POST /api/v1/namespaces/a/pods"));
        assert!(is_write("POST /apis/x.io/v1/events"));
        assert!(!is_write("POST /api/v1/namespaces/a/events"));
        assert!(!is_write(
            "PUT /apis/coordination.k8s.io/v1/namespaces/a/leases/b"
        ));
        assert!(!is_write(
            "POST /apis/authorization.k8s.io/v1/subjectaccessreviews"
        ));
    }

    #[test]
    fn only_a_version_that_can_conflict_is_a_precondition() {
        let pinned = |line, body| read(line, &body).precondition.is_some();
        let object = value!({"metadata": {"resourceVersion": "7"}});
        let patch = |op| value!([{"op": op, "path": "/metadata/resourceVersion", "value": "7"}]);
        assert!(pinned("PUT /api/v1/nodes/a", object.clone()));
        assert!(pinned("PATCH /api/v1/nodes/a", patch("replace")));
        assert!(!pinned("PATCH /api/v1/nodes/a", patch("test")));
        assert!(!pinned("POST /api/v1/nodes", object));
    }
}
