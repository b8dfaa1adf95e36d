//! What a 404 proves.
//!
//! It proves an object absent only if it names that object. Any other 404 is about the path: the
//! kind may have been removed, its API version retired or its scope changed, or a gateway may have
//! answered in the server's place. Discovery tells which.

use std::sync::Arc;

use super::{ApiError, Backoff, Cluster, Deadline, Margins, Resource, Target};

/// Where a kind is, after the path of its objects has got a 404.
#[derive(Debug)]
pub enum Whereabouts {
    /// It is still defined as it was, so the 404 says nothing about its objects.
    Unchanged,
    /// It is served in another API version, or with another scope.
    Moved(Arc<Resource>),
    /// It is defined, and may have objects, but none of its versions is served.
    Unserved,
    /// Its definition is gone, and its objects went with it.
    Removed,
}

impl Cluster {
    /// The kind in this API version, or else in any version of the same group that has it.
    pub async fn find_kind(
        &self,
        api_version: &str,
        kind: &str,
        deadline: Deadline,
    ) -> Result<Arc<Resource>, ApiError> {
        let unknown = match self.resource(api_version, kind, deadline).await {
            Err(unknown @ ApiError::UnknownKind { .. }) => unknown,
            outcome => return outcome,
        };
        for other in self.api_versions(deadline).await? {
            if other == api_version || group_of(&other) != group_of(api_version) {
                continue;
            }
            let served = self.served(&other, deadline).await?;
            if let Some(resource) = served.iter().find(|resource| resource.kind == kind) {
                return Ok(resource.clone());
            }
        }
        Err(unknown)
    }

    /// Asks discovery anew.
    pub async fn whereabouts(
        &self,
        resource: &Resource,
        deadline: Deadline,
    ) -> Result<Whereabouts, ApiError> {
        self.forget(&resource.api_version);
        let found = self
            .find_kind(&resource.api_version, &resource.kind, deadline)
            .await;
        match found {
            Ok(found) if found.has_the_path_of(resource) => Ok(Whereabouts::Unchanged),
            Ok(found) => Ok(Whereabouts::Moved(found)),
            Err(ApiError::UnknownKind { .. }) => {
                if self.is_defined(resource, deadline).await? {
                    Ok(Whereabouts::Unserved)
                } else {
                    Ok(Whereabouts::Removed)
                }
            }
            Err(error) => Err(error),
        }
    }

    /// A user who may not read definitions has only discovery's word.
    async fn is_defined(&self, resource: &Resource, deadline: Deadline) -> Result<bool, ApiError> {
        match self.get_exactly(&resource.definition(), deadline).await {
            Ok(definition) => Ok(definition.is_some()),
            Err(error) if error.is_forbidden() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Makes a request about the target's objects, wherever the server has them now. `None` where
    /// their kind has been removed. Otherwise the answer comes with the target that gave it.
    pub(super) async fn following_kind<T, Asking: Future<Output = Result<T, ApiError>>>(
        &self,
        target: &Target,
        deadline: Deadline,
        ask: impl Fn(Target) -> Asking,
    ) -> Result<Option<(Target, T)>, ApiError> {
        let mut target = target.clone();
        let mut backoff = Backoff::default();
        loop {
            let not_found = match ask(target.clone()).await {
                Err(error) if error.is_not_found() => error,
                outcome => return outcome.map(|answer| Some((target, answer))),
            };
            let kind = &target.resource.kind;
            let doubt = match self.whereabouts(&target.resource, deadline).await? {
                Whereabouts::Removed => return Ok(None),
                Whereabouts::Moved(resource) => {
                    target = target.in_version(resource);
                    continue;
                }
                Whereabouts::Unchanged => format!("{not_found}, although {kind} is served"),
                Whereabouts::Unserved => {
                    format!("{kind} is still defined, but none of its versions is served")
                }
            };
            // Discovery lags a moment behind a change to a definition.
            if !backoff.pause(deadline.before_last_retry()).await {
                return Err(ApiError::NoAnswer(doubt));
            }
        }
    }
}

/// Empty for the core group.
pub(super) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
