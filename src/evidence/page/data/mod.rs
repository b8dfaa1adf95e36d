//! Evidence in the shape that the page's script reads. `assets/common.js` describes each field.

mod objects;
mod operators;
mod work;

use serde::Serialize;

use super::placing::Axis;
use crate::evidence::Evidence;
use crate::source::printable;
use crate::spec::Lifecycles;
use objects::Objects;
use operators::Operator;
use work::Work;

#[derive(Serialize)]
pub struct Recording {
    duration: f64,
    until: f64,
    failures: Vec<f64>,
    steps: Vec<Work>,
    operations: Vec<Work>,
    operators: Vec<Operator>,
    #[serde(flatten)]
    objects: Objects,
    logs: Vec<Log>,
}

#[derive(Serialize)]
struct Log {
    title: String,
    text: String,
}

pub fn recording(evidence: &Evidence, lifecycles: &Lifecycles) -> Recording {
    let about = &evidence.about;
    let attempt = &about.attempt;
    let axis = Axis::new(attempt.started, &evidence.streams);
    let failures = attempt.failures.iter();
    let steps = attempt.steps.iter();
    let operations = attempt.steps.iter().flat_map(|step| &step.operations);
    let operators = about.operators.iter();
    Recording {
        duration: axis.seconds(attempt.ended),
        until: axis.seconds(about.until),
        failures: failures.map(|failure| axis.seconds(failure.at)).collect(),
        steps: steps.map(|step| Work::of_step(step, &axis)).collect(),
        operations: operations.map(|it| Work::of_operation(it, &axis)).collect(),
        operators: operators
            .map(|record| Operator::of(record, evidence, &axis))
            .collect(),
        objects: Objects::of(evidence, lifecycles, &axis),
        logs: logs(evidence),
    }
}

/// The containers' logs, and then the operations' output.
fn logs(evidence: &Evidence) -> Vec<Log> {
    let attempt = &evidence.about.attempt;
    let mut logs = Vec::new();
    let mut add = |title: String, text: &str| {
        if !text.trim().is_empty() {
            let title = printable(&title);
            let text = plain(text);
            logs.push(Log { title, text });
        }
    };
    for log in &evidence.logs {
        add(log.source.to_string(), &log.text);
    }
    for operation in attempt.steps.iter().flat_map(|step| &step.operations) {
        let at = operation.started.offset(attempt.started);
        add(
            format!("{} at {at}", work::title(operation)),
            &operation.output,
        );
    }
    logs
}

/// A program's output without its colours and control characters.
fn plain(output: &str) -> String {
    printable(&console::strip_ansi_codes(output))
}
