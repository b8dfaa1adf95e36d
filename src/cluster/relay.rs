//! Passes another program's requests on to the API server as they are: sent once, with no
//! deadline, and over HTTP/1.1 so that a connection can be upgraded.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Method;
use http_body_util::Full;
use hyper::body::Incoming;

use super::{ApiError, Cluster, Deadline, Request, Resource, Target};
use crate::value::value;

/// The longest that every provider grants.
const TOKEN_SECONDS: u32 = 24 * 3600;

/// A credential plugin may wait for a person to log in.
const LOGGING_IN: Duration = Duration::from_secs(120);

pub struct Relay(Arc<Cluster>);

impl Cluster {
    /// Its requests have the rights of `token`, or else kerf's own.
    pub async fn relay(&self, token: Option<String>) -> Result<Relay, ApiError> {
        let cluster = match token {
            Some(token) => Self::new(&self.name, self.access.as_bearer(token)),
            None => Arc::new(self.clone()),
        };
        cluster.login(Deadline::now() + LOGGING_IN).await?;
        Ok(Relay(cluster))
    }

    /// A token such as a Pod of this ServiceAccount would get.
    pub async fn account_token(
        &self,
        namespace: &str,
        name: &str,
        deadline: Deadline,
    ) -> Result<String, ApiError> {
        let account = Target::all(Resource::core("ServiceAccount"), Some(namespace)).named(name);
        let wanted = value!({"spec": {"expirationSeconds": TOKEN_SECONDS}});
        let request = Request::new(Method::POST, format!("{}/token", account.path()))
            .body("application/json", &wanted);
        let granted = self.json(&request, deadline).await?;
        Ok(granted["status"]["token"].text().to_owned())
    }
}

impl Relay {
    /// The request has a path and a query for its URI, and no credentials.
    pub async fn send(
        &self,
        request: http::Request<Full<Bytes>>,
    ) -> Result<http::Response<Incoming>, ApiError> {
        let login = self.0.login(Deadline::now() + LOGGING_IN).await?;
        let response = login.transport.call_upgradable(request).await;
        let response =
            response.map_err(|error| ApiError::no_answer(self.0.access.server(), &*error))?;
        if response.status() == http::StatusCode::UNAUTHORIZED {
            login.reject();
        }
        Ok(response)
    }
}
