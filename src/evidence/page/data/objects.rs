//! A lane for each object, and the Events that are marks on the lanes.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::evidence::Evidence;
use crate::evidence::page::edits;
use crate::evidence::page::placing::{Axis, Place};
use crate::evidence::page::state::{self, Tone};
use crate::object::{Change, KubeObject, writer};
use crate::source::{Culprit, printable};
use crate::spec::Lifecycles;
use crate::timeline::diagnosis::{Life, Lives, Relevance, relevance};
use crate::timeline::{self, Entry, Stream};
use crate::value::Value;

#[derive(Serialize)]
pub struct Objects {
    states: Vec<(String, Tone)>,
    lanes: Vec<Lane>,
    events: Vec<Event>,
}

#[derive(Serialize)]
struct Lane {
    kind: String,
    name: String,
    place: String,
    depth: usize,
    blamed: bool,
    differs: bool,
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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    culprit: bool,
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
    culprit: bool,
}

/// An object in the tree of owners.
struct Branch<'a> {
    life: &'a Life<'a>,
    /// How many owners stand above it.
    depth: usize,
}

/// Turns recorded versions into the page's.
struct Builder<'a> {
    axis: &'a Axis<'a>,
    lifecycles: &'a Lifecycles,
    /// The version that the first failure points at.
    culprit: Option<&'a Culprit>,
    /// Each state is stored once, and versions name it by its index.
    states: Vec<(String, Tone)>,
    state_indices: HashMap<(String, Tone), usize>,
}

impl Objects {
    pub fn of(evidence: &Evidence, lifecycles: &Lifecycles, axis: &Axis) -> Self {
        let about = &evidence.about;
        let lives = Lives::of(&evidence.streams);
        let relevance = relevance(&lives, &about.subjects, None);
        let tree = in_order(&lives, &relevance);
        let streams = evidence.streams.iter();
        let gaps: HashMap<_, _> = streams.map(|it| (&it.scope, gaps(it, axis))).collect();
        let first_failure = about.attempt.failures.first();
        let mut builder = Builder {
            axis,
            lifecycles,
            culprit: first_failure.and_then(|failure| failure.diagnostic.culprit.as_ref()),
            states: Vec::new(),
            state_indices: HashMap::new(),
        };
        let mut lanes = Vec::new();
        for Branch { life, depth } in &tree {
            let object = life.last();
            let namespace = object.namespace().unwrap_or_default();
            let mut differences = about.differences.iter();
            lanes.push(Lane {
                kind: printable(&life.scope.kind),
                name: printable(object.name()),
                place: format!("{} {namespace}", life.scope.cluster),
                depth: *depth,
                blamed: relevance.get(life.uid()) == Some(&Relevance::Blamed),
                differs: differences.any(|difference| difference.object == object.title()),
                versions: builder.versions(life),
                gaps: gaps.get(life.scope).cloned().unwrap_or_default(),
            });
        }
        Self {
            lanes,
            events: builder.events(&lives, &tree),
            states: builder.states,
        }
    }
}

impl Builder<'_> {
    fn versions(&mut self, life: &Life<'_>) -> Vec<Version> {
        let mut versions: Vec<Version> = Vec::new();
        let mut recorded_before = None;
        let mut shown_before = Value::Null;
        for version in &life.versions {
            let shown = version.object.without(&["metadata", "managedFields"]);
            let mut place = self.axis.place(version);
            if let Some(last) = versions.last() {
                place.at = place.at.max(last.place.at);
            }
            let author = match version.change {
                Change::Added | Change::Listed => writer(&version.object, None),
                Change::Modified => writer(&version.object, recorded_before),
                Change::Deleted => None,
            };
            versions.push(Version {
                place,
                change: version.change,
                state: self.state_index(&shown),
                writer: author.map(printable),
                culprit: self.is_culprit(version),
                edits: edits::between(&shown_before, &shown),
            });
            recorded_before = Some(&version.object);
            shown_before = shown;
        }
        versions
    }

    fn state_index(&mut self, object: &Value) -> usize {
        let (label, tone) = state::of(object, self.lifecycles);
        let state = (printable(&label), tone);
        *self.state_indices.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() - 1
        })
    }

    fn is_culprit(&self, version: &timeline::Version) -> bool {
        self.culprit.is_some_and(|culprit| {
            culprit.uid == version.object.uid()
                && culprit.resource_version == version.object.resource_version()
        })
    }

    /// In the order of time.
    fn events<'a>(&self, lives: &Lives<'a>, tree: &[Branch<'a>]) -> Vec<Event> {
        let mut lanes: HashMap<&str, usize> = HashMap::new();
        for (lane, branch) in tree.iter().enumerate() {
            for event in lives.events_about(branch.life) {
                lanes.insert(event.uid(), lane);
            }
        }
        let versions = lives
            .iter()
            .filter(|life| life.is_event())
            .flat_map(|life| &life.versions)
            .filter(|version| version.change != Change::Deleted);
        let mut events = Vec::new();
        for version in versions {
            let event = &version.object;
            let about = &event["involvedObject"];
            let about = format!("{} {}", about["kind"].text(), about["name"].text());
            let count = event["series"].get("count").unwrap_or(&event["count"]);
            events.push(Event {
                place: self.axis.place(version),
                lane: lanes.get(event.uid()).copied(),
                about: printable(&about),
                warning: event["type"].text() == "Warning",
                reason: printable(event["reason"].text()),
                message: printable(event["message"].text()),
                count: count.as_i64().unwrap_or(1),
                culprit: self.is_culprit(version),
            });
        }
        events.sort_by(|a, b| a.place.at.total_cmp(&b.place.at));
        events
    }
}

/// Each object under its owner. Those that the failure is about come first.
fn in_order<'a>(lives: &'a Lives<'a>, relevance: &HashMap<&str, Relevance>) -> Vec<Branch<'a>> {
    let mut objects: Vec<&Life<'_>> = lives.iter().filter(|life| !life.is_event()).collect();
    objects.sort_by_cached_key(|life| {
        let level = relevance.get(life.uid()).copied();
        (
            level.unwrap_or(Relevance::Nearby),
            life.first_revision(|_| true),
        )
    });
    let mut roots = Vec::new();
    let mut owned: HashMap<&str, Vec<&Life<'_>>> = HashMap::new();
    for life in &objects {
        let mut owners = life.last().owner_uids();
        match owners.find(|owner| lives.get(owner).is_some()) {
            Some(owner) => owned.entry(owner).or_default().push(life),
            None => roots.push(*life),
        }
    }
    // Objects that own one another in a circle have no root, so every object is tried after the
    // roots.
    let starts = roots.into_iter().chain(objects);
    let mut pending: Vec<_> = starts.rev().map(|life| Branch { life, depth: 0 }).collect();
    let mut ordered = Vec::new();
    let mut seen = HashSet::new();
    while let Some(branch) = pending.pop() {
        if !seen.insert(branch.life.uid()) {
            continue;
        }
        let depth = branch.depth + 1;
        for life in owned.get(branch.life.uid()).into_iter().flatten().rev() {
            pending.push(Branch { life, depth });
        }
        ordered.push(branch);
    }
    ordered
}

fn gaps(stream: &Stream, axis: &Axis) -> Vec<Gap> {
    let gaps = stream.entries.iter().filter_map(|entry| match entry {
        Entry::Gap(gap) => Some(Gap {
            from: axis.seconds(gap.from),
            to: axis.seconds(gap.until),
            reason: printable(&gap.reason),
        }),
        Entry::Version(_) => None,
    });
    gaps.collect()
}
