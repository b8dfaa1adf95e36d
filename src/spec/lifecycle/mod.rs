//! What kerf knows about the states of a kind, and how it reads them from an object.

mod catalog;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use catalog::Lifecycles;

use super::Text;
use super::field::{listed, mismatch};
use super::model::LifecycleSpec;
use crate::check::{self, Role};
use crate::expr::{Bindings, ExprError, Expression, Language};
use crate::source::{Diagnostic, Span};
use crate::value::Value;
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    /// Empty for the core group, as it is in Kubernetes.
    group: String,
    kind: String,
    current: StateReader,
    history: Option<HistoryReader>,
    states: Vec<String>,
    failures: Vec<String>,
    finals: Vec<String>,
    leads_to: BTreeMap<String, Vec<String>>,
    via: BTreeMap<String, String>,
}

/// Reads an object, or one entry of its history.
#[derive(Clone, Debug, Default)]
struct StateReader {
    state: Option<Expression>,
    reason: Option<Expression>,
}

#[derive(Clone, Debug)]
struct HistoryReader {
    entries: Expression,
    entry: StateReader,
}

/// A state in an object's own history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HistoryEntry {
    /// Its key in a map or its position in a list, which is the same in every version of the
    /// object.
    pub number: u64,
    pub state: String,
    pub reason: Option<String>,
}

impl StateReader {
    fn state(&self, value: &Value) -> Result<Option<String>, ExprError> {
        text_of(self.state.as_ref(), value)
    }

    /// A reason only explains, so one that cannot be read is left out.
    fn reason(&self, value: &Value) -> Option<String> {
        text_of(self.reason.as_ref(), value).ok()?
    }
}

fn text_of(expression: Option<&Expression>, value: &Value) -> Result<Option<String>, ExprError> {
    let Some(expression) = expression else {
        return Ok(None);
    };
    Ok(match expression.evaluate(value, &Bindings::default())? {
        Value::Null => None,
        Value::Text(text) if text.is_empty() => None,
        Value::Text(text) => Some(text.to_string()),
        other => Some(other.to_string()),
    })
}

fn expression(text: &Text) -> Result<Expression, Diagnostic> {
    let node = Node::from_value(&text.value.as_str().into(), &text.span);
    let written = check::expressions(&node, Role::Template)
        .pop()
        .ok_or_else(|| mismatch(&node, "an expression"))?;
    written.parse(Language::JmesPath)
}

fn has(states: &[String], state: &str) -> bool {
    states.iter().any(|known| known == state)
}

fn add_missing(states: &mut Vec<String>, more: &[Text]) {
    for state in more {
        if !has(states, state) {
            states.push(state.value.clone());
        }
    }
}

impl Lifecycle {
    /// Lays a document over it. A lifecycle that extends none starts from the default.
    fn extend(&mut self, spec: &LifecycleSpec) -> Result<(), Diagnostic> {
        self.group = spec.group.as_deref().unwrap_or_default().to_owned();
        self.kind = spec.kind.value.clone();
        if let Some(state) = &spec.state {
            self.current.state = Some(expression(state)?);
        }
        if let Some(reason) = &spec.reason {
            self.current.reason = Some(expression(reason)?);
        }
        if let Some(history) = &spec.history {
            self.history = Some(HistoryReader {
                entries: expression(&history.entries)?,
                entry: StateReader {
                    state: Some(expression(&history.state)?),
                    reason: history.reason.as_ref().map(expression).transpose()?,
                },
            });
        }
        add_missing(&mut self.states, &spec.states);
        add_missing(&mut self.failures, &spec.failures);
        add_missing(&mut self.finals, &spec.finals);
        for (state, later) in &spec.leads_to {
            add_missing(self.leads_to.entry(state.clone()).or_default(), later);
        }
        for (state, before) in &spec.via {
            self.via.insert(state.clone(), before.value.clone());
        }
        Ok(())
    }

    /// The state that the object is in. Null or empty is none.
    pub fn state(&self, object: &Value) -> Result<Option<String>, ExprError> {
        self.current.state(object)
    }

    /// What the object says about its current state.
    pub fn reason(&self, object: &Value) -> Option<String> {
        self.current.reason(object)
    }

    /// What this version of the object holds of its own history, oldest first. Empty where the kind
    /// keeps none.
    pub fn history(&self, object: &Value) -> Result<Vec<HistoryEntry>, ExprError> {
        let Some(reader) = &self.history else {
            return Ok(Vec::new());
        };
        let entries = reader.entries.evaluate(object, &Bindings::default())?;
        let of_a_map = entries
            .entries()
            .filter_map(|(key, entry)| Some((key.parse().ok()?, entry)));
        let of_a_list = (0..).zip(entries.items());
        let mut history = Vec::new();
        for (number, entry) in of_a_map.chain(of_a_list) {
            if let Some(state) = reader.entry.state(entry)? {
                let reason = reader.entry.reason(entry);
                history.push(HistoryEntry {
                    number,
                    state,
                    reason,
                });
            }
        }
        Ok(history)
    }

    pub fn is_failure(&self, state: &str) -> bool {
        has(&self.failures, state)
    }

    /// It counts as final only while `metadata.generation` is what it was when the state was
    /// reached.
    pub fn is_final(&self, state: &str) -> bool {
        has(&self.finals, state)
    }

    /// Whether `later` can still come after `state`, at any distance, while the generation stays
    /// the same.
    pub fn can_lead_to(&self, state: &str, later: &str) -> bool {
        let only = self.leads_to.get(state);
        !self.is_final(state) && only.is_none_or(|only| has(only, later))
    }

    /// The state that always comes just before this one, although it may never be seen on its own.
    pub fn via(&self, state: &str) -> Option<&str> {
        self.via.get(state).map(String::as_str)
    }

    /// An error, with a suggestion, unless the kind has this state that a test names.
    pub fn check_state(&self, state: &str, place: &Span) -> Result<(), Diagnostic> {
        let Some(problem) = self.unknown_state(state, place) else {
            return Ok(());
        };
        Err(problem.detail(
            "if the state is new, add it in a Lifecycle with `extend: true`, \
             and name that file under `lifecycles` in the configuration",
        ))
    }

    fn unknown_state(&self, state: &str, place: &Span) -> Option<Diagnostic> {
        if has(&self.states, state) {
            return None;
        }
        let states = || self.states.iter().map(String::as_str);
        let problem = Diagnostic::error(format!("{} has no state `{state}`", self.kind))
            .at(place)
            .help(format!("its states are {}", listed(states(), "and")))
            .suggest(state, states());
        Some(problem)
    }
}
