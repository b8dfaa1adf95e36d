//! Creating, changing and deleting objects, also when an answer is lost on the way back.

use std::sync::LazyLock;

use http::Method;

use super::{ApiError, Cluster, Deadline, Request, Target, encode};
use crate::object::KubeObject;
use crate::value::{Value, value};

const JSON: &str = "application/json";
/// The manager of server-side apply is the same in every run, or a field that one set could never
/// be removed.
const APPLIER: &str = "kerf";

/// The options of a write.
#[derive(Clone, Copy, Debug)]
pub struct Write<'a> {
    pub dry_run: bool,
    pub subresource: Option<&'a str>,
    pub deadline: Deadline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchKind {
    Merge,
    Strategic,
    /// Server-side apply, which takes over fields that others manage.
    Apply,
}

/// What a deletion came to.
#[derive(Debug)]
pub enum Removal {
    /// It is gone, was not there, or is not the object with that UID.
    Gone,
    /// It may linger. This is the server's last word on it.
    Begun(Value),
}

/// Whether `manager` may have created the object. One with no fields to manage names nobody.
pub fn was_created_by(object: &Value, manager: &str) -> bool {
    let entries = object["metadata"]["managedFields"].items();
    entries.is_empty()
        || entries
            .iter()
            .any(|entry| [manager, APPLIER].contains(&entry["manager"].text()))
}

impl Write<'_> {
    pub fn by(deadline: Deadline) -> Self {
        Self {
            dry_run: false,
            subresource: None,
            deadline,
        }
    }

    fn post(&self, target: &Target, object: &Value) -> Request {
        Request::new(
            Method::POST,
            self.path(target.collection(), Cluster::manager()),
        )
        .body(JSON, object)
    }

    fn path(&self, mut path: String, manager: &str) -> String {
        for segment in self
            .subresource
            .iter()
            .flat_map(|subresource| subresource.split('/'))
        {
            path = format!("{path}/{}", encode(segment));
        }
        format!(
            "{path}?fieldManager={manager}&fieldValidation=Strict{}",
            if self.dry_run { "&dryRun=All" } else { "" }
        )
    }
}

