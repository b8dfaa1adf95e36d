//! The states that one object went through, pieced together from its versions and from its own
//! record of them.

use std::sync::Arc;

use super::order::Point;
use super::target::EvalEnv;
use crate::check;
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

    /// The object's own record, and its current state.
    fn read(&self, object: &Value) -> Result<(Vec<HistoryEntry>, Option<String>), Diagnostic> {
        match self {
            Self::Lifecycle(lifecycle) => {
                let read = lifecycle
                    .history(object)
                    .and_then(|own| Ok((own, lifecycle.state(object)?)));
                read.map_err(|error| Diagnostic::error(error.to_string()))
            }
            Self::Expression(node, eval_env) => {
                let state =
                    match check::render(node, object, eval_env.language, &eval_env.bindings)? {
                        Value::Null => String::new(),
                        Value::Text(text) => text.to_string(),
                        other => other.to_string(),
                    };
                Ok((Vec::new(), Some(state).filter(|state| !state.is_empty())))
            }
        }
    }
}

pub struct StateVisit {
    pub state: String,
    pub(super) reason: Option<String>,
    pub(super) point: Point,
    /// `metadata.generation` when the state was reached.
    generation: Option<i64>,
}

#[derive(Default)]
pub struct StateHistory {
    /// No two that follow each other have the same state.
    pub steps: Vec<StateVisit>,
    /// Where states may be missing: before the step with this index, and why.
    pub(super) holes: Vec<(usize, String)>,
    /// Why the state of the newest version could not be read.
    pub(super) error: Option<String>,
    /// The number of the next entry in the object's own record.
    next_entry: u64,
    /// A gap since the last version, which the object's own record may yet fill.
    doubt: Option<String>,
    generation: Option<i64>,
}

impl StateHistory {
    /// Notes that versions may have been missed since the last one.
    pub(super) fn interrupt(&mut self, why: &str) {
        self.doubt.get_or_insert_with(|| why.to_owned());
    }

    pub fn add(&mut self, version: &Version, reader: &StateSource) {
        let object = &version.object;
        let point = Point::of(version);
        self.generation = object["metadata"]["generation"].as_i64();
        let (own, current) = match reader.read(object) {
            Ok(read) => read,
            Err(error) => {
                // Before an object has a status, an expression on it often fails.
                if !self.steps.is_empty() {
                    self.interrupt(&format!(
                        "the state of one version could not be read: {}",
                        error.message
                    ));
                }
                return self.error = Some(error.message.clone());
            }
        };
        self.error = None;
        let doubt = self.doubt.take();
        if own.is_empty() {
            self.holes.extend(doubt.map(|why| (self.steps.len(), why)));
        }
        for entry in own {
            if entry.number > self.next_entry {
                let why = format!(
                    "entries before {} were gone from the object's own history",
                    entry.number
                );
                self.holes.push((self.steps.len(), why));
            }
            if entry.number >= self.next_entry {
                self.next_entry = entry.number + 1;
                self.push(entry.state, entry.reason, point);
            }
        }
        let (Some(state), lifecycle) = (current, reader.lifecycle()) else {
            return;
        };
        if let Some(via) = lifecycle.and_then(|lifecycle| lifecycle.via(&state))
            && self.steps.last().is_none_or(|last| last.state != state)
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
        match self.steps.last_mut() {
            Some(last) if last.state == state => last.reason = reason.or(last.reason.take()),
            _ => self.steps.push(StateVisit {
                state,
                reason,
                point,
                generation: self.generation,
            }),
        }
    }

    /// The state that the object is in, unless its spec has changed since it was reached.
    pub fn settled_state(&self) -> Option<&str> {
        self.steps
            .last()
            .filter(|last| last.generation == self.generation)
            .map(|last| last.state.as_str())
    }

    /// Why states may be missing after the step `after`, up to the step `until`.
    pub(super) fn hole(&self, after: Option<usize>, until: usize) -> Option<&str> {
        let lies_between = |(before, _): &&(usize, String)| {
            after.is_none_or(|after| *before > after) && *before <= until
        };
        let open = self.doubt.as_deref().filter(|_| until >= self.steps.len());
        self.holes
            .iter()
            .find(lies_between)
            .map(|(_, why)| why.as_str())
            .or(open)
    }
}
