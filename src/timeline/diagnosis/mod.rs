//! The likely causes of a failure. Each one quotes something that was recorded: none is inferred
//! from silence.

mod containers;
mod controllers;
mod frames;
mod lives;
mod relevance;
mod statuses;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::Stream;
use crate::event::{Cause, Failure, Phase};
use crate::object::KubeObject;
use crate::spec::Lifecycles;
pub use frames::fold_frames;
pub use lives::{Life, Lives};
pub use relevance::{Relevance, Subject, relevance};
pub use statuses::condition;

const MOST_CAUSES: usize = 3;
const LONGEST_LINE: usize = 400;
/// What a failure says further down than this is worth saying again.
const DETAILS_IN_SIGHT: usize = 8;

/// The end of one container's log.
#[derive(Clone, Debug)]
pub struct Log {
    pub source: LogSource,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogSource {
    pub cluster: String,
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// Of the run before the last restart.
    pub previous: bool,
}

/// What is known when a test fails.
pub struct Scene<'a> {
    pub failure: &'a Failure,
    pub subjects: &'a [Subject],
    /// The namespace that no other test uses, if the test has one.
    pub own_namespace: Option<&'a str>,
    pub streams: &'a [Stream],
    pub logs: &'a [Log],
    pub lifecycles: &'a Lifecycles,
}

/// The kinds of trouble, the most specific first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trouble {
    OutOfMemory,
    ImagePull,
    CannotStart,
    Crash,
    Refused,
    Unschedulable,
    Queued,
    Warning,
    Lifecycle,
    Finalizer,
}

struct Finding {
    trouble: Trouble,
    /// What follows the object's name in the summary. Objects of one kind with the same complaint
    /// are told of once.
    complaint: String,
    details: Vec<String>,
    /// The words that make the point. If the failure has them already, the finding adds nothing.
    gist: Option<String>,
}

impl Finding {
    fn new(trouble: Trouble, complaint: impl Into<String>) -> Self {
        Self {
            trouble,
            complaint: complaint.into(),
            details: Vec::new(),
            gist: None,
        }
    }

    /// Adds a message from the cluster, in a few lines.
    fn quoting(mut self, message: &str) -> Self {
        const MOST_LINES: usize = 4;
        let folded = fold_frames(message);
        let lines: Vec<&str> = folded
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        self.gist = lines.first().map(|line| line.trim().to_owned());
        self.details
            .extend(lines.iter().take(MOST_LINES).map(|line| (*line).to_owned()));
        self.details.extend(
            (lines.len() > MOST_LINES)
                .then(|| format!("({} more lines)", lines.len() - MOST_LINES)),
        );
        self
    }
}

/// The likely causes, the most specific first.
pub fn diagnose(scene: &Scene<'_>) -> Vec<Cause> {
    let lives = Lives::of(scene.streams);
    let relevance = relevance(&lives, scene.subjects, scene.own_namespace);
    let blamed = |life: &&Life<'_>| relevance.get(life.uid()) == Some(&Relevance::Blamed);
    // An operator may delete a broken Pod as it gives up. One that was replaced by another is
    // history.
    let replaced = lives
        .iter()
        .filter(blamed)
        .any(|life| life.last().kind() == "Pod" && !life.is_gone());
    let mut findings: Vec<(&Life<'_>, Finding)> = Vec::new();
    for life in lives
        .iter()
        .filter(|life| relevance.contains_key(life.uid()))
    {
        if !life.is_gone() || (blamed(&life) && life.last().kind() == "Pod" && !replaced) {
            findings.extend(examine(life, &lives, scene).map(|finding| (life, finding)));
        }
    }
    let diagnostic = &scene.failure.diagnostic;
    let details = diagnostic
        .details
        .iter()
        .flat_map(|detail| detail.lines())
        .take(DETAILS_IN_SIGHT);
    let told = diagnostic
        .message
        .lines()
        .chain(details)
        .collect::<Vec<_>>()
        .join("\n");
    let direct =
        findings.iter().any(|(life, _)| blamed(life)) || controllers::refusal(&told).is_some();
    findings.retain(|(life, finding)| {
        (!direct || blamed(life))
            && (scene.failure.phase != Phase::Cleanup
                || finding.trouble == Trouble::Finalizer
                || blamed(life))
            && !finding
                .gist
                .as_ref()
                .is_some_and(|gist| told.contains(gist))
    });
    findings.sort_by_key(|(_, finding)| finding.trouble);
    // The object that the failure is about shows nothing wrong, so the link to the others' trouble
    // is not known.
    let aside = !direct && lives.iter().any(|life| blamed(&life) && !life.is_gone());
    summarise(
        findings,
        if aside {
            "elsewhere in this test, "
        } else {
            ""
        },
    )
}

fn examine(
    life: &Life<'_>,
    lives: &Lives<'_>,
    scene: &Scene<'_>,
) -> impl Iterator<Item = Finding> + use<> {
    let events = lives.events_about(life);
    let specific = match life.last().kind() {
        "Pod" => {
            containers::trouble(life, &events, scene.logs).or_else(|| statuses::unschedulable(life))
        }
        "Workload" => statuses::queued(life),
        _ => None,
    };
    let specific = specific.or_else(|| controllers::trouble(life, &events));
    let general = if specific.is_none() {
        statuses::failed(life, scene.lifecycles)
    } else {
        None
    };
    [specific, general, statuses::finalizer(life)]
        .into_iter()
        .flatten()
}

fn summarise(findings: Vec<(&Life<'_>, Finding)>, prefix: &str) -> Vec<Cause> {
    let mut groups: Vec<(&Life<'_>, Finding, usize)> = Vec::new();
    for (life, finding) in findings {
        let alike = |(first, known, _): &&mut (&Life<'_>, Finding, usize)| {
            first.last().kind() == life.last().kind() && known.complaint == finding.complaint
        };
        match groups.iter_mut().find(alike) {
            Some((_, _, others)) => *others += 1,
            None => groups.push((life, finding, 0)),
        }
    }
    let cause = |(life, finding, others): (&Life<'_>, Finding, usize)| {
        let others = if others == 0 {
            String::new()
        } else {
            format!(" (and {others} more)")
        };
        let summary = format!(
            "{prefix}{}{others} {}",
            life.last().title(),
            finding.complaint
        );
        Cause {
            summary: shortened(&summary),
            details: finding.details.iter().map(|line| shortened(line)).collect(),
        }
    };
    groups.into_iter().take(MOST_CAUSES).map(cause).collect()
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line.to_owned(),
    }
}
