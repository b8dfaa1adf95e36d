//! The requests that Kubernetes' own components make, for when kerf stands in for one of them.

use http::Method;

use super::{ApiError, Cluster, Deadline, Request, Resource, Target};
use crate::object::KubeObject;
use crate::value::{Value, value};

const JSON: &str = "application/json";

impl Cluster {
    /// Assigns the Pod to a node, as a scheduler does.
    pub async fn bind(&self, pod: &Value, node: &str, deadline: Deadline) -> Result<(), ApiError> {
        let path = Target::of(Resource::core("Pod"), pod).path() + "/binding";
        let binding = value!({
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": {"name": pod.name(), "uid": pod.uid()},
            "target": {"kind": "Node", "name": node},
        });
        let request = Request::new(Method::POST, path)
            .body(JSON, &binding)
            .idempotent();
        self.send(&request, deadline).await.map(drop)
    }

    /// Writes the object's status. It is a conflict if the object has changed since it was read.
    pub async fn update_status(
        &self,
        target: &Target,
        object: &Value,
        deadline: Deadline,
    ) -> Result<Value, ApiError> {
        let path = target.path() + "/status?fieldManager=kubelet";
        let request = Request::new(Method::PUT, path)
            .body(JSON, object)
            .idempotent();
        self.json(&request, deadline).await
    }

    /// Deletes the object with this UID, with no grace period. Its finalizers still hold it.
    pub async fn delete_now(
        &self,
        target: &Target,
        uid: &str,
        deadline: Deadline,
    ) -> Result<(), ApiError> {
        let options = value!({
            "apiVersion": "v1",
            "kind": "DeleteOptions",
            "gracePeriodSeconds": 0,
            "propagationPolicy": "Background",
            "preconditions": {"uid": uid},
        });
        let request = Request::new(Method::DELETE, target.path())
            .body(JSON, &options)
            .idempotent();
        match self.send(&request, deadline).await {
            // A conflict means that the name has passed to another object.
            Err(error) if error.is_not_found() || error.is_conflict() => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}
