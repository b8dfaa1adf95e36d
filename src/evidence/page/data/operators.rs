//! An operator's states, faults, requests and log.

use serde::Serialize;

use super::plain;
use super::work::Work;
use crate::evidence::Evidence;
use crate::evidence::page::placing::Axis;
use crate::evidence::page::state::{self, Tone};
use crate::object::KubeObject;
use crate::source::printable;
use crate::spec::Lifecycles;
use crate::timeline::diagnosis::{Level, level};
use crate::timeline::{Entry, InjectedFault, LogLine, OperatorRecord, OperatorState, Version};
use crate::value::Value;

#[derive(Serialize)]
pub struct Operator {
    name: String,
    states: Vec<Work>,
    faults: Vec<Work>,
    requests: Vec<Request>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Request {
    at: f64,
    title: String,
    answer: String,
    tone: Tone,
    write: bool,
    object: Value,
}

#[derive(Serialize)]
struct Line {
    /// `None` if it is from before the attempt.
    at: Option<f64>,
    tone: Tone,
    text: String,
}

impl Operator {
    pub fn of(record: &OperatorRecord, evidence: &Evidence, axis: &Axis) -> Self {
        let streams = evidence.streams.iter();
        let requests = streams
            .filter(|stream| stream.scope.is_requests())
            .flat_map(|stream| stream.entries.iter().filter_map(Entry::version))
            .filter(|version| version.object["operator"].text() == record.name);
        let until = axis.seconds(evidence.about.until);
        Self {
            name: printable(&record.name),
            states: states(record, until, axis),
            faults: record.faults.iter().map(|it| fault(it, axis)).collect(),
            requests: requests.map(|it| request(it, axis)).collect(),
            lines: record.log.iter().map(|it| line(it, axis)).collect(),
        }
    }
}

fn states(record: &OperatorRecord, until: f64, axis: &Axis) -> Vec<Work> {
    let mut states: Vec<Work> = Vec::new();
    for change in &record.states {
        let at = axis.seconds(change.at);
        let (title, tone) = match change.state {
            OperatorState::Starting => ("starting", Tone::Waiting),
            // kerf knows when it let such an operator run, but not how its Pods then fared.
            OperatorState::Running if record.pods.is_some() => ("in the cluster", Tone::Plain),
            OperatorState::Running => ("running", Tone::Good),
            OperatorState::Stopped => ("stopped", Tone::Waiting),
            OperatorState::Exited => ("exited", Tone::Bad),
        };
        if let Some(last) = states.last_mut() {
            last.to = at;
        }
        let text = [printable(&change.detail), pods(record)].join("\n");
        states.push(Work {
            title: title.to_owned(),
            at,
            to: until.max(at),
            tone,
            note: "operator",
            failure: None,
            text: text.trim().to_owned(),
        });
    }
    states
}

/// A line for each of its Pods, as it was when the evidence was collected.
fn pods(record: &OperatorRecord) -> String {
    let Some(found) = record.pods.as_ref().and_then(|pods| pods.found.as_ref()) else {
        return String::new();
    };
    if found.is_empty() {
        return "In the end it had no Pod.".to_owned();
    }
    let lines = found.iter().map(|pod| {
        let (state, _) = state::of(pod, &Lifecycles::default());
        format!("In the end {} was {state}.", pod.title())
    });
    printable(&lines.collect::<Vec<_>>().join("\n"))
}

fn fault(fault: &InjectedFault, axis: &Axis) -> Work {
    Work {
        title: printable(&fault.action),
        at: axis.seconds(fault.at),
        to: axis.seconds(fault.until.unwrap_or(fault.at)),
        tone: Tone::Waiting,
        note: "injected fault",
        failure: None,
        text: printable(&fault.target),
    }
}

fn request(version: &Version, axis: &Axis) -> Request {
    let object = &version.object;
    let target = &object["target"];
    let words = [
        &object["verb"],
        target.get("kind").unwrap_or(&target["resource"]),
        &target["name"],
        &target["subresource"],
        &object["path"],
    ];
    let words: Vec<&str> = words.into_iter().filter_map(Value::as_str).collect();
    let write = object["write"].as_bool() == Some(true);
    let code = object["code"].as_i64();
    let tone = match code {
        Some(..400) => Tone::Good,
        // To look for something that is not there yet is how an operator learns to create it.
        Some(404) if !write => Tone::Plain,
        Some(_) => Tone::Bad,
        None => Tone::Waiting,
    };
    Request {
        at: axis.seconds(version.at),
        title: printable(&words.join(" ")),
        answer: code.map_or_else(|| "no answer".to_owned(), |code| code.to_string()),
        tone,
        write,
        object: object.without(&["metadata"]),
    }
}

fn line(line: &LogLine, axis: &Axis) -> Line {
    let tone = match level(&line.text) {
        Some(Level::Error | Level::Fatal) => Tone::Bad,
        Some(Level::Warning) => Tone::Waiting,
        Some(Level::Info) | None => Tone::Plain,
    };
    Line {
        at: axis.seconds_if_on_it(line.at),
        tone,
        text: plain(&line.text),
    }
}
