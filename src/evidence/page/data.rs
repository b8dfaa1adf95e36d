//! Evidence in the shape that the page's script reads. `assets/common.js` describes each field.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::edits;
use super::placing::{Axis, Place};
use super::state::{self, Tone};
use crate::event::{OperationResult, Outcome, Phase, StepResult};
use crate::evidence::Evidence;
use crate::object::{Change, KubeObject};
use crate::source::printable;
use crate::spec::Lifecycles;
use crate::timeline::diagnosis::{Life, Lives, Relevance, relevance};
use crate::timeline::{Entry, StreamScope};
use crate::value::Value;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recording {
    duration: f64,
    until: f64,
    failed_at: Option<f64>,
    steps: Vec<Work>,
    operations: Vec<Work>,
    states: Vec<(String, Tone)>,
    lanes: Vec<Lane>,
    events: Vec<Event>,
    logs: Vec<Log>,
}

#[derive(Serialize)]
struct Work {
    title: String,
    at: f64,
    to: f64,
    tone: Tone,
    note: &'static str,
    text: String,
}

#[derive(Serialize)]
struct Lane {
    kind: String,
    name: String,
    place: String,
    depth: usize,
    blamed: bool,
    versions: Vec<Version>,
    gaps: Vec<Gap>,
}

#[derive(Serialize)]
struct Version {
    #[serde(flatten)]
    place: Place,
    change: Change,
    state: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    writer: Option<String>,
    edits: Vec<Value>,
}

#[derive(Clone, Serialize)]
struct Gap {
    from: f64,
    to: f64,
    reason: String,
}

#[derive(Serialize)]
struct Event {
    #[serde(flatten)]
    place: Place,
    lane: Option<usize>,
    about: String,
    warning: bool,
    reason: String,
    message: String,
    count: i64,
}

#[derive(Serialize)]
struct Log {
    title: String,
    text: String,
}

pub fn recording(evidence: &Evidence, lifecycles: &Lifecycles) -> Recording {
    let about = &evidence.about;
    let attempt = &evidence.about.attempt;
    let axis = Axis::new(attempt.started, &evidence.streams);
    let lives = Lives::of(&evidence.streams);
    let relevance = relevance(&lives, &about.subjects, None);
    let ordered = in_order(&lives, &relevance);
    let gaps = gaps(evidence, &axis);
    let mut states = HashMap::new();
    let lanes = ordered.iter().map(|(life, depth)| Lane {
        kind: printable(&life.scope.kind),
        name: printable(life.last().name()),
        place: format!(
            "{} {}",
            life.scope.cluster,
            life.last().namespace().unwrap_or_default()
        ),
        depth: *depth,
        blamed: relevance.get(life.uid()) == Some(&Relevance::Blamed),
        versions: versions(life, &axis, lifecycles, &mut states),
        gaps: gaps.get(life.scope).cloned().unwrap_or_default(),
    });
    let lanes = lanes.collect();
    let mut states: Vec<_> = states.into_iter().collect();
    states.sort_by_key(|(_, index)| *index);
    let operations = || attempt.steps.iter().flat_map(|step| &step.operations);
    Recording {
        duration: axis.seconds(attempt.ended),
        until: axis.seconds(about.until),
        failed_at: attempt
            .failures
            .first()
            .map(|failure| axis.seconds(failure.at)),
        steps: attempt.steps.iter().map(|each| step(each, &axis)).collect(),
        operations: operations().map(|each| operation(each, &axis)).collect(),
        states: states.into_iter().map(|(state, _)| state).collect(),
        lanes,
        events: events(&lives, &ordered, &axis),
        logs: logs(evidence),
    }
}

/// Each object under its owner, with its depth. Those that the failure is about come first.
fn in_order<'l, 'a>(
    lives: &'l Lives<'a>,
    relevance: &HashMap<&str, Relevance>,
) -> Vec<(&'l Life<'a>, usize)> {
    let mut objects: Vec<_> = lives.iter().filter(|life| !life.is_event()).collect();
    objects.sort_by_cached_key(|life| {
        let level = relevance
            .get(life.uid())
            .copied()
            .unwrap_or(Relevance::Nearby);
        (
            level,
            life.versions
                .first()
                .and_then(|first| first.object.revision()),
        )
    });
    let owner = |life: &Life<'a>| {
        life.last()
            .owner_uids()
            .find(|owner| lives.get(owner).is_some())
    };
    let mut owned: HashMap<Option<&str>, Vec<&Life<'a>>> = HashMap::new();
    objects
        .iter()
        .for_each(|life| owned.entry(owner(life)).or_default().push(life));
    // Objects that own one another in a circle have no root, so every object is tried after the
    // roots.
    let roots = owned.get(&None).into_iter().flatten().chain(&objects);
    let mut pending: Vec<_> = roots.rev().map(|life| (*life, 0)).collect();
    let mut ordered = Vec::new();
    let mut seen = HashSet::new();
    while let Some((life, depth)) = pending.pop() {
        if seen.insert(life.uid()) {
            ordered.push((life, depth));
            pending.extend(
                owned
                    .get(&Some(life.uid()))
                    .into_iter()
                    .flatten()
                    .rev()
                    .map(|life| (*life, depth + 1)),
            );
        }
    }
    ordered
}

