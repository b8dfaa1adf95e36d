//! What kerf knows about the states of a kind, and how it reads them from an object.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::document::Document;
use super::field::{listed, mismatch};
use super::model::LifecycleSpec;
use super::{Files, Text};
use crate::check::{self, Role};
use crate::expr::{Bindings, ExprError, Expression, Language};
use crate::source::{Diagnostic, Span};
use crate::value::Value;
use crate::yaml::{self, Dialect, Node};

#[derive(Debug)]
pub struct Lifecycle {
    spec: LifecycleSpec,
    current: Reader,
    /// What gives the entries, and how to read one.
    history: Option<(Expression, Reader)>,
}

#[derive(Debug)]
struct Reader {
    state: Expression,
    reason: Option<Expression>,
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

impl Reader {
    fn new(state: &Text, reason: Option<&Text>) -> Result<Self, Diagnostic> {
        Ok(Self {
            state: expression(state)?,
            reason: reason.map(expression).transpose()?,
        })
    }

    fn state(&self, value: &Value) -> Result<Option<String>, ExprError> {
        self.state.evaluate(value, &Bindings::default()).map(words)
    }

    fn reason(&self, value: &Value) -> Option<String> {
        words(
            self.reason
                .as_ref()?
                .evaluate(value, &Bindings::default())
                .ok()?,
        )
    }
}

fn expression(text: &Text) -> Result<Expression, Diagnostic> {
    let node = Node::from_value(&text.value.as_str().into(), &text.span);
    let written = check::expressions(&node, Role::Template)
        .pop()
        .ok_or_else(|| mismatch(&node, "an expression"))?;
    written.parse(Language::JmesPath)
}

fn words(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Text(text) => Some(text.to_string()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

fn has(states: &[Text], state: &str) -> bool {
    states.iter().any(|known| known.value == state)
}

impl Lifecycle {
    pub(super) fn read(document: &Node, problems: &mut Vec<Diagnostic>) -> Option<Self> {
        let spec = Document::<LifecycleSpec>::read(document, problems)?.spec;
        let lifecycle = Self::compile(spec)
            .map_err(|problem| problems.push(problem))
            .ok()?;
        let LifecycleSpec {
            failures,
            finals,
            leads_to,
            via,
            ..
        } = &lifecycle.spec;
        let values = failures
            .iter()
            .chain(finals)
            .chain(leads_to.values().flatten())
            .chain(via.values());
        let maps = ["leadsTo", "via"]
            .into_iter()
            .filter_map(|map| document.get("spec")?.get(map));
        let keys = maps
            .flat_map(Node::entries)
            .map(|(key, _)| (&*key.name, &key.span));
        let named = values
            .map(|state| (state.value.as_str(), &state.span))
            .chain(keys);
        let before = problems.len();
        problems.extend(named.filter_map(|(state, span)| lifecycle.check_state(state, span).err()));
        (problems.len() == before).then_some(lifecycle)
    }

    fn compile(spec: LifecycleSpec) -> Result<Self, Diagnostic> {
        if let Some(group) = &spec.group
            && let Some((alone, _)) = group.split_once('/')
        {
            return Err(Diagnostic::error("a group has no version")
                .at(&group.span)
                .help(format!("write `{alone}`")));
        }
        let history = match &spec.history {
            Some(own) => Some((
                expression(&own.entries)?,
                Reader::new(&own.state, own.reason.as_ref())?,
            )),
            None => None,
        };
        Ok(Self {
            current: Reader::new(&spec.state, spec.reason.as_ref())?,
            history,
            spec,
        })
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
        let Some((entries, reader)) = &self.history else {
            return Ok(Vec::new());
        };
        let entries = entries.evaluate(object, &Bindings::default())?;
        let numbered = entries
            .entries()
            .filter_map(|(key, entry)| Some((key.parse().ok()?, entry)));
        let mut history = Vec::new();
        for (number, entry) in numbered.chain((0..).zip(entries.items())) {
            history.extend(reader.state(entry)?.map(|state| HistoryEntry {
                number,
                state,
                reason: reader.reason(entry),
            }));
        }
        Ok(history)
    }

    pub fn is_failure(&self, state: &str) -> bool {
        has(&self.spec.failures, state)
    }

    /// It counts as final only while `metadata.generation` is what it was when the state was
    /// reached.
    pub fn is_final(&self, state: &str) -> bool {
        has(&self.spec.finals, state)
    }

    /// Whether `later` can still come after `state`, at any distance, while the generation stays
    /// the same.
    pub fn can_lead_to(&self, state: &str, later: &str) -> bool {
        !self.is_final(state)
            && self
                .spec
                .leads_to
                .get(state)
                .is_none_or(|only| has(only, later))
    }

    /// The state that always comes just before this one, although it may never be seen on its own.
    pub fn via(&self, state: &str) -> Option<&str> {
        self.spec.via.get(state).map(|before| before.value.as_str())
    }

    /// An error, with a suggestion, unless the kind has this state.
    pub fn check_state(&self, state: &str, place: &Span) -> Result<(), Diagnostic> {
        if has(&self.spec.states, state) {
            return Ok(());
        }
        let states = || self.spec.states.iter().map(|state| state.value.as_str());
        Err(
            Diagnostic::error(format!("{} has no state `{state}`", self.spec.kind.value))
                .at(place)
                .help(format!("its states are {}", listed(states(), "and")))
                .suggest(state, states()),
        )
    }

    fn group(&self) -> &str {
        self.spec.group.as_deref().unwrap_or_default()
    }
}

/// Parsed when first needed, so that a run with no use for them does not pay.
static BUILT_IN: LazyLock<Vec<Arc<Lifecycle>>> =
    LazyLock::new(|| read_files(Path::new("."), "kerf:lifecycles/*.yaml", &mut Vec::new()));

fn read_files(folder: &Path, file: &str, problems: &mut Vec<Diagnostic>) -> Vec<Arc<Lifecycle>> {
    let sources = Files::read(folder, file)
        .map_err(|problem| problems.push(problem))
        .unwrap_or_default();
    let mut lifecycles = Vec::new();
    for source in sources {
        let documents =
            yaml::parse(&source, Dialect::Test).map_err(|problem| problems.push(problem));
        let documents = documents.unwrap_or_default();
        lifecycles.extend(
            documents
                .iter()
                .filter_map(|document| Lifecycle::read(document, problems))
                .map(Arc::new),
        );
    }
    lifecycles
}

/// The lifecycles of a run. The default is the built-in ones alone.
#[derive(Clone, Debug, Default)]
pub struct Lifecycles {
    own: Vec<Arc<Lifecycle>>,
}

impl Lifecycles {
    pub(super) fn load(folder: &Path, files: &[Text], problems: &mut Vec<Diagnostic>) -> Self {
        let mut own = Vec::new();
        for file in files {
            let mut faults = Vec::new();
            own.extend(read_files(folder, file, &mut faults));
            problems.extend(faults.into_iter().map(|fault| fault.or_at(&file.span)));
        }
        Self { own }
    }

    /// The lifecycle of a kind, whatever the version in `api_version`. Of two, the one that was
    /// given last counts.
    pub fn find(&self, api_version: &str, kind: &str) -> Option<&Arc<Lifecycle>> {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        self.all()
            .find(|lifecycle| lifecycle.group() == group && lifecycle.spec.kind.value == kind)
    }

    /// Like [`Lifecycles::find`], with an error that has no place yet.
    pub fn require(&self, api_version: &str, kind: &str) -> Result<&Arc<Lifecycle>, Diagnostic> {
        self.find(api_version, kind).ok_or_else(|| {
            let others = self.all().map(|lifecycle| lifecycle.spec.kind.value.as_str()).filter(|other| *other != kind);
            Diagnostic::error(format!("there is no lifecycle for {kind} of {api_version}"))
                .help("say where its state is, as in `state: (status.phase)`, or add a lifecycle to the configuration")
                .suggest(kind, others.filter(|other| self.find(api_version, other).is_some()))
        })
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Lifecycle>> {
        self.own.iter().rev().chain(BUILT_IN.iter())
    }
}
