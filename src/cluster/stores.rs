//! Which kinds draw their revisions from the cluster's main etcd. Events often have one of their
//! own, and so do aggregated APIs. Revisions of different stores cannot be compared.

use super::absence::group_of;
use super::{ApiError, Cluster, Deadline, Resource, Target};

impl Cluster {
    /// The main store's revision of now. `None` for a user who may list neither the Pods of this
    /// namespace nor definitions.
    pub async fn main_revision(
        &self,
        namespace: Option<&str>,
        deadline: Deadline,
    ) -> Result<Option<u64>, ApiError> {
        // A name that nothing has makes the answer small.
        let definitions = Target::all(Resource::definitions(), None).named("none");
        let pods = Target::all(Resource::core("Pod"), namespace);
        for target in [definitions, pods] {
            match self.peek(&target, deadline).await {
                Ok(listing) => return Ok(listing.revision()),
                Err(error) if error.is_forbidden() => {}
                Err(error) if error.is_not_found() => {
                    return Err(ApiError::no_answer(self.access.server(), &error));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Whether the target's revision of now lies between two of the main store's, read just before
    /// and just after it. No API says where a kind is kept.
    pub async fn is_in_main_store(
        &self,
        target: &Target,
        deadline: Deadline,
    ) -> Result<bool, ApiError> {
        let namespace = target.namespace.as_deref();
        let Some(before) = self.main_revision(namespace, deadline).await? else {
            return Ok(false);
        };
        let own = self.peek(target, deadline).await?.revision();
        let after = self.main_revision(namespace, deadline).await?;
        Ok(Some(before) <= own && own <= after)
    }

    /// Whether another server, with storage of its own, may stand behind this kind.
    pub async fn is_aggregated(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        deadline: Deadline,
    ) -> Result<bool, ApiError> {
        // Only Kubernetes' own groups can do without a dot.
        if !group_of(api_version).contains('.') {
            return Ok(false);
        }
        match self.api_service(api_version, deadline).await {
            Ok(service) => return Ok(!service["spec"]["service"].is_null()),
            Err(error) if error.is_forbidden() => {}
            Err(error) if error.is_refusal() => return Ok(false),
            Err(error) => return Err(error),
        }
        // A user who may not read APIServices can still compare revisions.
        match self.resource(api_version, kind, deadline).await {
            Ok(resource) => {
                let target = Target::all(resource, namespace);
                Ok(!self.is_in_main_store(&target, deadline).await?)
            }
            Err(ApiError::UnknownKind { .. }) => Ok(true),
            Err(error) => Err(error),
        }
    }
}
