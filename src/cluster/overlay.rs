//! One test's view of a cluster, in which kerf serves an API group of its own, and is told of the
//! test's writes.

use std::sync::Arc;

use bytes::Bytes;
use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use http::Method;

use super::{ApiError, Cluster};

/// No API server has this group, since a custom group needs a dot in its name.
const OWN_GROUP: &str = "/apis/kerf/";

/// Whether kerf itself serves this API version. Its revisions are kerf's own too.
pub fn is_own_group(api_version: &str) -> bool {
    api_version.starts_with("kerf/")
}

/// Is dropped once the write that it was given for has been answered.
pub type WriteGuard = Box<dyn Send>;

pub trait Overlay: Send + Sync {
    /// The body of the answer to a GET in kerf's own group. The path has its query.
    fn answer<'a>(
        &'a self,
        path: &'a str,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Bytes>, ApiError>>;

    /// The write is sent when this has ended.
    fn before_write<'a>(
        &'a self,
        method: &'a Method,
        path: &'a str,
        body: &'a Bytes,
    ) -> BoxFuture<'a, Option<WriteGuard>>;
}

fn is_in_own_group(path: &str) -> bool {
    path.trim_start_matches("/openapi/v3")
        .starts_with(OWN_GROUP)
}

impl Cluster {
    /// The same server through the same connections, with the overlay in front.
    pub fn overlaid(&self, overlay: Arc<dyn Overlay>) -> Arc<Self> {
        Arc::new(Self {
            overlay: Some(overlay),
            ..self.clone()
        })
    }

    /// For writes that are not the test's.
    pub fn without_overlay(&self) -> Arc<Self> {
        Arc::new(Self {
            overlay: None,
            ..self.clone()
        })
    }

    /// `None` for a request that is the server's to answer.
    pub(super) async fn answer_here(
        &self,
        method: &Method,
        path: &str,
    ) -> Result<Option<BoxStream<'static, Bytes>>, ApiError> {
        match &self.overlay {
            Some(overlay) if is_in_own_group(path) && method == Method::GET => {
                overlay.answer(path).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) async fn answer_whole_here(
        &self,
        method: &Method,
        path: &str,
    ) -> Result<Option<Bytes>, ApiError> {
        let Some(body) = self.answer_here(method, path).await? else {
            return Ok(None);
        };
        Ok(Some(body.collect::<Vec<Bytes>>().await.concat().into()))
    }

    pub(super) async fn announce_write(
        &self,
        method: &Method,
        path: &str,
        body: &Bytes,
    ) -> Option<WriteGuard> {
        let overlay = self.overlay.as_ref().filter(|_| method != Method::GET)?;
        overlay.before_write(method, path, body).await
    }
}