fn versions(
    life: &Life<'_>,
    axis: &Axis,
    lifecycles: &Lifecycles,
    states: &mut HashMap<(String, Tone), usize>,
) -> Vec<Version> {
    let mut before = Value::Null;
    let mut latest = 0.0_f64;
    let versions = life.versions.iter().map(|version| {
        let object = version.object.without(&["metadata", "managedFields"]);
        let (label, tone) = state::of(&object, lifecycles);
        let mut place = axis.place(version);
        let next = states.len();
        latest = latest.max(place.at);
        place.at = latest;
        let edits = edits::between(&before, &object);
        before = object;
        let state = *states.entry((printable(&label), tone)).or_insert(next);
        Version {
            place,
            change: version.change,
            state,
            writer: crate::object::writer(&version.object, None).map(printable),
            edits,
        }
    });
    versions.collect()
}

fn gaps<'a>(evidence: &'a Evidence, axis: &Axis) -> HashMap<&'a StreamScope, Vec<Gap>> {
    let gap = |entry: &Entry| match entry {
        Entry::Gap(gap) => Some(Gap {
            from: axis.seconds(gap.from),
            to: axis.seconds(gap.until),
            reason: printable(&gap.reason),
        }),
        Entry::Version(_) => None,
    };
    evidence
        .streams
        .iter()
        .map(|stream| {
            (
                &stream.scope,
                stream.entries.iter().filter_map(gap).collect(),
            )
        })
        .collect()
}

fn events<'a>(lives: &Lives<'a>, ordered: &[(&Life<'a>, usize)], axis: &Axis) -> Vec<Event> {
    let lanes = ordered.iter().enumerate().flat_map(|(lane, (life, _))| {
        lives
            .events_about(life)
            .into_iter()
            .map(move |event| (event.uid(), lane))
    });
    let lanes: HashMap<&str, usize> = lanes.collect();
    let versions = lives
        .iter()
        .filter(|life| life.is_event())
        .flat_map(|life| &life.versions);
    let events = versions
        .filter(|version| version.change != Change::Deleted)
        .map(|version| {
            let event = &version.object;
            let about = &version.object["involvedObject"];
            Event {
                place: axis.place(version),
                lane: lanes.get(event.uid()).copied(),
                about: printable(&format!(
                    "{} {}",
                    about["kind"].text(),
                    about["name"].text()
                )),
                warning: event["type"].text() == "Warning",
                reason: printable(event["reason"].text()),
                message: printable(event["message"].text()),
                count: event["series"]["count"]
                    .as_i64()
                    .or(event["count"].as_i64())
                    .unwrap_or(1),
            }
        });
    let mut events: Vec<_> = events.collect();
    events.sort_by(|a, b| a.place.at.total_cmp(&b.place.at));
    events
}

fn step(step: &StepResult, axis: &Axis) -> Work {
    let failed = step
        .operations
        .iter()
        .any(|operation| matches!(operation.outcome, Outcome::Failed(_)));
    let (tone, note) = match &step.skip_reason {
        Some(_) => (Tone::Plain, "skipped"),
        None if failed => (Tone::Bad, "failed"),
        None => (Tone::Good, "passed"),
    };
    let text = printable(step.skip_reason.as_deref().unwrap_or_default());
    Work {
        title: printable(&step.name),
        at: axis.seconds(step.started),
        to: axis.seconds(step.ended),
        tone,
        note,
        text,
    }
}

fn operation(operation: &OperationResult, axis: &Axis) -> Work {
    let (tone, note, told) = match &operation.outcome {
        Outcome::Passed => (Tone::Good, "passed", String::new()),
        Outcome::Failed(diagnostic) => (Tone::Bad, "failed", diagnostic.render(false)),
        Outcome::Skipped(reason) => (Tone::Plain, "skipped", printable(reason)),
    };
    let text = format!("{told}\n\n{}", plain(&operation.output))
        .trim_matches('\n')
        .to_owned();
    let at = axis.seconds(operation.started);
    let to = axis.seconds(operation.ended);
    Work {
        title: title(operation),
        at,
        to,
        tone,
        note,
        text,
    }
}

fn title(operation: &OperationResult) -> String {
    let block = match operation.phase {
        Phase::Start | Phase::Try => "",
        Phase::Catch => "catch: ",
        Phase::Finally => "finally: ",
        Phase::Cleanup => "cleanup: ",
    };
    format!("{block}{}", printable(&operation.title))
}

fn logs(evidence: &Evidence) -> Vec<Log> {
    let attempt = &evidence.about.attempt;
    let of_containers = evidence.logs.iter().map(|log| {
        let run = if log.source.previous {
            ", before its last restart"
        } else {
            ""
        };
        (
            printable(&format!(
                "Pod {}, container {}{run}",
                log.source.pod, log.source.container
            )),
            &log.text,
        )
    });
    let of_operations = attempt
        .steps
        .iter()
        .flat_map(|step| &step.operations)
        .map(|operation| {
            (
                format!(
                    "{} at {}",
                    title(operation),
                    operation.started.offset(attempt.started)
                ),
                &operation.output,
            )
        });
    let logs = of_containers
        .chain(of_operations)
        .filter(|(_, text)| !text.trim().is_empty());
    logs.map(|(title, text)| Log {
        title,
        text: plain(text),
    })
    .collect()
}

fn plain(output: &str) -> String {
    printable(&console::strip_ansi_codes(output))
}
