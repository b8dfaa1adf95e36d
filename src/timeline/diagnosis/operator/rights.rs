//! The rights that an operator lacked: from its requests, or else from what it logged.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::log::Mentions;
use crate::timeline::diagnosis::Scene;
use crate::timeline::{Entry, OperatorRecord};
use crate::value::Value;

/// The API server's words when RBAC refuses a request.
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r#"User "[^"]*" cannot (?<verb>\w+) resource "(?<resource>[^"]+)" in API group "(?<group>[^"]*)" "#,
        r#"(?:in the namespace "(?<namespace>[^"]+)"|at the cluster scope)"#,
    );
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Refusal {
    right: Right,
    /// The server's.
    pub message: String,
    count: usize,
}

/// As a rule of a Role spells it.
#[derive(PartialEq, Eq)]
struct Right {
    verb: String,
    /// With its subresource, as in `pods/log`.
    resource: String,
    group: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.right.verb, self.right.resource)?;
        if !self.right.group.is_empty() {
            write!(formatter, " in the group {}", self.right.group)?;
        }
        if self.count > 1 {
            write!(formatter, " (refused {} times)", self.count)?;
        }
        Ok(())
    }
}

/// The operator's `Request` objects, oldest first.
pub fn requests<'a>(
    record: &'a OperatorRecord,
    scene: &'a Scene<'a>,
) -> impl Iterator<Item = &'a Value> {
    let streams = scene.streams.iter();
    streams
        .filter(|stream| stream.scope.is_requests())
        .flat_map(|stream| stream.entries.iter().filter_map(Entry::version))
        .map(|version| &version.object)
        .filter(|request| request["operator"].text() == record.name)
}

/// Each right that is still lacking, in the order in which they were first refused.
pub fn refusals(record: &OperatorRecord, scene: &Scene<'_>, mentions: &Mentions) -> Vec<Refusal> {
    let mut refusals = match record.pods {
        Some(_) => from_log(record, scene, mentions),
        None => from_requests(record, scene),
    };
    // Clients drop an Event that is refused, and go on.
    refusals.retain(|refusal| refusal.right.resource != "events");
    refusals
}

fn from_requests(record: &OperatorRecord, scene: &Scene<'_>) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    // Of what was refused before the test, only a list or a watch still bears on it.
    let earlier = record.earlier_refusals.iter();
    let earlier = earlier.filter(|request| is_list_or_watch(request["verb"].text()));
    for request in requests(record, scene).chain(earlier) {
        let target = &request["target"];
        let resource = match target["subresource"].as_str() {
            Some(subresource) => format!("{}/{subresource}", target["resource"].text()),
            None => target["resource"].text().to_owned(),
        };
        let group = target["apiVersion"].text().split_once('/');
        let right = Right {
            verb: request["verb"].text().to_owned(),
            resource,
            group: group.map_or("", |(group, _)| group).to_owned(),
        };
        if request["denied"].as_bool() == Some(true) && !target.is_null() {
            count(&mut refusals, right, request["message"].text());
        } else if request["code"].as_i64().is_some_and(|code| code < 400) {
            refusals.retain(|refusal| refusal.right != right);
        }
    }
    refusals
}

fn from_log(record: &OperatorRecord, scene: &Scene<'_>, mentions: &Mentions) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    for line in record.log.iter().filter(|line| line.at >= scene.began) {
        // Structured logs escape the quotes of the message.
        let text = line.text.replace("\\\"", "\"");
        let Some(found) = REFUSAL.captures(&text) else {
            continue;
        };
        // A refused list or watch blinds the operator to all tests, and so names none of them.
        let is_for_all = found.name("namespace").is_none() && is_list_or_watch(&found["verb"]);
        let namespace = found.name("namespace");
        let is_here = namespace.is_some_and(|name| mentions.has_namespace(name.as_str()));
        if is_for_all || is_here || mentions.are_in(&text) {
            let right = Right {
                verb: found["verb"].to_owned(),
                resource: found["resource"].to_owned(),
                group: found["group"].to_owned(),
            };
            count(&mut refusals, right, &found[0]);
        }
    }
    refusals
}

fn is_list_or_watch(verb: &str) -> bool {
    matches!(verb, "list" | "watch")
}

fn count(refusals: &mut Vec<Refusal>, right: Right, message: &str) {
    match refusals.iter_mut().find(|known| known.right == right) {
        Some(known) => known.count += 1,
        None => refusals.push(Refusal {
            right,
            message: message.to_owned(),
            count: 1,
        }),
    }
}
