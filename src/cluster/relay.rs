//! Passes another program's requests on to the API server as they are: sent once, with no
//! deadline, and over HTTP/1.1 so that a connection can be upgraded.
#![allow(dead_code)]

use bytes::Bytes;
use http::Method;
use http_body_util::Full;
use hyper::body::Incoming;

use super::transport::{Connection, Protocols, Transport};
use super::{ApiError, Cluster, Deadline, Request, Resource, Target};
use crate::value::value;

/// The longest that every provider grants.
const TOKEN_SECONDS: u32 = 24 * 3600;

pub struct Relay {
    transport: Transport,
    pool: Connection,
    server: String,
}

impl Cluster {
    /// Its requests have the rights of `token`, or else kerf's own.
    pub async fn relay(&self, token: Option<String>) -> Result<Relay, ApiError> {
        let access = match token {
            Some(token) => self.access.as_bearer(token),
            None => self.access.clone(),
        };
        let server = access.server().to_owned();
        let building =
            tokio::task::spawn_blocking(move || Transport::new(&access, Protocols::Http1));
        let transport = building
            .await
            .map_err(|error| ApiError::Unusable(error.to_string()))??;
        Ok(Relay {
            pool: transport.connection(),
            transport,
            server,
        })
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
        let response = self.transport.call(&self.pool, request).await;
        response.map_err(|error| ApiError::no_answer(&self.server, &*error))
    }
}
