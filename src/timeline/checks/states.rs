//! The states that one object went through, pieced together from its versions and from its own
//! record of them.

use std::sync::Arc;

use super::order::Point;
use super::target::EvalEnv;
use crate::check::{self, KeyPath, Subject};
use crate::source::Diagnostic;
use crate::spec::{HistoryEntry, Lifecycle};
use crate::timeline::Version;
use crate::value::Value;
use crate::yaml::Node;

/// Where an object's state is.
#[derive(Clone)]
pub enum StateSource {
    Lifecycle(Arc<Lifecycle>),
    Expression(Node, EvalEnv),
}

impl StateSource {
    pub(super) fn lifecycle(&self) -> Option<&Lifecycle> {
        if let Self::Lifecycle(lifecycle) = self {
            Some(lifecycle)
        } else {
            None
        }
    }

    /// The same for two that read the same state, however the expression is spaced.
    pub(super) fn key(&self) -> String {
        match self {
            Self::Lifecycle(_) => "lifecycle".to_owned(),
            Self::Expression(node, _) => node
                .as_str()
                .unwrap_or_default()
                .split_whitespace()
                .collect(),
        }
    }

    /// Whether the state is worked out from the object, and is not simply one of its fields.
    pub fn is_computed(&self) -> bool {
        match self {
            Self::Lifecycle(_) => false,
            Self::Expression(node, env) => {
                KeyPath::of(node.as_str().unwrap_or_default(), env.language).subject
                    == Subject::Computed
            }
        }
    }

    /// Every state that one version tells of.
    pub fn states_in(&self, object: &Value) -> Vec<String> {
        let (own, current) = self.read(object).unwrap_or_default();
        own.into_iter()
            .map(|entry| entry.state)
            .chain(current)
            .collect()
    }

    /// The object's own record, and its current state.
    fn read(&self, object: &Value) -> Result<(Vec<HistoryEntry>, Option<String>), Diagnostic> {
        match self {
            Self::Lifecycle(lifecycle) => {
                let read = lifecycle
                    .history(object)
                    .and_then(|own| Ok((own, lifecycle.state(object)?)));
                read.map_err(|error| Diagnostic::error(error.to_string()))
            }
            Self::Expression(node, env) => {
                let state = match check::render(node, object, env.language, &env.bindings)? {
                    Value::Null => String::new(),
                    Value::Text(text) => text.to_string(),
                    other => other.to_string(),
                };
                Ok((Vec::new(), Some(state).filter(|state| !state.is_empty())))
            }
        }
    }
}

/// One stay in a state.
pub struct StateVisit {
    pub state: String,
    pub(super) reason: Option<String>,
    pub(super) point: Point,
    /// How many entries of the object's own record it stands for, if it has any.
    pub(super) entries: usize,
    /// `metadata.generation` when the state was reached.
    generation: Option<i64>,
}

impl StateVisit {
    /// How often in a row the state was entered. Only an object's own record can show a repeat.
    pub(super) fn times(&self) -> usize {
        self.entries.max(1)
    }
}

#[derive(Default)]
pub struct StateHistory {
    /// No two that follow each other have the same state.
    pub visits: Vec<StateVisit>,
    /// Where states may be missing: before the visit with this index, and why.
    pub(super) holes: Vec<(usize, String)>,
    /// Why the state of the newest version could not be read.
    pub(super) error: Option<String>,
    /// The number of the next entry in the object's own record.
    next_entry: u64,
    /// A gap since the last version, which the object's own record may yet fill.
    open_gap: Option<String>,
    generation: Option<i64>,
}

impl StateHistory {
    /// Notes that versions may have been missed since the last one.
    pub(super) fn interrupt(&mut self, why: &str) {
        self.open_gap.get_or_insert_with(|| why.to_owned());
    }

    pub fn add(&mut self, version: &Version, source: &StateSource) {
        let object = &version.object;
        let point = Point::of(version);
        self.generation = object["metadata"]["generation"].as_i64();
        let (own, current) = match source.read(object) {
            Ok(read) => read,
            Err(error) => {
                // Before an object has a status, an expression on it often fails.
                if !self.visits.is_empty() {
                    self.interrupt(&format!(
                        "the state of one version could not be read: {}",
                        error.message
                    ));
                }
                self.error = Some(error.message.clone());
                return;
            }
        };
        self.error = None;
        let open_gap = self.open_gap.take();
        // An object's own record of its states fills any gap.
        if own.is_empty()
            && let Some(why) = open_gap
        {
            self.holes.push((self.visits.len(), why));
        }
        for entry in own {
            if entry.number > self.next_entry {
                let why = format!(
                    "entries before {} were gone from the object's own history",
                    entry.number
                );
                self.holes.push((self.visits.len(), why));
            }
            if entry.number >= self.next_entry {
                self.next_entry = entry.number + 1;
                self.push(entry.state, entry.reason, point);
                if let Some(visit) = self.visits.last_mut() {
                    visit.entries += 1;
                }
            }
        }
        let Some(state) = current else { return };
        let lifecycle = source.lifecycle();
        if let Some(via) = lifecycle.and_then(|lifecycle| lifecycle.via(&state))
            && self.visits.last().is_none_or(|last| last.state != state)
        {
            self.push(via.to_owned(), None, point);
        }
        self.push(
            state,
            lifecycle.and_then(|lifecycle| lifecycle.reason(object)),
            point,
        );
    }

    fn push(&mut self, state: String, reason: Option<String>, point: Point) {
        match self.visits.last_mut() {
            Some(last) if last.state == state => last.reason = reason.or(last.reason.take()),
            _ => self.visits.push(StateVisit {
                state,
                reason,
                point,
                entries: 0,
                generation: self.generation,
            }),
        }
    }

    /// The state that the object is in, unless its spec has changed since it was reached.
    pub fn current_state(&self) -> Option<&str> {
        self.visits
            .last()
            .filter(|last| last.generation == self.generation)
            .map(|last| last.state.as_str())
    }

    /// Why states may be missing after the visit `after`, up to the visit `until`.
    pub(super) fn hole(&self, after: Option<usize>, until: usize) -> Option<&str> {
        let lies_between = |(before, _): &&(usize, String)| {
            after.is_none_or(|after| *before > after) && *before <= until
        };
        let open = self
            .open_gap
            .as_deref()
            .filter(|_| until >= self.visits.len());
        self.holes
            .iter()
            .find(lies_between)
            .map(|(_, why)| why.as_str())
            .or(open)
    }
}
