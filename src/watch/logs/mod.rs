//! The ends of containers' logs, current and previous.

use futures::future::join_all;

use crate::cluster::{Cluster, Deadline};
use crate::object::KubeObject;
use crate::timeline::diagnosis::{Log, LogSource};
use crate::value::Value;

const MOST_LOGS: usize = 40;
const OPTIONS: &str = "tailLines=2000&limitBytes=4194304";
const LONGEST_LOG: usize = 512 << 10;

/// `pods` has the most important first. A container that never started has no log to ask for.
pub async fn read_logs(
    pods: Vec<(&Cluster, &Value)>,
    deadline: Deadline,
    omissions: &mut Vec<String>,
) -> Vec<Log> {
    let mut wanted = Vec::new();
    for (cluster, pod) in pods {
        for status in ["initContainerStatuses", "containerStatuses"]
            .iter()
            .flat_map(|list| pod["status"][*list].items())
        {
            let runs = [
                (false, status["state"].get("waiting").is_none()),
                (true, status["lastState"].get("terminated").is_some()),
            ];
            wanted.extend(
                runs.into_iter()
                    .filter(|(_, exists)| *exists)
                    .map(|(previous, _)| {
                        let [cluster_name, namespace, name, container] = [
                            cluster.name(),
                            pod.namespace().unwrap_or_default(),
                            pod.name(),
                            status["name"].text(),
                        ]
                        .map(str::to_owned);
                        (
                            cluster,
                            pod,
                            LogSource {
                                cluster: cluster_name,
                                namespace,
                                pod: name,
                                container,
                                previous,
                            },
                        )
                    }),
            );
        }
    }
    omissions.extend(
        (wanted.len() > MOST_LOGS).then(|| format!("{} further logs", wanted.len() - MOST_LOGS)),
    );
    wanted.truncate(MOST_LOGS);
    let requests = wanted.iter().map(|(_, pod, source)| {
        Cluster::log_request(
            pod,
            &source.container,
            &format!("{OPTIONS}&previous={}", source.previous),
        )
    });
    let requests: Vec<_> = requests.collect();
    let answers = join_all(
        wanted
            .iter()
            .zip(&requests)
            .map(|((cluster, ..), request)| cluster.send(request, deadline)),
    )
    .await;
    let mut logs = Vec::new();
    for ((.., source), answer) in wanted.into_iter().zip(answers) {
        match answer {
            Ok(bytes) => logs.push(Log {
                source,
                text: end_of(&String::from_utf8_lossy(&bytes)),
            }),
            Err(error) => omissions.push(format!(
                "the log of {}/{}: {error}",
                source.pod, source.container
            )),
        }
    }
    logs
}

/// It is cut at the start of a line, lest half of a secret be left that can no longer be
/// recognised.
fn end_of(text: &str) -> String {
    if text.len() <= LONGEST_LOG {
        return text.to_owned();
    }
    let tail = &text[text.ceil_char_boundary(text.len() - LONGEST_LOG)..];
    format!(
        "[earlier lines are left out]\n{}",
        tail.split_once('\n').map_or("", |(_, whole)| whole)
    )
}
