//! Which kinds a cluster serves. An API version is asked for once, and again only on a miss.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::time::{Instant, timeout_at};

use super::{ApiError, Backoff, Cluster, Deadline, Request, encode};
use crate::value::Value;

/// A kind, as the server serves it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    pub verbs: Vec<String>,
    /// The singular and the short names.
    pub aliases: Vec<String>,
}

impl Resource {
    /// A kind that every cluster has in `v1`, so that it needs no discovery.
    pub fn core(kind: &str) -> Arc<Self> {
        Arc::new(Self {
            api_version: "v1".into(),
            kind: kind.into(),
            plural: format!("{}s", kind.to_lowercase()),
            namespaced: !matches!(kind, "Namespace" | "Node"),
            verbs: [
                "create", "delete", "get", "list", "patch", "update", "watch",
            ]
            .map(String::from)
            .into(),
            aliases: Vec::new(),
        })
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version
            .split_once('/')
            .map_or("", |(group, _)| group)
    }

    pub fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }

    fn read(api_version: &str, entry: &Value) -> Self {
        let texts = |list: &Value| {
            list.items()
                .iter()
                .map(|item| item.text().to_owned())
                .collect::<Vec<_>>()
        };
        Self {
            api_version: api_version.to_owned(),
            kind: entry["kind"].text().to_owned(),
            plural: entry["name"].text().to_owned(),
            namespaced: entry["namespaced"].as_bool().unwrap_or_default(),
            verbs: texts(&entry["verbs"]),
            aliases: [
                vec![entry["singularName"].text().to_owned()],
                texts(&entry["shortNames"]),
            ]
            .concat(),
        }
    }
}

#[derive(Default)]
pub struct Catalogue {
    pub kinds: Vec<Arc<Resource>>,
    /// The API versions that did not say which kinds they have.
    pub silent: Vec<(String, ApiError)>,
}

/// How old an answer of discovery may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    Fresh,
    Any,
}

type Served = Arc<[Arc<Resource>]>;

#[derive(Default)]
struct Entry {
    /// With the moment at which it was asked for.
    known: Mutex<Option<(Instant, Served)>>,
    /// Held while asking, so that many tests make one request.
    asking: tokio::sync::Mutex<()>,
}

impl Entry {
    fn known(&self) -> Option<(Instant, Served)> {
        self.known
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn set(&self, known: Option<(Instant, Served)>) {
        *self.known.lock().unwrap_or_else(PoisonError::into_inner) = known;
    }
}

#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, Arc<Entry>>>);

impl Cache {
    fn entry(&self, api_version: &str) -> Arc<Entry> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(api_version.to_owned())
            .or_default()
            .clone()
    }

    /// For when a request suggests that a definition has been removed or replaced.
    pub fn forget(&self, api_version: &str) {
        self.entry(api_version).set(None);
    }
}

/// Such as `/apis/apps/v1`.
pub(super) fn root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", encode(group), encode(version)),
        None => format!("/api/{}", encode(api_version)),
    }
}

impl Cluster {
    /// [`ApiError::UnknownKind`] only where the server has just said so.
    pub async fn resource(
        &self,
        api_version: &str,
        kind: &str,
        deadline: Deadline,
    ) -> Result<Arc<Resource>, ApiError> {
        let find = |served: &Served| {
            served
                .iter()
                .find(|resource| resource.kind == kind)
                .cloned()
        };
        let served = self
            .served_if(api_version, |served| find(served).is_some(), deadline)
            .await?;
        find(&served).ok_or_else(|| ApiError::UnknownKind {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            served: served
                .iter()
                .map(|resource| resource.kind.clone())
                .collect(),
        })
    }

    /// The kind as the server spells it, for one that may be written in lower case. Anything else
    /// is left as it is.
    pub async fn proper_kind(&self, api_version: &str, kind: String, deadline: Deadline) -> String {
        if kind.contains(char::is_uppercase) {
            return kind;
        }
        let find = |served: &Served| {
            served
                .iter()
                .find(|it| it.kind.to_lowercase() == kind)
                .map(|it| it.kind.clone())
        };
        let served = self
            .served_if(api_version, |served| find(served).is_some(), deadline)
            .await;
        served.ok().and_then(|served| find(&served)).unwrap_or(kind)
    }

