//! `transition`: whether an object has gone through states, in order, since the test began.

mod failure;
mod tracker;

use std::collections::HashMap;

use super::states::StateSource;
use super::target::{EvalEnv, WatchedTree};
use crate::check;
use crate::source::{Diagnostic, Span};
use crate::spec::{Lifecycles, model};
use crate::timeline::Entry;
use crate::yaml::Node;
use tracker::Tracked;
pub use tracker::Tracker;

/// The last state that this test's `transition`s have matched, as an index into an object's states.
/// The keys are the way of reading the state, and then the object's UID.
#[derive(Clone, Default)]
pub struct Marks(HashMap<String, HashMap<String, usize>>);

/// Reads one stream from the start of the test.
pub struct Transition {
    tree: WatchedTree,
    source: StateSource,
    rule: Rule,
    env: EvalEnv,
    /// By UID, for this way of reading the state.
    marks: HashMap<String, usize>,
    tracker: Tracker,
    /// One for each of the tracker's objects.
    progress: Vec<Progress>,
}

struct Rule {
    through: Vec<(String, Span)>,
    never: Vec<(String, Span)>,
    exactly: bool,
}

/// How far one object's states have come through the rule.
struct Progress {
    start: Start,
    /// How many of its states have been read.
    read: usize,
    /// How many states of `through` those matched.
    matched: usize,
    /// The last state that was read is one that must not be there.
    has_strayed: bool,
}

/// Where in an object's states this check begins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// It was created during the test, or had no state before.
    First,
    /// The state that it was in when the test began.
    Found(usize),
    /// The state that an earlier `transition` matched last.
    Marked(usize),
}

impl Start {
    /// The state that was reached before this check, and so is no progress by itself.
    fn old_state(self) -> Option<usize> {
        match self {
            Self::First => None,
            Self::Found(index) | Self::Marked(index) => Some(index),
        }
    }
}

/// An object, with how far it has come.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    object: &'a Tracked,
    progress: &'a Progress,
}

impl Progress {
    fn advance(&mut self, object: &Tracked, rule: &Rule) {
        while !self.has_strayed
            && let Some(visit) = object.history.visits.get(self.read)
            && let Some((wanted, _)) = rule.through.get(self.matched)
        {
            let is_wanted = visit.state == *wanted;
            let is_forbidden = rule.never.iter().any(|(state, _)| *state == visit.state);
            if is_forbidden && self.start != Start::Marked(self.read) {
                self.has_strayed = true;
            } else if self.start.old_state() == Some(self.read) {
                // `through` may begin with the old state, but must match at least one new one.
                if is_wanted && rule.through.len() > 1 {
                    self.matched += 1;
                }
            } else if is_wanted {
                self.matched += 1;
            } else {
                self.has_strayed = rule.exactly;
            }
            self.read += 1;
        }
    }
}

impl Transition {
    pub fn compile(
        transition: &model::Transition,
        tree: &Node,
        env: &EvalEnv,
        lifecycles: &Lifecycles,
        marks: &Marks,
    ) -> Result<Self, Diagnostic> {
        let watched = WatchedTree::compile(tree, env)?;
        let source = match &transition.state {
            Some(node) => StateSource::Expression(node.clone(), env.clone()),
            None => {
                let found =
                    lifecycles.require(&watched.selection.api_version, &watched.selection.kind);
                StateSource::Lifecycle(found.map_err(|problem| problem.at(&tree.span))?.clone())
            }
        };
        let states = |node: &Node| check::render_texts(node, env.language, &env.bindings);
        let rule = Rule {
            through: states(&transition.through)?,
            never: transition
                .never
                .as_ref()
                .map(states)
                .transpose()?
                .unwrap_or_default(),
            exactly: transition.exactly,
        };
        if rule.through.is_empty() {
            let error = Diagnostic::error("`through` comes out empty").at(&transition.through.span);
            return Err(error.help("name at least one state"));
        }
        for (state, span) in rule.through.iter().chain(&rule.never) {
            if state.is_empty() {
                let error =
                    Diagnostic::error("this state comes out empty, and no object is ever in it");
                return Err(error.at(span).help("check the bindings that it reads"));
            }
            if let Some(lifecycle) = source.lifecycle() {
                lifecycle.check_state(state, span)?;
            }
        }
        Ok(Self {
            tree: watched,
            marks: marks.0.get(&source.key()).cloned().unwrap_or_default(),
            source,
            rule,
            env: env.clone(),
            tracker: Tracker::default(),
            progress: Vec::new(),
        })
    }