impl Cluster {
    /// The field manager under which this process writes. It tells its objects from others' with no
    /// label on them.
    pub fn manager() -> &'static str {
        static MANAGER: LazyLock<String> =
            LazyLock::new(|| format!("kerf-{:08x}", fastrand::u32(..)));
        &MANAGER
    }

    /// Creates the named object. The caller must know that it was absent a moment ago, since after
    /// a lost answer an object of that name which nobody else has claimed is taken to be this one.
    pub async fn create(
        &self,
        target: &Target,
        object: &Value,
        write: Write<'_>,
    ) -> Result<Value, ApiError> {
        let request = write.post(target, object);
        let error = match self.json(&request, write.deadline).await {
            Ok(created) => return Ok(created),
            Err(error) => error,
        };
        if error.is_not_found() {
            self.discovery.forget(&target.resource.api_version);
        }
        // A repeat can be refused for more than the name: the first attempt may have used up a
        // quota or an address.
        if request.is_in_doubt() && !write.dry_run && !error.is_transient() {
            let found = self.get(target, write.deadline).await?;
            return found
                .filter(|found| was_created_by(found, Self::manager()))
                .ok_or(error);
        }
        Err(error)
    }

    /// Asks to create an object that was just seen to exist, for the server's own refusal.
    pub async fn create_over(
        &self,
        target: &Target,
        object: &Value,
        write: Write<'_>,
    ) -> Result<Value, ApiError> {
        self.json(&write.post(target, object), write.deadline).await
    }

    /// Replaces the object, whatever its version is by now.
    pub async fn replace(
        &self,
        target: &Target,
        object: &Value,
        write: Write<'_>,
    ) -> Result<Value, ApiError> {
        loop {
            let current = self
                .json(&Request::get(target.path()), write.deadline)
                .await?;
            let object = object.with(&["metadata", "resourceVersion"], current.resource_version());
            let request = Request::new(Method::PUT, write.path(target.path(), Self::manager()))
                .body(JSON, &object);
            match self.json(&request, write.deadline).await {
                Err(error) if error.is_conflict() && object.uid().is_empty() => {}
                outcome => return outcome,
            }
        }
    }

    pub async fn patch(
        &self,
        target: &Target,
        kind: PatchKind,
        patch: &Value,
        write: Write<'_>,
    ) -> Result<Value, ApiError> {
        let (content_type, manager) = match kind {
            PatchKind::Merge => ("application/merge-patch+json", Self::manager()),
            PatchKind::Strategic => ("application/strategic-merge-patch+json", Self::manager()),
            PatchKind::Apply => ("application/apply-patch+yaml", APPLIER),
        };
        let path = write.path(target.path(), manager)
            + if kind == PatchKind::Apply {
                "&force=true"
            } else {
                ""
            };
        let request = Request::new(Method::PATCH, path).body(content_type, patch);
        self.json(&request, write.deadline).await
    }

    /// A JSON patch must not take effect twice, so it is tied to the version that was read before
    /// it.
    pub async fn json_patch(
        &self,
        target: &Target,
        operations: &[Value],
        write: Write<'_>,
    ) -> Result<Value, ApiError> {
        let read = Request::get(target.path());
        let mut current = self.json(&read, write.deadline).await?;
        loop {
            let pin = value!({"op": "add", "path": "/metadata/resourceVersion", "value": current.resource_version()});
            let patch = operations.iter().cloned().chain([pin]).collect();
            let request = Request::new(Method::PATCH, write.path(target.path(), Self::manager()))
                .body("application/json-patch+json", &patch);
            let error = match self.json(&request, write.deadline).await {
                Err(error)
                    if error.is_conflict() || (request.is_in_doubt() && error.is_refusal()) =>
                {
                    error
                }
                outcome => return outcome,
            };
            let before = std::mem::replace(&mut current, self.json(&read, write.deadline).await?);
            if before.resource_version() == current.resource_version() {
                return Err(error);
            }
            if request.is_in_doubt() && !write.dry_run {
                let unknown = "the answer to the JSON patch was lost, and another writer has changed the object since";
                let ours = current.last_writer() == Some(Self::manager());
                return if ours {
                    Ok(current)
                } else {
                    Err(ApiError::Unusable(unknown.into()))
                };
            }
        }
    }

    /// Deletes every selected object with no grace period, and gives how many there were.
    pub async fn delete_all(&self, target: &Target, deadline: Deadline) -> Result<usize, ApiError> {
        let request = Request::new(
            Method::DELETE,
            target.query() + "gracePeriodSeconds=0&propagationPolicy=Background",
        );
        Ok(self.json(&request, deadline).await?["items"].items().len())
    }

    /// Deletes the named object, and with a `uid` only if it is that one. `propagation` is as the
    /// API spells it.
    pub async fn delete(
        &self,
        target: &Target,
        uid: Option<&str>,
        propagation: &str,
        deadline: Deadline,
    ) -> Result<Removal, ApiError> {
        let mut options =
            value!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": propagation});
        if let Some(uid) = uid {
            options = options.with(&["preconditions", "uid"], uid);
        }
        match self
            .json(
                &Request::new(Method::DELETE, target.path()).body(JSON, &options),
                deadline,
            )
            .await
        {
            Ok(answer) if answer.kind() == "Status" => Ok(Removal::Gone),
            Ok(object) => Ok(Removal::Begun(object)),
            Err(error) if error.is_not_found() => Ok(Removal::Gone),
            // Another object has the name now, or this is a namespace that is already being
            // emptied.
            Err(error) if error.is_conflict() => match self.get(target, deadline).await? {
                Some(found) if uid.is_none_or(|uid| uid == found.uid()) => {
                    if found["metadata"]["deletionTimestamp"].is_null() {
                        Err(error)
                    } else {
                        Ok(Removal::Begun(found))
                    }
                }
                _ => Ok(Removal::Gone),
            },
            Err(error) => Err(error),
        }
    }
}
