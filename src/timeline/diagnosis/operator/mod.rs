//! How a declared operator was doing: whether it ran, what it was refused, and what it logged.

mod log;
mod rights;

use std::time::Duration;

use super::{Finding, Inquiry, Life, Trouble, condition, containers, unattended};
use crate::clock::Moment;
use crate::event::{Cause, Phase};
use crate::object::KubeObject;
use crate::timeline::{OperatorPods, OperatorRecord, OperatorState};
use crate::value::Value;
pub use log::{Level, level};
use log::{LoggedError, Mentions};

const MOST_ERRORS: usize = 3;
const MOST_REFUSALS: usize = 4;
const MOST_PODS: usize = 3;
const SHORT_RUN: Duration = Duration::from_secs(30);

pub enum Health {
    Suspect(Finding),
    /// Nothing points at it. The note says how it was doing all the same.
    Sound(Cause),
}

/// `unattended` are the test's objects to which no controller has written.
pub(super) fn examine(
    record: &OperatorRecord,
    inquiry: &Inquiry<'_>,
    unattended: &[&Life<'_>],
) -> Health {
    let scene = inquiry.scene;
    let mentions = Mentions::of(inquiry);
    let errors = log::errors(&record.log, scene.began, &mentions);
    let state = describe(record, inquiry);

    let mut faults = Vec::new();
    for fault in &record.faults {
        let at = fault.at.offset(scene.began);
        faults.push(format!(
            "{at}  kerf injected the fault {} at the {}",
            fault.action, fault.target
        ));
    }
    if let Some(mut finding) = not_running(record, inquiry) {
        finding.trouble = Trouble::OperatorBroken;
        finding.details.extend(faults);
        return Health::Suspect(finding);
    }
    let finding = refused(record, inquiry, &mentions)
        .or_else(|| complaint_in_log(&errors))
        .or_else(|| ignores(record, inquiry, unattended));
    let mut details = faults;
    for error in errors.iter().take(MOST_ERRORS) {
        details.extend(error.quoted(scene.began));
    }
    if errors.len() > MOST_ERRORS {
        let more = errors.len() - MOST_ERRORS;
        details.push(format!("and {more} other errors, which the evidence has"));
    }
    if let Some(mut finding) = finding {
        finding.details.push(format!("it {state}"));
        finding.details.extend(details);
        return Health::Suspect(finding);
    }
    let logged = if errors.is_empty() {
        "no error"
    } else {
        "only conflicts"
    };
    Health::Sound(Cause {
        summary: format!(
            "operator {} {state}, and logged {logged} about this test's objects",
            record.name
        ),
        details,
    })
}

/// Such as `is running (Pod a, 2 restarts)`.
fn describe(record: &OperatorRecord, inquiry: &Inquiry<'_>) -> String {
    let began = inquiry.scene.began;
    let last = record.states.last();
    if let Some(stop) = last.filter(|last| last.state == OperatorState::Stopped) {
        return format!("was stopped at {}", stop.at.offset(began));
    }
    let Some(pods) = &record.pods else {
        let stops = record
            .states
            .iter()
            .filter(|change| change.state == OperatorState::Stopped && change.at >= began);
        return format!("is running (a process, {})", restarts(stops.count() as i64));
    };
    let Some(found) = &pods.found else {
        return "has Pods that could not be read".to_owned();
    };
    let present = found.iter().filter(|pod| !pod.is_being_deleted());
    let described: Vec<String> = present.take(MOST_PODS).map(describe_pod).collect();
    format!("is running ({})", described.join("; "))
}

fn describe_pod(pod: &Value) -> String {
    let counts = pod.container_statuses();
    let count = counts.filter_map(|status| status["restartCount"].as_i64());
    format!("{}, {}", pod.title(), restarts(count.sum()))
}

fn restarts(count: i64) -> String {
    match count {
        0 => "no restarts".to_owned(),
        1 => "1 restart".to_owned(),
        _ => format!("{count} restarts"),
    }
}

fn broken(complaint: impl Into<String>) -> Finding {
    Finding::new(Trouble::OperatorBroken, complaint)
}

fn not_running(record: &OperatorRecord, inquiry: &Inquiry<'_>) -> Option<Finding> {
    let scene = inquiry.scene;
    let lines: Vec<&str> = record.log.iter().map(|line| line.text.as_str()).collect();
    let log = lines.join("\n");
    if let Some(last) = record.states.last() {
        let at = last.at.offset(scene.began);
        match last.state {
            // A test may stop its operator on purpose, and then fail for another reason.
            OperatorState::Stopped => {
                let is_needed = scene.was_waiting || scene.failure.phase == Phase::Cleanup;
                let complaint = format!("was stopped at {at}, and has not been started again");
                return is_needed.then(|| broken(complaint));
            }
            OperatorState::Exited => {
                let mut finding = broken(format!("ended unasked at {at}: {}", last.detail));
                finding.details = containers::last_words(&log);
                finding.gist = Some(last.detail.clone());
                return Some(finding);
            }
            OperatorState::Starting if record.pods.is_none() => {
                let mut finding = broken(format!("was started at {at}, and is not ready"));
                finding.details = containers::last_words(&log);
                return Some(finding);
            }
            OperatorState::Starting | OperatorState::Running => {}
        }
    }
    pods_not_running(record.pods.as_ref()?, &log, scene.failure.at)
}

fn pods_not_running(pods: &OperatorPods, log: &str, now: Moment) -> Option<Finding> {
    let found = pods.found.as_ref()?.iter();
    let present: Vec<&Value> = found.filter(|pod| !pod.is_being_deleted()).collect();
    let Some(first) = present.first() else {
        return Some(without_pods(pods));
    };
    // One replica that is ready is enough to do the work.
    if present.iter().any(|pod| is_ready(pod, now)) {
        return None;
    }
    for pod in &present {
        if let Some(mut finding) = containers::trouble_of_version(pod, log) {
            finding.complaint = format!("is down: its {} {}", pod.title(), finding.complaint);
            return Some(finding.detail(describe_pod(pod)));
        }
    }
    let phase = first["status"]["phase"].text();
    let why = condition(first, "PodScheduled", "False").or(condition(first, "Ready", "False"));
    let finding = broken(format!("is not ready: its {} is {phase}", first.title()));
    let mut finding = finding.quoting(why.map_or("", |why| why["message"].text()));
    finding.details.extend(containers::last_words(log));
    Some(finding.detail(describe_pod(first)))
}

/// A Pod is Ready for a moment each time round a crash loop. So one that has been restarted more
/// than once counts as ready only when it has run for a while.
fn is_ready(pod: &Value, now: Moment) -> bool {
    let is_looping = |status: &Value| {
        let started = status["state"]["running"]["startedAt"].text().parse();
        status["restartCount"].as_i64() >= Some(2)
            && started.is_ok_and(|started| now.since(Moment(started)) < SHORT_RUN)
    };
    condition(pod, "Ready", "True").is_some() && !pod.container_statuses().any(is_looping)
}

fn without_pods(pods: &OperatorPods) -> Finding {
    let sets = &pods.replica_sets;
    let absence = format!(
        "no Pod in {} has the labels {}",
        pods.namespace, pods.selector
    );
    let refusal = sets
        .iter()
        .find_map(|set| condition(set, "ReplicaFailure", "True"));
    if let Some(refusal) = refusal {
        return broken("is down: its Pod cannot be created").quoting(refusal["message"].text());
    }
    let is_scaled_down = |set: &Value| set["spec"]["replicas"].as_i64() == Some(0);
    match sets.last() {
        Some(set) if sets.iter().all(is_scaled_down) => {
            let owner = match set["metadata"]["ownerReferences"].items().first() {
                Some(owner) => format!("{} {}", owner["kind"].text(), owner["name"].text()),
                None => set.title(),
            };
            broken(format!("is down: its {owner} is scaled to 0")).detail(absence)
        }
        _ => broken(format!("is down: {absence}")),
    }
}

fn refused(record: &OperatorRecord, inquiry: &Inquiry<'_>, mentions: &Mentions) -> Option<Finding> {
    let refusals = rights::refusals(record, inquiry.scene, mentions);
    let (first, others) = refusals.split_first()?;
    let mut finding = broken(format!("lacks the right to {first}"));
    if !first.message.is_empty() {
        finding.details.push(first.message.clone());
    }
    for other in others.iter().take(MOST_REFUSALS) {
        finding.details.push(format!("nor may it {other}"));
    }
    Some(finding)
}

fn complaint_in_log(errors: &[LoggedError]) -> Option<Finding> {
    let error = errors.iter().find(|error| !error.is_conflict())?;
    let complaint = format!("logged an error about this test: {}", error.headline());
    Some(Finding::new(Trouble::OperatorError, complaint))
}

/// An operator that runs, and shows no sign of having seen an object that the test made.
fn ignores(
    record: &OperatorRecord,
    inquiry: &Inquiry<'_>,
    unattended: &[&Life<'_>],
) -> Option<Finding> {
    // With several operators, it is not known which of them the object is for. And a fault may
    // have kept the object from this one.
    if inquiry.scene.operators.len() > 1 || !record.faults.is_empty() {
        return None;
    }
    let life = unattended.first()?;
    let object = life.last();
    let mentions = Mentions::of_object(object);
    let mut lines = record.log.iter();
    let is_logged = lines.any(|line| line.at >= inquiry.scene.began && mentions.are_in(&line.text));
    let is_requested = rights::requests(record, inquiry.scene)
        .any(|request| request["target"]["name"].text() == object.name());
    if is_logged || is_requested || unattended::sign_of_a_controller(life, inquiry).is_some() {
        return None;
    }
    let place = match object.namespace() {
        Some(namespace) => format!("the namespace {namespace}"),
        None => "this kind".to_owned(),
    };
    let complaint = format!(
        "has not written to {} or named it in its log, so it may not watch {place}",
        object.title()
    );
    let mut finding = Finding::new(Trouble::Unattended, complaint);
    let found = record.pods.as_ref().and_then(|pods| pods.found.as_ref());
    let mut pods = found.into_iter().flatten();
    if let Some(pod) = pods.find(|pod| !pod.is_being_deleted()) {
        for setting in watch_settings(pod) {
            finding.details.push(format!("it runs with {setting}"));
        }
    }
    Some(finding)
}

/// The flags and variables by which operators are commonly told which namespaces to watch.
fn watch_settings(pod: &Value) -> Vec<String> {
    let is_about_watching = |name: &str| {
        let name = name.trim_start_matches('-').to_lowercase();
        name.starts_with("namespace") || (name.contains("watch") && name.contains("namespace"))
    };
    let mut settings = Vec::new();
    for container in pod["spec"]["containers"].items() {
        let words = container["command"].items().iter();
        for word in words.chain(container["args"].items()).map(Value::text) {
            if let Some((flag, _)) = word.split_once('=')
                && flag.starts_with('-')
                && is_about_watching(flag)
            {
                settings.push(word.to_owned());
            }
        }
        for variable in container["env"].items() {
            let name = variable["name"].text();
            if let Some(value) = variable["value"].as_str()
                && is_about_watching(name)
            {
                settings.push(format!("{name}={value}"));
            }
        }
    }
    settings
}