    pub fn tree(&self) -> &WatchedTree {
        &self.tree
    }

    pub fn source(&self) -> &StateSource {
        &self.source
    }

    /// Two checks with the same key make the same of a stream, so the second can
    /// [resume](Self::resume) where the first stopped. `None` if that depends on bindings or on time.
    pub fn tracker_key(&self) -> Option<String> {
        let key = format!("{}\n{}", self.tree.written().to_value(), self.source.key());
        let is_fixed = !key.contains('$') && !key.contains("bindings") && !self.tree.is_volatile();
        is_fixed.then(|| format!("{key}\n{:?}", self.env.language))
    }

    /// Takes what an earlier check has read, in place of the entries that it read.
    pub fn resume(&mut self, tracker: Tracker) {
        self.tracker = tracker;
        for index in 0..self.tracker.objects.len() {
            self.advance(index);
        }
    }

    pub fn into_tracker(self) -> Tracker {
        self.tracker
    }

    pub fn observe(&mut self, entry: &Entry) {
        if let Some(index) = self
            .tracker
            .observe(entry, &self.tree, &self.source, self.env.began)
        {
            self.advance(index);
        }
    }

    fn advance(&mut self, index: usize) {
        let object = &self.tracker.objects[index];
        if index == self.progress.len() {
            let start = match (self.marks.get(&object.uid), object.found_in) {
                (Some(mark), _) => Start::Marked(*mark),
                (None, Some(found)) => Start::Found(found),
                (None, None) => Start::First,
            };
            let read = start.old_state().unwrap_or(0);
            self.progress.push(Progress {
                start,
                read,
                matched: 0,
                has_strayed: false,
            });
        }
        self.progress[index].advance(object, &self.rule);
    }

    /// The objects that could pass. With a name, only the newest object of that name counts.
    fn candidates(&self) -> impl Iterator<Item = Candidate<'_>> {
        let mut older = 0;
        if self.tree.selection.name.is_some() {
            older = self.progress.len().saturating_sub(1);
        }
        let all = self.tracker.objects.iter().zip(&self.progress).skip(older);
        all.filter(|(object, _)| object.is_selected)
            .map(|(object, progress)| Candidate { object, progress })
    }

    /// Why a candidate that has matched every state may still have broken `never` or `exactly`.
    fn doubt<'a>(&self, Candidate { object, progress }: Candidate<'a>) -> Option<&'a str> {
        if !self.rule.exactly && self.rule.never.is_empty() {
            return None;
        }
        object.hole(progress.start, progress.read.saturating_sub(1))
    }

    fn is_through(&self, candidate: Candidate<'_>) -> bool {
        candidate.progress.matched == self.rule.through.len()
    }

    fn winner(&self) -> Option<Candidate<'_>> {
        self.candidates()
            .find(|candidate| self.is_through(*candidate) && self.doubt(*candidate).is_none())
    }

    pub fn has_passed(&self) -> bool {
        self.winner().is_some()
    }

    /// Notes where the next `transition` on the object that passed is to go on.
    pub fn mark(&self, marks: &mut Marks) {
        if let Some(Candidate { object, progress }) = self.winner() {
            marks
                .0
                .entry(self.source.key())
                .or_default()
                .insert(object.uid.clone(), progress.read - 1);
        }
    }

    /// Whether waiting is of no use. Without a name it always is, since another object may come.
    pub fn is_hopeless(&self) -> bool {
        let is_over = |candidate: Candidate<'_>| {
            candidate.progress.has_strayed
                || candidate.object.deleted_at.is_some()
                || self.is_through(candidate)
                || self.has_ended(candidate)
        };
        self.tree.selection.name.is_some() && !self.has_passed() && self.candidates().any(is_over)
    }

    /// Whether its lifecycle rules out one of the states that are still due.
    fn has_ended(&self, Candidate { object, progress }: Candidate<'_>) -> bool {
        let (Some(lifecycle), Some(state)) =
            (self.source.lifecycle(), object.history.current_state())
        else {
            return false;
        };
        self.rule.through[progress.matched..]
            .iter()
            .any(|(later, _)| !lifecycle.can_lead_to(state, later))
    }
}
