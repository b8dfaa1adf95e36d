//! What an object's past, and the other objects of its kind, say of an `assert` that timed out.

use std::collections::BTreeMap;

use super::order::Point;
use super::presence::{Presence, SHOWN_NAMES, key};
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::timeline::Entry;
use crate::value::Value;

impl Presence {
    /// When an object last matched and stopped matching, going by a recording of its kind.
    pub fn lapse(&self, entries: impl Iterator<Item = Entry>, began: Moment) -> Option<String> {
        // Such a tree would be judged by the present clock or cluster, and not by the past.
        if self.tree().is_volatile() {
            return None;
        }
        let selection = self.selection()?;
        let mut since = BTreeMap::new();
        let mut lapse = None;
        for entry in entries {
            let Entry::Version(version) = entry else {
                continue;
            };
            let object = &version.object;
            let when = Point::of(&version).offset(began);
            let is_gone = version.change == Change::Deleted;
            if !is_gone && selection.picks(object) && self.matches(object) == Ok(true) {
                since.entry(key(object)).or_insert(when);
            } else if let Some(from) = since.remove(&key(object)) {
                let how = if is_gone { ", when it was deleted" } else { "" };
                lapse = Some(format!(
                    "{} matched at {from} and stopped matching at {when}{how}",
                    object.title()
                ));
            }
        }
        lapse
    }

    /// Objects of the kind whose name or labels are close to those that selected nothing.
    pub fn lookalikes(&self, others: &[Value]) -> Vec<String> {
        let Some(selection) = self.selection() else {
            return Vec::new();
        };
        let distance = |a: &str, b: &str| 1.0 - strsim::normalized_damerau_levenshtein(a, b);
        let labels = |object: &Value| -> Vec<String> {
            object["metadata"]["labels"]
                .entries()
                .map(|(key, value)| format!("{key}={}", value.text()))
                .collect()
        };
        let remoteness = |object: &Value| match &selection.name {
            Some(name) if object.name().starts_with(name.as_str()) => 0.0,
            Some(name) => distance(name, object.name()),
            None => {
                let nearest = |(key, value): (&String, &String)| {
                    labels(object)
                        .iter()
                        .map(|label| distance(&format!("{key}={value}"), label))
                        .fold(1.0, f64::min)
                };
                selection.labels.iter().map(nearest).sum::<f64>()
                    / selection.labels.len().max(1) as f64
            }
        };
        let mut near: Vec<_> = others
            .iter()
            .map(|object| (remoteness(object), object))
            .filter(|it| it.0 <= 0.6)
            .collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let near = near.into_iter().take(SHOWN_NAMES).map(|(_, object)| object);
        let lines: Vec<String> = match selection.name {
            Some(_) => near.map(|object| format!("  {}", object.title())).collect(),
            None => near
                .map(|object| format!("  {}: {}", object.title(), labels(object).join(",")))
                .collect(),
        };
        let what = if selection.name.is_some() {
            "this name"
        } else {
            "these labels"
        };
        if lines.is_empty() {
            return lines;
        }
        [
            vec![format!(
                "no object has {what}, but these have similar ones:"
            )],
            lines,
        ]
        .concat()
    }
}
