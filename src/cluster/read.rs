//! Getting and listing objects.

use super::{ApiError, Cluster, Deadline, Request, Resource, Target, encode};
use crate::object::KubeObject;
use crate::value::Value;

const PAGE: usize = 500;

/// A complete list.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Each has its `apiVersion` and `kind`, which the server leaves out.
    pub items: Vec<Value>,
    /// The `resourceVersion` to watch from. Empty where the kind has none.
    pub version: String,
}

impl Cluster {
    /// The named object, or `None` where the server says that it is absent.
    pub async fn get(
        &self,
        target: &Target,
        deadline: Deadline,
    ) -> Result<Option<Value>, ApiError> {
        match self.json(&Request::get(target.path()), deadline).await {
            Err(error) if error.is_not_found() => Ok(None),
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
        self.list_with(target, "", deadline).await
    }

    /// The objects as they were at a revision, which etcd keeps for some minutes.
    pub async fn list_at(
        &self,
        target: &Target,
        revision: u64,
        deadline: Deadline,
    ) -> Result<Listing, ApiError> {
        self.list_with(
            target,
            &format!("resourceVersion={revision}&resourceVersionMatch=Exact&"),
            deadline,
        )
        .await
    }

    async fn list_with(
        &self,
        target: &Target,
        options: &str,
        deadline: Deadline,
    ) -> Result<Listing, ApiError> {
        let mut listing = Listing::default();
        let mut page = format!("{options}limit={PAGE}");
        loop {
            let list = match self
                .json(&Request::get(target.query() + &page), deadline)
                .await
            {
                Err(error) if error.is_not_found() => {
                    self.discovery.forget(&target.resource.api_version);
                    return Ok(Listing::default());
                }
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
        let mut listing = Listing::default();
        listing.extend(
            target,
            &self
                .json(&Request::get(target.query() + "limit=1"), deadline)
                .await?,
        )?;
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

impl Listing {
    pub fn revision(&self) -> Option<u64> {
        self.version.parse().ok()
    }

    fn extend(&mut self, target: &Target, list: &Value) -> Result<(), ApiError> {
        if list.get("items").is_none() {
            return Err(ApiError::Unusable(format!(
                "the answer to {} is not a list",
                target.path()
            )));
        }
        let resource = &target.resource;
        let type_fields = [
            ("apiVersion", Value::from(&*resource.api_version)),
            ("kind", Value::from(&*resource.kind)),
        ];
        self.items.extend(
            list["items"]
                .items()
                .iter()
                .map(|item| match item.get("kind") {
                    Some(_) => item.clone(),
                    None => type_fields.iter().fold(item.clone(), |item, (key, value)| {
                        item.with(&[key], value.clone())
                    }),
                }),
        );
        list["metadata"]["resourceVersion"]
            .text()
            .clone_into(&mut self.version);
        Ok(())
    }
}
