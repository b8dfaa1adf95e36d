//! The ends of containers' logs, read for the evidence.

mod keeper;

use futures::future::join_all;

use crate::cluster::{ApiError, Cluster, Deadline};
use crate::object::{KubeObject, SIMULATED_NODE};
use crate::timeline::LogLine;
use crate::timeline::diagnosis::{Log, LogSource};
use crate::value::Value;
pub use keeper::{LogKeeper, add_kept_logs};

const MOST_LOGS: usize = 40;
const LONGEST_LOG: usize = 512 << 10;
const END_OF_A_LOG: &str = "tailLines=2000&limitBytes=4194304";
/// An operator's log is also about other tests, so more of it is read.
const END_OF_A_DATED_LOG: &str = "tailLines=5000&limitBytes=8388608&timestamps=true";
/// The kubelet answers with 200 and these words once the runtime has removed the container.
const CONTAINER_REMOVED: &str = "unable to retrieve container logs for ";

/// One run of one container.
struct ContainerRun<'a> {
    status: &'a Value,
    source: LogSource,
}

impl ContainerRun<'_> {
    /// The runs that have a log, each container's earlier one first. A container that never
    /// started has none, and nor has a simulated one.
    fn all_of<'a>(cluster: &Cluster, pod: &'a Value) -> Vec<ContainerRun<'a>> {
        let mut runs = Vec::new();
        if pod["spec"]["nodeName"].text() == SIMULATED_NODE {
            return runs;
        }
        for status in pod.container_statuses() {
            let run = |previous| ContainerRun {
                status,
                source: LogSource {
                    cluster: cluster.name().to_owned(),
                    namespace: pod.namespace().unwrap_or_default().to_owned(),
                    pod: pod.name().to_owned(),
                    uid: Some(pod.uid().to_owned()),
                    container: status["name"].text().to_owned(),
                    previous,
                },
            };
            if status["lastState"].get("terminated").is_some() {
                runs.push(run(true));
            }
            if status["state"].get("waiting").is_none() {
                runs.push(run(false));
            }
        }
        runs
    }

    fn has_failed(&self) -> bool {
        let state = if self.source.previous {
            "lastState"
        } else {
            "state"
        };
        let exit_code = self.status[state]["terminated"]["exitCode"].as_i64();
        exit_code.is_some_and(|code| code != 0)
    }
}

/// `pods` has the most important first. What cannot be read is added to `omissions`.
pub async fn read_logs(
    pods: Vec<(&Cluster, &Value)>,
    deadline: Deadline,
    omissions: &mut Vec<String>,
) -> Vec<Log> {
    let mut reads = Vec::new();
    for (cluster, pod) in pods {
        for ContainerRun { source, .. } in ContainerRun::all_of(cluster, pod) {
            reads.push(async move {
                let text = read(cluster, pod, &source, END_OF_A_LOG, deadline).await;
                (source, text)
            });
        }
    }
    if reads.len() > MOST_LOGS {
        omissions.push(format!("{} further logs", reads.len() - MOST_LOGS));
        reads.truncate(MOST_LOGS);
    }
    let mut logs = Vec::new();
    for (source, text) in join_all(reads).await {
        match text {
            Ok(text) => logs.push(Log {
                source,
                text: end_of(&text),
            }),
            Err(error) => omissions.push(format!("the log of {source}: {error}")),
        }
    }
    logs
}

/// The lines of all the containers of these Pods, in the order of the times that their nodes gave
/// them. What cannot be read is added to `omissions`.
pub async fn read_dated_logs(
    cluster: &Cluster,
    pods: &[Value],
    deadline: Deadline,
    omissions: &mut Vec<String>,
) -> Vec<LogLine> {
    let mut reads = Vec::new();
    for pod in pods {
        for ContainerRun { source, .. } in ContainerRun::all_of(cluster, pod) {
            reads.push(async move {
                let text = read(cluster, pod, &source, END_OF_A_DATED_LOG, deadline).await;
                (source, text)
            });
        }
    }
    reads.truncate(MOST_LOGS);
    let mut lines = Vec::new();
    for (source, text) in join_all(reads).await {
        match text {
            Ok(text) => lines.extend(text.lines().filter_map(LogLine::parse)),
            Err(error) => omissions.push(format!("the log of {source}: {error}")),
        }
    }
    lines.sort_by_key(|line| line.at);
    lines
}

async fn read(
    cluster: &Cluster,
    pod: &Value,
    source: &LogSource,
    options: &str,
    deadline: Deadline,
) -> Result<String, ApiError> {
    let options = format!("{options}&previous={}", source.previous);
    let request = Cluster::log_request(pod, &source.container, &options);
    let bytes = cluster.send(&request, deadline).await?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    if text.starts_with(CONTAINER_REMOVED) {
        return Err(ApiError::not_found("its container had been removed"));
    }
    Ok(text)
}

/// The text is cut at the start of a line, because half of a secret would not be recognised and
/// masked.
fn end_of(text: &str) -> String {
    if text.len() <= LONGEST_LOG {
        return text.to_owned();
    }
    let tail = &text[text.ceil_char_boundary(text.len() - LONGEST_LOG)..];
    let whole_lines = tail.split_once('\n').map_or("", |(_, rest)| rest);
    format!("[earlier lines are left out]\n{whole_lines}")
}
