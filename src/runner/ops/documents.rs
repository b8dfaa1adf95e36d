//! The objects or trees that an operation's `file` or `resource` gives.

use std::sync::Arc;

use tokio::time::Instant;

use crate::cluster::{Backoff, Margins};
use crate::download;
use crate::scope::{Limit, Scope, at_least_one};
use crate::source::Diagnostic;
use crate::spec::{Documents, Files};
use crate::yaml::Node;

/// `limit` is the time for a download.
pub async fn load(
    files: &Files,
    scope: &Scope,
    documents: &Documents,
    limit: Limit,
) -> Result<Arc<[Node]>, Diagnostic> {
    if let Documents::File(file) = documents {
        let url = scope.text(file)?;
        if Files::is_url(&url) {
            let bytes = fetch(&url, limit)
                .await
                .map_err(|problem| problem.at(&file.span))?;
            return at_least_one(files.parse(&url, bytes, &file.span)?, documents);
        }
    }
    scope.documents(files, documents)
}

async fn fetch(url: &str, limit: Limit) -> Result<Vec<u8>, Diagnostic> {
    let deadline = limit.deadline().allowing_one_read();
    let mut backoff = Backoff::default();
    loop {
        let owned = url.to_owned();
        let left = deadline.saturating_duration_since(Instant::now());
        let reason = match tokio::task::spawn_blocking(move || download::fetch(&owned, left)).await
        {
            Ok(Ok(bytes)) => return Ok(bytes),
            Ok(Err(error))
                if error.is_transient() && backoff.pause(deadline.before_last_lookup()).await =>
            {
                continue;
            }
            Ok(Err(error)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        return Err(
            Diagnostic::error(format!("cannot download {url}: {reason}"))
                .help("check the URL, or keep a copy beside the test"),
        );
    }
}
