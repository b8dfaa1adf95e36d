//! What is wrong with a Pod's containers: an image, a start, a crash or memory.

use super::{Finding, Life, Log, Trouble, fold_frames};
use crate::object::KubeObject;
use crate::value::Value;

const LOG_LINES: usize = 5;

pub fn trouble(life: &Life<'_>, events: &[&Value], logs: &[Log]) -> Option<Finding> {
    let pod = life.before_deletion();
    let statuses = ["initContainerStatuses", "containerStatuses"]
        .into_iter()
        .flat_map(|list| pod["status"][list].items());
    let containers = statuses.map(|status| Container { life, pod, status });
    let findings =
        containers.filter_map(|container| container.stuck(events).or_else(|| container.died(logs)));
    findings.min_by_key(|finding| finding.trouble)
}

struct Container<'a> {
    life: &'a Life<'a>,
    pod: &'a Value,
    status: &'a Value,
}

impl Container<'_> {
    fn name(&self) -> &str {
        self.status["name"].text()
    }

    fn spec(&self) -> Option<&Value> {
        let mut specs = ["initContainers", "containers"]
            .into_iter()
            .flat_map(|list| self.pod["spec"][list].items());
        specs.find(|spec| spec["name"].text() == self.name())
    }

    fn stuck(&self, events: &[&Value]) -> Option<Finding> {
        let waiting = &self.status["state"]["waiting"];
        let reason = waiting["reason"].text();
        let message = waiting["message"].text();
        match reason {
            "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName"
            | "ImageInspectError" => {
                let image = self.spec().unwrap_or(self.status)["image"].text();
                // While backing off, an older kubelet's status no longer says why the pull failed.
                let mut told = events.iter().rev().map(|event| event["message"].text());
                let why = told
                    .find(|told| told.starts_with("Failed to pull image") && told.contains(image));
                let complaint = format!("cannot pull the image {image} ({reason})");
                Some(Finding::new(Trouble::ImagePull, complaint).quoting(why.unwrap_or(message)))
            }
            "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
                let complaint = format!("cannot start its container {} ({reason})", self.name());
                Some(Finding::new(Trouble::CannotStart, complaint).quoting(message))
            }
            _ => None,
        }
    }

    fn died(&self, logs: &[Log]) -> Option<Finding> {
        let name = self.name();
        let restarts = self.status["restartCount"].as_i64().unwrap_or_default();
        let (end, previous) = match self.status["state"].get("terminated") {
            Some(end) => (end, false),
            None => (self.status["lastState"].get("terminated")?, true),
        };
        let code = end["exitCode"].as_i64()?;
        let reason = end["reason"].text();
        let restartable = self.pod["spec"]["restartPolicy"].text() == "Always";
        let backing_off = self.status["state"]["waiting"]["reason"].text() == "CrashLoopBackOff";
        let finished = code == 0
            && reason != "OOMKilled"
            && !backing_off
            && !(restartable && restarts > 0 && !self.is_init());
        // A container in a loop is ready for a moment each time round, so one restart alone counts
        // as recovered.
        let recovered =
            self.status["ready"].as_bool() == Some(true) && restarts < 2 && reason != "OOMKilled";
        if finished || recovered {
            return None;
        }
        let mut finding = if reason == "OOMKilled" {
            let limit = self
                .spec()
                .and_then(|spec| spec["resources"]["limits"]["memory"].as_str());
            let limit = limit.map_or_else(
                || "it has no limit".to_owned(),
                |limit| format!("its limit is {limit}"),
            );
            Finding::new(
                Trouble::OutOfMemory,
                format!("ran out of memory: container {name} was OOMKilled, and {limit}"),
            )
        } else if restarts > 0 || backing_off {
            let state = if backing_off {
                " (CrashLoopBackOff)"
            } else {
                ""
            };
            Finding::new(
                Trouble::Crash,
                format!("is in a crash loop{state}: container {name} exits with code {code}"),
            )
        } else {
            Finding::new(
                Trouble::Crash,
                format!("failed: container {name} exited with code {code}"),
            )
        };
        let log = self
            .log(logs, previous)
            .or_else(|| self.log(logs, !previous));
        let last_words = fold_frames(log.unwrap_or(end["message"].text()));
        let lines: Vec<&str> = last_words
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        finding
            .details
            .extend(telling(&lines).into_iter().map(|line| format!("| {line}")));
        Some(finding)
    }

    fn is_init(&self) -> bool {
        self.pod["spec"]["initContainers"]
            .items()
            .iter()
            .any(|spec| spec["name"].text() == self.name())
    }

    fn log<'a>(&self, logs: &'a [Log], previous: bool) -> Option<&'a str> {
        let is_ours = |Log { source, text }: &&Log| {
            (
                source.pod.as_str(),
                source.container.as_str(),
                source.previous,
            ) == (self.pod.name(), self.name(), previous)
                && Some(source.namespace.as_str()) == self.pod.namespace()
                && source.cluster == self.life.scope.cluster
                && !text.trim().is_empty()
        };
        logs.iter().find(is_ours).map(|log| log.text.as_str())
    }
}

/// The last lines. Where a program said more as it shut down, the line above its last stack trace
/// comes first.
fn telling<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let tail = lines.len().saturating_sub(LOG_LINES);
    let trace = lines
        .iter()
        .rposition(|line| line.ends_with(" stack frames)") || line.ends_with(" stack frame)"));
    match trace.and_then(|trace| trace.checked_sub(1)) {
        Some(above) if above < tail => {
            // Python names the exception under its frames.
            let named = if lines[above].starts_with("Traceback") {
                above + 2
            } else {
                above
            };
            let rest = lines.iter().skip((tail + 2).max(named + 1)).copied();
            lines
                .get(named)
                .copied()
                .into_iter()
                .chain(["…"])
                .chain(rest)
                .collect()
        }
        _ => lines[tail..].to_vec(),
    }
}
