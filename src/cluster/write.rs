//! Creating, changing and deleting objects, also when an answer is lost on the way back.

use std::sync::Arc;

use http::Method;

use super::{ApiError, Cluster, Deadline, Request, Target, encode};
use crate::object::{KubeObject, writer};
use crate::value::{Value, value};

const JSON: &str = "application/json";
/// The manager of server-side apply is the same in every run, or a field that one set could never
/// be removed.
const APPLIER: &str = "kerf";

/// The options of a write.
#[derive(Clone, Copy, Debug)]
pub struct Write<'a> {
    pub dry_run: bool,
    /// Have the server drop a field that it does not know, in place of refusing the write.
    pub allows_unknown_fields: bool,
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

/// Which of the objects that have had a name is to be deleted, by UID.
#[derive(Clone, Copy)]
enum Which<'a> {
    Any,
    Only(&'a str),
    /// This one, or one that had replaced it before the deletion was asked for.
    Likely(&'a str),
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
            allows_unknown_fields: false,
            subresource: None,
            deadline,
        }
    }

    fn post(&self, target: &Target, object: &Value, manager: &str) -> Request {
        Request::new(Method::POST, self.path(target.collection(), manager)).body(JSON, object)
    }

    fn path(&self, mut path: String, manager: &str) -> String {
        for segment in self
            .subresource
            .iter()
            .flat_map(|subresource| subresource.split('/'))
        {
            path = format!("{path}/{}", encode(segment));
        }
        let validation = if self.allows_unknown_fields {
            "Ignore"
        } else {
            "Strict"
        };
        format!(
            "{path}?fieldManager={manager}&fieldValidation={validation}{}",
            if self.dry_run { "&dryRun=All" } else { "" }
        )
    }
}

impl Cluster {
    /// The field manager under which it writes. It tells a run's objects from others' with no label
    /// on them.
    pub fn field_manager(&self) -> &str {
        &self.field_manager
    }

    /// The same server through the same connections, with writes under this field manager.
    pub fn as_manager(&self, manager: &str) -> Arc<Self> {
        Arc::new(Self {
            field_manager: manager.to_owned(),
            ..self.clone()
        })
    }

    /// Creates the named object. The caller must know that it was absent a moment ago, since after
    /// a lost answer an object of that name which nobody else has claimed is taken to be this one.
    /// After a transient error, and only then, the object may exist.
    pub async fn create(
        &self,
        target: &Target,
        object: &Value,
        write: Write<'_>,
    ) -> Result<Value, ApiError> {
        let request = write.post(target, object, self.field_manager());
        let error = match self.json(&request, write.deadline).await {
            Ok(created) if created.kind().is_empty() => {
                return Err(self.not_the_answer(&target.collection()));
            }
            Ok(created) => return Ok(created),
            Err(error) => error,
        };
        if error.is_not_found() {
            self.forget(&target.resource.api_version);
        }
        if !request.is_in_doubt() || write.dry_run || error.is_transient() {
            return Err(error);
        }
        // A repeat can be refused for more than the name: the first attempt may have used up a
        // quota or an address.
        match self.get(target, write.deadline).await {
            Ok(Some(found)) if was_created_by(&found, self.field_manager()) => Ok(found),
            Ok(_) => Err(error),
            Err(unread) => Err(ApiError::NoAnswer(format!(
                "the answer to the create was lost, and the object cannot be read: {unread}"
            ))),
        }
    }

