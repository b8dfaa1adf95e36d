//! Which kinds a cluster serves. An API version is asked for once, and again only on a miss.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tokio::time::{Instant, timeout_at};

use super::absence::group_of;
use super::{
    ApiError, Backoff, Cluster, Deadline, Margins, Request, Target, encode, one_read_from_now,
};
use crate::sync::locked;
use crate::value::Value;

/// These store nothing, and are the aggregated APIs that are most often left dead in a cluster.
const METRICS_GROUPS: [&str; 3] = [
    "metrics.k8s.io",
    "custom.metrics.k8s.io",
    "external.metrics.k8s.io",
];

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

    /// CustomResourceDefinitions, which every cluster has too.
    pub fn definitions() -> Arc<Self> {
        Arc::new(Self {
            api_version: "apiextensions.k8s.io/v1".into(),
            namespaced: false,
            ..Arc::unwrap_or_clone(Self::core("CustomResourceDefinition"))
        })
    }

    /// The CustomResourceDefinition that this kind has, if it is a custom one.
    pub fn definition(&self) -> Target {
        Target::all(Self::definitions(), None).named(&format!("{}.{}", self.plural, self.group()))
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    pub fn has_the_path_of(&self, other: &Self) -> bool {
        self.api_version == other.api_version
            && self.plural == other.plural
            && self.namespaced == other.namespaced
    }

    /// The error for asking for this kind's objects, which are now those of `successor`.
    pub(super) fn moved_to(&self, successor: &Self) -> ApiError {
        let spell = |resource: &Self| {
            let api_version = &resource.api_version;
            if self.namespaced == successor.namespaced {
                api_version.clone()
            } else if resource.namespaced {
                format!("a namespaced kind of {api_version}")
            } else {
                format!("a cluster-scoped kind of {api_version}")
            }
        };
        ApiError::Moved {
            kind: self.kind.clone(),
            from: spell(self),
            to: spell(successor),
        }
    }

    pub fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }

    /// The Events of `events.k8s.io` are those of the core group in another form.
    fn is_stored(&self) -> bool {
        self.allows("list") && self.allows("delete") && self.group() != "events.k8s.io"
    }

    fn read(api_version: &str, entry: &Value) -> Self {
        let texts = |list: &Value| -> Vec<String> {
            let items = list.items().iter();
            items.map(|item| item.text().to_owned()).collect()
        };
        let mut aliases = vec![entry["singularName"].text().to_owned()];
        aliases.extend(texts(&entry["shortNames"]));
        Self {
            api_version: api_version.to_owned(),
            kind: entry["kind"].text().to_owned(),
            plural: entry["name"].text().to_owned(),
            namespaced: entry["namespaced"].as_bool().unwrap_or_default(),
            verbs: texts(&entry["verbs"]),
            aliases,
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

#[derive(Clone)]
struct Answer {
    asked: Instant,
    served: Served,
}

/// What is known of one API version.
#[derive(Default)]
struct Entry {
    answer: Mutex<Option<Answer>>,
    /// Held while asking, so that many tests make one request.
    asking: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, Arc<Entry>>>);

impl Cache {
    fn entry(&self, api_version: &str) -> Arc<Entry> {
        let mut entries = locked(&self.0);
        entries.entry(api_version.to_owned()).or_default().clone()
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

    /// Waits until `kind_deadline` for a kind whose definition may be on its way. Discovery cannot be
    /// watched.
    pub async fn await_resource(
        &self,
        api_version: &str,
        kind: &str,
        kind_deadline: Deadline,
        deadline: Deadline,
    ) -> Result<Arc<Resource>, ApiError> {
        let mut backoff = Backoff::default();
        loop {
            match self.resource(api_version, kind, deadline).await {
                Err(ApiError::UnknownKind { .. })
                    if backoff.pause(kind_deadline.min(deadline)).await => {}
                outcome => return outcome,
            }
        }
    }

    /// For when a request suggests that a definition has been removed or replaced.
    pub fn forget(&self, api_version: &str) {
        *locked(&self.discovery.entry(api_version).answer) = None;
    }

    /// The kinds of one API version as they are now: none if it is not served.
    pub async fn served(&self, api_version: &str, deadline: Deadline) -> Result<Served, ApiError> {
        self.served_if(api_version, |_| false, deadline).await
    }

    /// Every kind that holds stored objects, once, in the first version that has it.
    pub async fn catalogue(&self, age: Age, deadline: Deadline) -> Result<Catalogue, ApiError> {
        self.catalogue_without(&[], age, deadline).await
    }

    /// The same, but for the kinds of these API groups, which are not asked.
    pub async fn catalogue_without(
        &self,
        groups: &[String],
        age: Age,
        deadline: Deadline,
    ) -> Result<Catalogue, ApiError> {
        let mut versions = self.api_versions(deadline).await?;
        versions.retain(|version| {
            let group = group_of(version);
            !METRICS_GROUPS.contains(&group) && !groups.iter().any(|other| other == group)
        });
        let asking = versions
            .iter()
            .map(|version| self.served_unless_down(version, age, deadline));
        let mut catalogue = Catalogue::default();
        let mut seen = HashSet::new();
        for (version, served) in versions.iter().zip(futures::future::join_all(asking).await) {
            let served = match served {
                Ok(served) => served,
                Err(error) => {
                    catalogue.silent.push((version.clone(), error));
                    continue;
                }
            };
            for resource in served.iter().filter(|resource| resource.is_stored()) {
                if seen.insert((resource.group().to_owned(), resource.kind.clone())) {
                    catalogue.kinds.push(resource.clone());
                }
            }
        }
        Ok(catalogue)
    }

    /// An aggregated API that the server knows to be down is not waited for.
    async fn served_unless_down(
        &self,
        api_version: &str,
        age: Age,
        deadline: Deadline,
    ) -> Result<Served, ApiError> {
        let ask = |deadline| self.served_if(api_version, |_| age == Age::Any, deadline);
        let error = match ask(deadline.min(one_read_from_now())).await {
            Err(error) if error.is_transient() => error,
            outcome => return outcome,
        };
        let service = self.api_service(api_version, deadline).await;
        let service = service.unwrap_or_default();
        let mut conditions = service["status"]["conditions"].items().iter();
        let is_down =
            conditions.any(|it| it["type"].text() == "Available" && it["status"].text() == "False");
        if is_down || Instant::now() >= deadline {
            return Err(error);
        }
        ask(deadline).await
    }

    /// The APIService of an API version outside the core group.
    pub(super) async fn api_service(
        &self,
        api_version: &str,
        deadline: Deadline,
    ) -> Result<Value, ApiError> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let path = format!(
            "/apis/apiregistration.k8s.io/v1/apiservices/{}.{}",
            encode(version),
            encode(group)
        );
        self.json(&Request::get(path), deadline).await
    }

    /// Every API version, each group's preferred one first.
    pub async fn api_versions(&self, deadline: Deadline) -> Result<Vec<String>, ApiError> {
        let groups = match self.json(&Request::get("/apis"), deadline).await {
            // Every API server has this path, so something else has answered.
            Err(error) if error.is_not_found() => {
                return Err(ApiError::no_answer(self.access.server(), &error));
            }
            outcome => outcome?,
        };
        if groups.get("groups").is_none() {
            return Err(self.not_the_answer("/apis"));
        }
        let mut versions = vec!["v1".to_owned()];
        for group in groups["groups"].items() {
            let preferred = &group["preferredVersion"];
            versions.push(preferred["groupVersion"].text().to_owned());
            for version in group["versions"].items() {
                if version != preferred {
                    versions.push(version["groupVersion"].text().to_owned());
                }
            }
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
            let answer = locked(&entry.answer).clone()?;
            (answer.asked >= now || will_do(&answer.served)).then_some(answer.served)
        };
        if let Some(served) = usable() {
            return Ok(served);
        }
        // Another test may be asking already. It is waited for only half of the time, so that this
        // one can still ask for itself and report why the server does not answer.
        let halfway = now + deadline.saturating_duration_since(now) / 2;
        let _turn = timeout_at(halfway, entry.asking.lock()).await;
        if let Some(served) = usable() {
            return Ok(served);
        }
        let asked = Instant::now();
        let served = self.ask_for_kinds(api_version, deadline).await?;
        *locked(&entry.answer) = Some(Answer {
            asked,
            served: served.clone(),
        });
        Ok(served)
    }

    /// A 404 shows that an API version is not served only if the list of all versions agrees.
    async fn ask_for_kinds(
        &self,
        api_version: &str,
        deadline: Deadline,
    ) -> Result<Served, ApiError> {
        let path = root(api_version);
        let mut backoff = Backoff::default();
        let list = loop {
            let not_found = match self.json(&Request::get(&path), deadline).await {
                Err(error) if error.is_not_found() => error,
                outcome => break outcome?,
            };
            let versions = self.api_versions(deadline).await?;
            if !versions.iter().any(|version| version == api_version) {
                return Ok(Served::default());
            }
            if !backoff.pause(deadline.before_last_retry()).await {
                let doubt = format!("{not_found}, although {api_version} is served");
                return Err(ApiError::NoAnswer(doubt));
            }
        };
        let entries = list
            .get("resources")
            .ok_or_else(|| self.not_the_answer(&path))?;
        let is_subresource = |entry: &Value| entry["name"].text().contains('/');
        let kinds = entries
            .items()
            .iter()
            .filter(|entry| !is_subresource(entry));
        Ok(kinds
            .map(|entry| Arc::new(Resource::read(api_version, entry)))
            .collect())
    }
}