    /// Waits until `patience` for a kind whose definition may be on its way. Discovery cannot be
    /// watched.
    pub async fn await_resource(
        &self,
        api_version: &str,
        kind: &str,
        patience: Deadline,
        deadline: Deadline,
    ) -> Result<Arc<Resource>, ApiError> {
        let mut backoff = Backoff::default();
        loop {
            match self.resource(api_version, kind, deadline).await {
                Err(ApiError::UnknownKind { .. })
                    if backoff.pause(patience.min(deadline)).await => {}
                outcome => return outcome,
            }
        }
    }

    /// For when a kind has turned out to be gone.
    pub fn forget(&self, api_version: &str) {
        self.discovery.forget(api_version);
    }

    /// The kinds of one API version as they are now: none if it is not served.
    pub async fn served(&self, api_version: &str, deadline: Deadline) -> Result<Served, ApiError> {
        self.served_if(api_version, |_| false, deadline).await
    }

    /// Every kind that holds stored objects, once, in the first version that has it.
    pub async fn catalogue(&self, age: Age, deadline: Deadline) -> Result<Catalogue, ApiError> {
        let versions = self.api_versions(deadline).await?;
        let asking = versions
            .iter()
            .map(|version| self.served_if(version, |_| age == Age::Any, deadline));
        let mut catalogue = Catalogue::default();
        let mut seen = HashSet::new();
        for (version, served) in versions.iter().zip(futures::future::join_all(asking).await) {
            match served {
                Ok(served) => catalogue.kinds.extend(
                    served
                        .iter()
                        .filter(|resource| {
                            resource.allows("list")
                                && resource.allows("delete")
                                && resource.group() != "events.k8s.io"
                                && seen.insert((resource.group().to_owned(), resource.kind.clone()))
                        })
                        .cloned(),
                ),
                Err(error) => catalogue.silent.push((version.clone(), error)),
            }
        }
        Ok(catalogue)
    }

    /// Whether another server, with storage of its own, stands behind this API version.
    pub async fn is_aggregated(
        &self,
        api_version: &str,
        deadline: Deadline,
    ) -> Result<bool, ApiError> {
        // Only Kubernetes' own groups can do without a dot.
        let Some((group, version)) = api_version
            .split_once('/')
            .filter(|(group, _)| group.contains('.'))
        else {
            return Ok(false);
        };
        let path = format!(
            "/apis/apiregistration.k8s.io/v1/apiservices/{}.{}",
            encode(version),
            encode(group)
        );
        match self.json(&Request::get(path), deadline).await {
            Ok(service) => Ok(!service["spec"]["service"].is_null()),
            Err(error) if error.is_refusal() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Every API version, each group's preferred one first.
    pub async fn api_versions(&self, deadline: Deadline) -> Result<Vec<String>, ApiError> {
        let groups = self.json(&Request::get("/apis"), deadline).await?;
        let mut versions = vec!["v1".to_owned()];
        for group in groups["groups"].items() {
            let preferred = &group["preferredVersion"];
            let others = group["versions"]
                .items()
                .iter()
                .filter(|version| *version != preferred);
            versions.extend(
                [preferred]
                    .into_iter()
                    .chain(others)
                    .map(|entry| entry["groupVersion"].text().to_owned()),
            );
        }
        Ok(versions)
    }

    async fn served_if(
        &self,
        api_version: &str,
        will_do: impl Fn(&Served) -> bool,
        deadline: Deadline,
    ) -> Result<Served, ApiError> {
        let entry = self.discovery.entry(api_version);
        let now = Instant::now();
        let usable = || {
            entry
                .known()
                .filter(|(asked, served)| *asked >= now || will_do(served))
                .map(|known| known.1)
        };
        if let Some(served) = usable() {
            return Ok(served);
        }
        // A turn that never comes leaves time to ask alone, which also learns why there is no
        // answer.
        let _turn = timeout_at(
            now + deadline.saturating_duration_since(now) / 2,
            entry.asking.lock(),
        )
        .await;
        if let Some(served) = usable() {
            return Ok(served);
        }
        let asked = Instant::now();
        let list = match self.json(&Request::get(root(api_version)), deadline).await {
            Err(error) if error.is_not_found() => Value::Null,
            outcome => outcome?,
        };
        let kinds = list["resources"]
            .items()
            .iter()
            .filter(|entry| !entry["name"].text().contains('/'));
        let served: Served = kinds
            .map(|entry| Arc::new(Resource::read(api_version, entry)))
            .collect();
        entry.set(Some((asked, served.clone())));
        Ok(served)
    }
}