    /// Asks to create an object that was just seen to exist, for the server's own refusal.
    pub async fn create_over(
        &self,
        target: &Target,
        object: &Value,
        write: Write<'_>,
    ) -> Result<Value, ApiError> {
        self.json(
            &write.post(target, object, self.field_manager()),
            write.deadline,
        )
        .await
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
            let request =
                Request::new(Method::PUT, write.path(target.path(), self.field_manager()))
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
            PatchKind::Merge => ("application/merge-patch+json", self.field_manager()),
            PatchKind::Strategic => (
                "application/strategic-merge-patch+json",
                self.field_manager(),
            ),
            PatchKind::Apply => ("application/apply-patch+yaml", APPLIER),
        };
        let mut path = write.path(target.path(), manager);
        if kind == PatchKind::Apply {
            path += "&force=true";
        }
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
            let version = current.resource_version();
            let pin = value!({"op": "add", "path": "/metadata/resourceVersion", "value": version});
            let patch = operations.iter().cloned().chain([pin]).collect();
            let request = Request::new(
                Method::PATCH,
                write.path(target.path(), self.field_manager()),
            )
            .body("application/json-patch+json", &patch);
            let error = match self.json(&request, write.deadline).await {
                Err(error)
                    if error.is_conflict() || (request.is_in_doubt() && error.is_refusal()) =>
                {
                    error
                }
                outcome => return outcome,
            };
            let before = current;
            current = self.json(&read, write.deadline).await?;
            if before.resource_version() == current.resource_version() {
                return Err(error);
            }
            if request.is_in_doubt() && !write.dry_run {
                if writer(&current, Some(&before)) == Some(self.field_manager()) {
                    return Ok(current);
                }
                return Err(ApiError::Unusable(
                    "the answer to the JSON patch was lost, and another writer may have changed \
                     the object since"
                        .into(),
                ));
            }
        }
    }

    /// Deletes the named object, and with a `uid` only if it is that one. `propagation` is as the
    /// API spells it. Where its API version has been retired, another is used.
    pub async fn delete(
        &self,
        target: &Target,
        uid: Option<&str>,
        propagation: &str,
        deadline: Deadline,
    ) -> Result<Removal, ApiError> {
        let which = uid.map_or(Which::Any, Which::Only);
        self.delete_anywhere(target, which, propagation, deadline)
            .await
    }

    /// Deletes whichever object has the name when the request first arrives. A repeat of the
    /// request spares one that was made anew in answer to the deletion.
    pub async fn delete_by_name(
        &self,
        target: &Target,
        likely_uid: &str,
        propagation: &str,
        deadline: Deadline,
    ) -> Result<Removal, ApiError> {
        self.delete_anywhere(target, Which::Likely(likely_uid), propagation, deadline)
            .await
    }

    async fn delete_anywhere(
        &self,
        target: &Target,
        which: Which<'_>,
        propagation: &str,
        deadline: Deadline,
    ) -> Result<Removal, ApiError> {
        let was_namespaced = target.resource.namespaced;
        let ask = |target: Target| async move {
            // A scope changes only when the definition is made anew, which no object outlives.
            if target.resource.namespaced != was_namespaced {
                return Ok(Removal::Gone);
            }
            self.delete_exactly(&target, which, propagation, deadline)
                .await
        };
        let answer = self.following_kind(target, deadline, ask).await?;
        Ok(answer.map_or(Removal::Gone, |(_, removal)| removal))
    }

    async fn delete_exactly(
        &self,
        target: &Target,
        which: Which<'_>,
        propagation: &str,
        deadline: Deadline,
    ) -> Result<Removal, ApiError> {
        let uid = match which {
            Which::Any => None,
            Which::Only(uid) | Which::Likely(uid) => Some(uid),
        };
        let mut options =
            value!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": propagation});
        let mut request = Request::new(Method::DELETE, target.path());
        if let Some(uid) = uid {
            options = options.with(&["preconditions", "uid"], uid);
            request = request.idempotent();
        }
        let request = request.body(JSON, &options);
        let error = match self.json(&request, deadline).await {
            Ok(answer) if answer.kind() == "Status" => return Ok(Removal::Gone),
            Ok(answer) if answer.kind().is_empty() => {
                return Err(self.not_the_answer(&target.path()));
            }
            Ok(object) => return Ok(Removal::Begun(object)),
            Err(error) => error,
        };
        if error.proves_absent(target.name.as_deref().unwrap_or_default()) {
            return Ok(Removal::Gone);
        }
        if !error.is_conflict() {
            return Err(error);
        }
        // Another object has the name now, or this is a namespace that is already being emptied.
        let Some(found) = self.get(target, deadline).await? else {
            return Ok(Removal::Gone);
        };
        if uid.is_some_and(|uid| uid != found.uid()) {
            if !matches!(which, Which::Likely(_)) || request.is_in_doubt() {
                return Ok(Removal::Gone);
            }
            let successor = Which::Only(found.uid());
            return Box::pin(self.delete_exactly(target, successor, propagation, deadline)).await;
        }
        if found["metadata"]["deletionTimestamp"].is_null() {
            return Err(error);
        }
        Ok(Removal::Begun(found))
    }
}
