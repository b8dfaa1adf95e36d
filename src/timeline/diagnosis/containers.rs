//! What is wrong with a Pod's containers: an image, a start, a crash or memory.

use super::{Finding, Life, Log, Trouble, fold_frames};
use crate::object::KubeObject;
use crate::value::Value;

const LOG_LINES: usize = 5;

/// `events` are those about the Pod, the least recently written first.
pub fn trouble(life: &Life<'_>, events: &[&Value], logs: &[Log]) -> Option<Finding> {
    let (container, mut finding) = worst(life.before_deletion(), events)?;
    if let Some(end) = container.end()
        && is_a_death(&finding)
    {
        let of_run = |previous: bool| {
            logs.iter().find(|log| {
                log.source.is_of(life)
                    && log.source.container == container.name()
                    && log.source.previous == previous
                    && !log.text.trim().is_empty()
            })
        };
        let log = of_run(end.is_previous).or_else(|| of_run(!end.is_previous));
        let text = log.map_or(end.state["message"].text(), |log| &log.text);
        finding.details.extend(last_words(text));
        if life.is_gone() && !logs.iter().any(|log| log.source.is_of(life)) {
            finding = finding.detail("the Pod was deleted before its log could be read");
        }
    }
    let onset = life.first_revision(|pod| worst(pod, &[]).is_some());
    Some(finding.since(onset))
}

/// The same for a Pod of which there is one version, and one log for all its containers.
pub fn trouble_of_version(pod: &Value, log: &str) -> Option<Finding> {
    let (_, mut finding) = worst(pod, &[])?;
    if is_a_death(&finding) {
        finding.details.extend(last_words(log));
    }
    Some(finding)
}

pub fn is_crash_looping(life: &Life<'_>) -> bool {
    let pod = life.last();
    let is_looping = |status| {
        let container = Container { pod, status };
        container.is_looping() && container.died().is_some()
    };
    life.is_pod() && !life.is_gone() && pod.container_statuses().any(is_looping)
}

fn is_a_death(finding: &Finding) -> bool {
    matches!(finding.trouble, Trouble::OutOfMemory | Trouble::Crash)
}

fn worst<'a>(pod: &'a Value, events: &[&Value]) -> Option<(Container<'a>, Finding)> {
    let troubled = pod.container_statuses().filter_map(|status| {
        let container = Container { pod, status };
        let finding = container.stuck(events).or_else(|| container.died())?;
        Some((container, finding))
    });
    troubled.min_by_key(|(_, finding)| finding.trouble)
}

struct Container<'a> {
    pod: &'a Value,
    status: &'a Value,
}

/// How a container's latest finished run ended.
struct End<'a> {
    state: &'a Value,
    /// It has been restarted since, or waits to be.
    is_previous: bool,
}

impl<'a> Container<'a> {
    fn name(&self) -> &'a str {
        self.status["name"].text()
    }

    fn spec_in(&self, list: &str) -> Option<&'a Value> {
        let mut specs = self.pod["spec"][list].items().iter();
        specs.find(|spec| spec["name"].text() == self.name())
    }

    fn spec(&self) -> Option<&'a Value> {
        self.spec_in("containers")
            .or_else(|| self.spec_in("initContainers"))
    }

    fn restarts(&self) -> i64 {
        self.status["restartCount"].as_i64().unwrap_or_default()
    }

    fn is_backing_off(&self) -> bool {
        self.status["state"]["waiting"]["reason"].text() == "CrashLoopBackOff"
    }

    fn is_looping(&self) -> bool {
        self.restarts() > 0 || self.is_backing_off()
    }

    fn end(&self) -> Option<End<'a>> {
        let current = self.status["state"].get("terminated");
        Some(End {
            state: current.or(self.status["lastState"].get("terminated"))?,
            is_previous: current.is_none(),
        })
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
                let mut messages = events.iter().rev().map(|event| event["message"].text());
                let why = messages
                    .find(|text| text.starts_with("Failed to pull image") && text.contains(image));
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

    fn died(&self) -> Option<Finding> {
        let name = self.name();
        let end = self.end()?.state;
        let code = end["exitCode"].as_i64()?;
        if end["reason"].text() == "OOMKilled" {
            let limit = self
                .spec()
                .map(|spec| &spec["resources"]["limits"]["memory"]);
            let limit = match limit.and_then(Value::as_str) {
                Some(limit) => format!("its limit is {limit}"),
                None => "it has no limit".to_owned(),
            };
            let complaint =
                format!("ran out of memory: container {name} was OOMKilled, and {limit}");
            return Some(Finding::new(Trouble::OutOfMemory, complaint));
        }
        let should_run_on = self.pod["spec"]["restartPolicy"].text() == "Always"
            && self.spec_in("initContainers").is_none();
        let keeps_ending = self.is_backing_off() || (should_run_on && self.restarts() > 0);
        // A container in a loop is ready for a moment each time round, so being ready counts as a
        // recovery only after a single restart.
        let has_recovered = self.status["ready"].as_bool() == Some(true) && self.restarts() < 2;
        if (code == 0 && !keeps_ending) || has_recovered {
            return None;
        }
        let complaint = if self.is_backing_off() {
            format!(
                "is in a crash loop (CrashLoopBackOff): container {name} exits with code {code}"
            )
        } else if self.is_looping() {
            format!("is in a crash loop: container {name} exits with code {code}")
        } else {
            format!("failed: container {name} exited with code {code}")
        };
        Some(Finding::new(Trouble::Crash, complaint))
    }
}

/// The lines of a log that best say why its program ended, each marked as a quotation.
pub fn last_words(log: &str) -> Vec<String> {
    let folded = fold_frames(log);
    let lines: Vec<&str> = folded
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let tail = lines.len().saturating_sub(LOG_LINES);
    let mut chosen = Vec::new();
    match exception_line(&lines).filter(|exception| *exception < tail) {
        // The program said more as it shut down, which would push the exception out of sight.
        Some(exception) => {
            chosen.extend([lines[exception], "…"]);
            chosen.extend(&lines[tail + 2..]);
        }
        None => chosen.extend(&lines[tail..]),
    }
    chosen.iter().map(|line| format!("| {line}")).collect()
}

/// The index of the line that names the exception of the last stack trace, which has been folded.
fn exception_line(lines: &[&str]) -> Option<usize> {
    let frames = lines
        .iter()
        .rposition(|line| super::frames::is_count_of_frames(line))?;
    let above = frames.checked_sub(1)?;
    // Python names the exception under its frames.
    if lines[above].starts_with("Traceback") {
        Some(frames + 1)
    } else {
        Some(above)
    }
}
