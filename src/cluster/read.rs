//! Getting and listing objects.

use super::{ApiError, Cluster, Deadline, Request, Resource, Target, encode};
use crate::object::KubeObject;
use crate::value::Value;

const PAGE: usize = 500;
const WHOLE_OBJECTS: &str = "application/json";
const METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A complete list.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Each has its `apiVersion` and `kind`, which the server leaves out.
    pub items: Vec<Value>,
    /// The `resourceVersion` to watch from. `None` where the kind has none.
    pub version: Option<String>,
}

/// How much of each object a list holds.
#[derive(Clone, Copy)]
pub enum Detail {
    Whole,
    Metadata,
}

impl Cluster {
    /// The named object, or `None` where it is proven to be absent.
    pub async fn get(
        &self,
        target: &Target,
        deadline: Deadline,
    ) -> Result<Option<Value>, ApiError> {
        let ask = |target: Target| async move {
            match self.get_exactly(&target, deadline).await {
                // A list is as good a proof, where an aggregated API words its 404 in its own way.
                Err(error) if error.is_not_found() => {
                    let listing = self.list_exactly(&target, deadline).await;
                    let is_named = |object: &Value| target.name.as_deref() == Some(object.name());
                    match listing {
                        Ok(listing) if !listing.items.iter().any(is_named) => Ok(None),
                        _ => Err(error),
                    }
                }
                outcome => outcome,
            }
        };
        match self.following_kind(target, deadline, ask).await? {
            None | Some((_, None)) => Ok(None),
            Some((found_at, object)) => require_same_path(target, &found_at).map(|()| object),
        }
    }

    /// Like [`Self::get`], but any 404 that does not name the object is an error.
    pub(super) async fn get_exactly(
        &self,
        target: &Target,
        deadline: Deadline,
    ) -> Result<Option<Value>, ApiError> {
        let name = target.name.as_deref().unwrap_or_default();
        match self.json(&Request::get(target.path()), deadline).await {
            Err(error) if error.proves_absent(name) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The selected objects, with no more than the right to `get` where they are selected by name.
    pub async fn read(&self, target: &Target, deadline: Deadline) -> Result<Vec<Value>, ApiError> {
        match target.name {
            Some(_) => Ok(self.get(target, deadline).await?.into_iter().collect()),
            None => Ok(self.list(target, deadline).await?.items),
        }
    }

    /// A kind whose definition has been removed has no objects and no version.
    pub async fn list(&self, target: &Target, deadline: Deadline) -> Result<Listing, ApiError> {
        let ask = |target: Target| async move { self.list_exactly(&target, deadline).await };
        match self.following_kind(target, deadline, ask).await? {
            Some((found_at, listing)) => match require_same_path(target, &found_at) {
                Err(_) if listing.items.is_empty() => Ok(Listing::default()),
                outcome => outcome.map(|()| listing),
            },
            None => Ok(Listing::default()),
        }
    }

    /// Like [`Self::list`], but a 404 is an error.
    pub async fn list_exactly(
        &self,
        target: &Target,
        deadline: Deadline,
    ) -> Result<Listing, ApiError> {
        self.list_with(target, "", Detail::Whole, deadline).await
    }

    /// The objects with their metadata alone.
    pub async fn list_metadata(
        &self,
        target: &Target,
        deadline: Deadline,
    ) -> Result<Listing, ApiError> {
        self.list_with(target, "", Detail::Metadata, deadline).await
    }

    /// The objects as they were at a revision, which etcd keeps for some minutes.
    pub async fn list_at(
        &self,
        target: &Target,
        revision: u64,
        detail: Detail,
        deadline: Deadline,
    ) -> Result<Listing, ApiError> {
        let options = format!("resourceVersion={revision}&resourceVersionMatch=Exact&");
        let listing = self.list_with(target, &options, detail, deadline).await?;
        // An aggregated API may ignore the options, and list the present.
        if listing.revision() != Some(revision) {
            let kind = &target.resource.kind;
            return Err(ApiError::Unusable(format!(
                "the server does not list {kind} at a past revision"
            )));
        }
        Ok(listing)
    }

    async fn list_with(
        &self,
        target: &Target,
        options: &str,
        detail: Detail,
        deadline: Deadline,
    ) -> Result<Listing, ApiError> {
        let accept = match detail {
            Detail::Whole => WHOLE_OBJECTS,
            Detail::Metadata => METADATA,
        };
        let mut listing = Listing::default();
        let mut page = format!("{options}limit={PAGE}");
        loop {
            let request = Request::get(target.query() + &page).accept(accept);
            let list = match self.json(&request, deadline).await {
                // Pages from different moments make no list, and one that is not paged cannot
                // expire.
                Err(error) if error.is_expired() && page.contains("continue=") => {
                    listing = Listing::default();
                    page = options.to_owned();
                    continue;
                }
                outcome => outcome?,
            };
            listing.extend(target, &list)?;
            match list["metadata"]["continue"].text() {
                "" => return Ok(listing),
                token => page = format!("limit={PAGE}&continue={}", encode(token)),
            }
        }
    }

    /// At most one of the objects, and the version of the list: the cheapest way to learn either.
    pub async fn peek(&self, target: &Target, deadline: Deadline) -> Result<Listing, ApiError> {
        let request = Request::get(target.query() + "limit=1");
        let mut listing = Listing::default();
        listing.extend(target, &self.json(&request, deadline).await?)?;
        Ok(listing)
    }

    /// The log of a Pod's container, with the options of the API's query, such as `tailLines=10`.
    pub fn log_request(pod: &Value, container: &str, options: &str) -> Request {
        let path = Target::all(Resource::core("Pod"), pod.namespace())
            .named(pod.name())
            .path();
        Request::get(format!(
            "{path}/log?container={}&{options}",
            encode(container)
        ))
        .accept("*/*")
    }

    /// The body of `/version`.
    pub async fn version(&self, deadline: Deadline) -> Result<Value, ApiError> {
        self.json(&Request::get("/version"), deadline).await
    }
}

/// Objects of another version have another shape, so they cannot stand in for those asked for.
fn require_same_path(asked: &Target, found_at: &Target) -> Result<(), ApiError> {
    if found_at.resource.has_the_path_of(&asked.resource) {
        Ok(())
    } else {
        Err(asked.resource.moved_to(&found_at.resource))
    }
}

impl Listing {
    pub fn revision(&self) -> Option<u64> {
        self.version.as_ref()?.parse().ok()
    }

    fn extend(&mut self, target: &Target, list: &Value) -> Result<(), ApiError> {
        if list.get("items").is_none() {
            return Err(ApiError::Unusable(format!(
                "the answer to {} is not a list",
                target.path()
            )));
        }
        let resource = &target.resource;
        let api_version = Value::from(&*resource.api_version);
        let kind = Value::from(&*resource.kind);
        for item in list["items"].items() {
            self.items.push(match item.get("kind") {
                Some(_) => item.clone(),
                None => item
                    .with(&["apiVersion"], api_version.clone())
                    .with(&["kind"], kind.clone()),
            });
        }
        let version = list["metadata"]["resourceVersion"].as_str();
        self.version = version.map(str::to_owned);
        Ok(())
    }
}
