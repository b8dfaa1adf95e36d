//! `logs`: follows the logs of the selected Pods, through restarts, until one of them matches.

use std::collections::HashSet;
use std::sync::Mutex;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use regex::Regex;
use tokio::time::timeout_at;

use super::op::{OperationRun, cannot};
use super::{Checked, expect, pods};
use crate::cluster::{ApiError, Backoff, Cluster, Deadline};
use crate::object::KubeObject;
use crate::process::{Capture, Captured};
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{LogPattern, Logs, TimeoutKind};
use crate::sync::locked;
use crate::value::Value;
use crate::watch::{View, ViewChange};

/// A match can reach back this far before the newest piece of the log.
const OVERLAP: usize = 64 << 10;
const SHOWN_LINES: usize = 8;

/// What is known for a failure.
#[derive(Default)]
struct Seen {
    /// The Pod that printed last, and the end of its log.
    tail: Option<(String, String)>,
    error: Option<ApiError>,
}

pub async fn run(op: &mut OperationRun<'_>, logs: &Logs) -> Checked {
    super::simulate::require_containers(op).await?;
    let cluster = op.cluster()?;
    let target = pods::target(op, &cluster, &logs.container)?;
    let named = op.scope.optional(logs.container.name.as_ref())?;
    let (LogPattern::Contains(node) | LogPattern::Matches(node)) = &logs.wanted;
    let wanted = op.scope.text(node)?;
    if wanted.is_empty() {
        return Err(
            Diagnostic::error("this comes out empty, so any log would match")
                .at(&node.span)
                .help("give the text to wait for"),
        );
    }
    let pattern = if matches!(logs.wanted, LogPattern::Contains(_)) {
        regex::escape(&wanted)
    } else {
        format!("(?m){wanted}")
    };
    let pattern = match logs.wanted {
        LogPattern::Contains(_) => Regex::new(&pattern)
            .map_err(|error| Diagnostic::error(error.to_string()).at(&node.span))?,
        LogPattern::Matches(_) => crate::expr::regex(&pattern)
            .map_err(|error| error.diagnostic("invalid pattern", &node.span))?,
    };
    let Budget { limit, deadline } = op.begin_asking(&target.to_string(), TimeoutKind::Assert);
    let mut view = View::new(&cluster, target.clone(), deadline);
    let seen = Mutex::new(Seen::default());
    let mut begun = HashSet::new();
    let mut reading = FuturesUnordered::new();
    let searching = async {
        loop {
            let changes = tokio::select! {
                Some(found) = reading.next() => match found {
                    Some(log) => return Ok(Some(log)),
                    None => continue,
                },
                changes = view.next() => changes.map_err(|error| cannot(format!("read {target}"), &error, limit))?,
            };
            let Some(changes) = changes else {
                return Ok(None);
            };
            for change in changes {
                let ViewChange::Present(pod) = change else {
                    continue;
                };
                let container = pods::container(&pod, named.as_deref())?.to_owned();
                let Some(status) = pods::status(&pod, &container) else {
                    continue;
                };
                let has_log = status["state"].get("waiting").is_none()
                    || status["lastState"].get("terminated").is_some();
                if has_log
                    && begun.insert((
                        pod.uid().to_owned(),
                        status["containerID"].text().to_owned(),
                    ))
                {
                    reading.push(follow(
                        &cluster,
                        pod.clone(),
                        container,
                        &pattern,
                        &seen,
                        deadline,
                    ));
                }
            }
        }
    };
    let found: Result<_, Diagnostic> = timeout_at(deadline, searching).await.unwrap_or(Ok(None));
    drop(reading);
    if let Some(log) = found? {
        return op.bind_outputs(
            &Value::Null,
            &expect::bind_output(&op.scope.bindings, "stdout", &log),
        );
    }
    let Seen { tail, error } = std::mem::take(&mut *locked(&seen));
    let failure = match tail {
        None if begun.is_empty() => {
            Diagnostic::error(format!("no {target} had started{}", limit.after()))
        }
        None => Diagnostic::error(format!("the log of {target} is empty{}", limit.after())),
        Some((pod, tail)) => {
            let tail = op.attempt.masker().text(&tail);
            let lines: Vec<&str> = tail.lines().collect();
            let last = lines[lines.len().saturating_sub(SHOWN_LINES)..]
                .iter()
                .map(|line| format!("| {}", crate::source::shorten(line, 300)));
            Diagnostic::error(format!("the log of {pod} does not match{}", limit.after()))
                .detail("it ends with:")
                .details(last)
        }
    };
    let unread = error.map(|error| format!("a log could not be read: {error}"));
    Err(failure
        .at(&node.span)
        .label("not in the log")
        .details(unread)
        .detail(limit.explain()))
}

/// One run of a container, from its first line. Gives the log so far once it matches, and `None` at
/// its end.
async fn follow(
    cluster: &Cluster,
    pod: Value,
    container: String,
    pattern: &Regex,
    seen: &Mutex<Seen>,
    deadline: Deadline,
) -> Option<Captured> {
    let request = Cluster::log_request(&pod, &container, "follow=true");
    let mut backoff = Backoff::default();
    loop {
        let reading = async {
            let mut body = cluster.open(&request, deadline).await?;
            let mut log = Capture::default();
            let mut recent = Vec::new();
            while let Some(chunk) = body.chunk().await? {
                log.push(&chunk);
                // It is cut at the start of a line, where `^` may match.
                let excess = recent.len().saturating_sub(OVERLAP);
                recent.drain(
                    ..recent[..excess]
                        .iter()
                        .rposition(|byte| *byte == b'\n')
                        .map_or(excess.saturating_sub(OVERLAP), |at| at + 1),
                );
                recent.extend_from_slice(&chunk);
                let text = String::from_utf8_lossy(&recent);
                if pattern.is_match(&text) {
                    return Ok(Some(log.finish()));
                }
                locked(seen).tail = Some((pod.title(), text.into_owned()));
            }
            Ok(None)
        };
        match reading.await {
            Ok(found) => return found,
            Err(error) => locked(seen).error = Some(error),
        }
        if !backoff.pause(deadline).await {
            return None;
        }
    }
}
